from pathlib import Path

import pytest

from tests.support.callers import PLAN
from workplans.models import Plan
from workplans.web.edit import markdown

PHASES = """# Move

### Task 1: Add the store

Write `store.py`, and use `app.py`.

### Task 2: Drop the table

Run `drop.sql`, and tell `app.py`.

```sh
psql -f drop.sql
```

### Task 3: Ship

## Files

| File | Why |
|---|---|
| `app.py` | Uses it |
| `drop.sql` | Drops it |
"""


def save(browser, key, **form):
    return browser.post(f"/plans/{key}/edit/?base=1", {"save": "", "onto": 1, **form})


def test_a_struck_task_takes_its_lines_and_its_own_files_out():
    plan = markdown.Strikable(PHASES)
    expected = PHASES[: PHASES.index("### Task 2")] + PHASES[PHASES.index("### Task 3") :]
    assert plan.without({list(plan.steps)[1]}) == expected.replace("| `drop.sql` | Drops it |\n", "")


@pytest.mark.parametrize(
    ("mine", "theirs", "both", "clashes"),
    [
        ("aBcd", "abCd", "aBCd", False),
        ("acd", "xabcdy", "xacdy", False),
        ("aBcd", "aBcd", "aBcd", False),
        ("abcdx", "abcdy", "abcdxy", False),
        ("aMcd", "aTcD", "aMcD", True),
        ("aMcd", "acd", "aMcd", True),
        ("ad", "abTd", "ad", True),
    ],
)
def test_two_edits_are_merged_and_mine_wins_a_clash(mine, theirs, both, clashes):
    assert markdown.merged(*("\n".join(text) for text in ("abcd", mine, theirs))) == ("\n".join(both), clashes)


@pytest.mark.parametrize(
    ("form", "words"),
    [
        ({}, "changed nothing"),
        ({"strike": [1, 2, 3]}, "leave no step"),
        ({"description-2": " "}, "Step 2 needs a description"),
    ],
)
def test_an_edit_that_makes_no_plan_is_refused(browser, key, form, words):
    response = save(browser, key, **form)
    assert (response.status_code, Plan.objects.get().revision) == (400, 1) and words in response.text


def test_line_endings_alone_are_no_edit(browser, agent):
    text = "1. Add it\r\n2. Ship it\r\n"
    assert save(browser, agent.submit(text), markdown=text).status_code == 400


def test_saving_twice_makes_one_revision(browser, key):
    assert [save(browser, key, strike=3).status_code for _ in range(2)] == [302, 302]
    assert Plan.objects.get().revision == 2


def test_a_save_that_a_revision_overtakes_keeps_the_form_and_then_its_step(browser, agent, key):
    agent.submit({**PLAN, "steps": [{"description": "Start again"}]})
    form = {"description-2": "Wire it in gently"}
    response = save(browser, key, **form)
    assert response.status_code == 409 and "Wire it in gently</textarea>" in response.text
    assert "Some touch what it changed" in response.text
    assert save(browser, key, onto=2, **form).status_code == 302
    assert [step.description for step in Plan.objects.get().steps.all()] == ["Start again", "Wire it in gently"]


def test_a_struck_tasks_file_leaves_the_list_in_the_front_matter():
    text = (Path(__file__).parents[1] / "markdown/plans/get-shit-done.md").read_text()
    plan = markdown.Strikable(text)
    [key] = [key for key, step in plan.steps.items() if step.description == "Send the alert"]
    assert "files_modified: [src/hives/weight.ts, package.json]\n" in plan.without({key})
    assert plan.without(set()) == text


def test_a_task_that_only_grouped_the_struck_ones_goes_with_them():
    plan = markdown.Strikable((Path(__file__).parents[1] / "markdown/plans/kiro.md").read_text())
    [key] = [key for key, step in plan.steps.items() if step.description == "Lay out the rows"]
    assert markdown.Strikable(plan.without({key})).steps.keys() == plan.steps.keys() - {key}
