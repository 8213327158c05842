"""Plans in the forms that planning tools and coding agents write."""

import re
from pathlib import Path

import pytest

from workplans.markdown.reader import read_plan
from workplans.markdown.render import render_plan
from workplans.markdown.step_marks import StepPlace

PLANS = {path.stem: path.read_text(encoding="utf-8") for path in (Path(__file__).parent / "plans").glob("*.md")}

STEPS = {
    "spec-kit": [
        ("Pin the calendar", ["pyproject.toml"], ""),
        ("Contract test for", ["tests/contract/test_loans.py"], ""),
        ("Loan model with", ["src/models/loan.py"], ""),
        ("Read endpoint for", ["src/api/loans.py"], ""),
        ("Remove the paper", ["src/api/tools.py"], ""),
        ("Explain late fees", ["docs/loans.md"], ""),
    ],
    "openspec": [
        ("Add a `watered_at`", ["db/schema.sql"], ""),
        ("Move the date", ["lib/plots.ts", "lib/dates.ts"], ""),
        ("Create `jobs/remind.ts` and", ["jobs/remind.ts"], "npm test -- remind"),
        ("Cover a dry", ["tests/remind.test.ts"], ""),
    ],
    "kiro": [
        ("Set up the", ["src/feed/client.ts"], ""),
        ("Sort the sailings", ["src/feed/sailings.ts"], ""),
        ("Write a property", ["tests/sailings.test.ts"], ""),
        ("Lay out the", ["src/board/Rows.tsx"], ""),
        ("Checkpoint - the", [], ""),
    ],
    "get-shit-done": [
        (
            "Compare nightly weights",
            ["src/hives/weight.ts", "src/hives/__init__.py"],
            "npm test -- weight && npm run lint",
        ),
        ("Send the alert", ["src/routes/[id]/alerts.ts"], "npm run build"),
        ("Checkpoint: The alert", [], ""),
    ],
    "claude-code": [
        ("Queue the jobs", ["shop/printing/queue.py"], "pytest tests/test_queue.py"),
        ("Use the queue", ["shop/context.py", "shop/status.py"], ""),
        ("Tell the packers", ["docs/packing.md"], ""),
    ],
    "codex": [
        ("Add the feed", ["rota/feeds.py"], ""),
        ("Register the route", ["rota/urls.py"], ""),
        ("Drop the unused", ["rota/settings.py"], ""),
    ],
}


def files(markdown):
    plan = read_plan(markdown)
    return {*plan.files_to_create, *plan.files_to_modify, *plan.tests_to_write}


def rendered(markdown):
    steps = enumerate(read_plan(markdown).steps, 1)
    return render_plan(markdown, [StepPlace(n, step.line, step.last_line, step.label) for n, step in steps])


@pytest.mark.parametrize("name", STEPS)
def test_the_steps_and_no_other_files(name):
    steps = read_plan(PLANS[name]).steps
    assert [(" ".join(step.description.split()[:3]), step.files, step.verification) for step in steps] == STEPS[name]
    others = {"package.json", ".planning/phases/03-hives/03-02-SUMMARY.md"} if name == "get-shit-done" else set()
    assert files(PLANS[name]) == {path for step in steps for path in step.files} | others


@pytest.mark.parametrize("name", STEPS)
@pytest.mark.parametrize("space", ["\xa0", "\u202f", "\u2009"])
def test_other_spaces_and_line_endings_read_the_same(name, space):
    pasted = re.sub(r"(?m)^(#|<name>|  <name>|- \[).*", lambda line: line[0].replace(" ", space), PLANS[name])
    assert read_plan("\ufeff" + pasted.replace("\n", "\r\n")) == read_plan(PLANS[name])


@pytest.mark.parametrize("titled", ["# Add the flag", " ## Add the flag ##", "---\nname: Add the flag\n---"])
@pytest.mark.parametrize("space", ["\xa0", "\u202f", "\u3000"])
def test_other_spaces_in_a_title_give_the_same_goal(titled, space):
    assert read_plan(f"{titled.replace(' ', space)}\n\nSome words.").goal() == "Add the flag"


@pytest.mark.parametrize(
    "markdown",
    [
        *PLANS.values(),
        "Step 1: Add a\nand more\nStep 2: Add b\n",
        "## Tasks\n\n| # | Task |\n|-|-|\n| 1 | Add a |\n| 2 | Add b |\n",
    ],
    ids=[*PLANS, "one paragraph", "table"],
)
def test_every_step_has_a_place_in_the_text(markdown):
    shown = rendered(markdown)
    assert list(shown.slots) == list(range(1, len(read_plan(markdown).steps) + 1)) != []
    assert all(shown.html.startswith("</ol>", at) for at in shown.slots.values())
    assert shown.html.count("<div") == shown.html.count("</div>")


def test_tagged_tasks_are_shown_as_text_and_keep_their_lines():
    markdown = PLANS["get-shit-done"]
    plan, html, lines = read_plan(markdown), rendered(markdown).html, markdown.split("\n")
    assert plan.goal() == "Warn the keeper when a hive loses weight overnight."
    assert {(lines[step.line - 1][:5], lines[step.last_line - 1]) for step in plan.steps} == {("<task", "</task>")}
    assert "Task 1: Compare nightly weights</h4>" in html and "&lt;files" not in html
    assert all(kept in html for kept in ("Array&lt;Reading&gt;", "loss &lt; 1 kg", "blocking", "Task 9: Left out"))


@pytest.mark.parametrize(
    ("sentence", "changed"),
    [
        ("Remove the alias from `a.py`", "a.py"),
        ("In `a.py`, delete the flag", "a.py"),
        ("Add a retry and remove the sleep from `a.py`", "a.py"),
        ("Remove the old and new flags from `a.py` and `b.py`", "a.py b.py"),
        ("Export `Limit` from `a.ts`", "a.ts"),
        ("Link the new page from `README.md`", "README.md"),
        ("Extract the parser from `a.py` into `b.py`", "a.py b.py"),
        ("Copy the header from `a.py` to `b.py`", "b.py"),
        ("Fix the read timeout in `a.py`", "a.py"),
        ("Update the name pattern in `a.py`", "a.py"),
        ("Add a guard so that we don't retry in `a.py`", "a.py"),
        ("Read `a.py`, then update `b.py`", "b.py"),
        ("Add the view to `a.py` and import the limit from `b.py`", "a.py"),
        ("Remove the copy and import it from `a.py`", ""),
        ("Add a limiter like the one in `a.py`", ""),
        ("Add a limiter, following the pattern in `a.py` and `b.py`", ""),
        ("Add a limiter similar to `a.py`", ""),
        ("Add tests, and don't touch `a.py`", ""),
    ],
)
@pytest.mark.parametrize("form", ["# T\n\n1. {}\n2. Run it\n", "## Step 1: One\n\n{}.\n\n## Step 2: Two\n"])
def test_a_sentence_names_the_files_that_it_changes(form, sentence, changed):
    assert files(form.format(sentence)) == set(changed.split())


@pytest.mark.parametrize(
    ("markdown", "risks", "questions"),
    [
        (PLANS["codex"], ["a feed's address is its only secret."], []),
        ("## Risks\n- Drift\n  - Use NTP\n\n## Open questions\nNone.", ["Drift — Use NTP."], []),
        (
            "## Risks and questions\n### Lost mail\nRetry.\n### Questions\n- Who pays?",
            ["Lost mail — Retry."],
            ["Who pays?"],
        ),
        ("## Risks\n| # | Risk | Cure |\n|-|-|-|\n| 1 | Drift | NTP |", ["Drift — Cure: NTP"], []),
        ("- Keep logs [NEEDS CLARIFICATION: how long?]", [], ["Keep logs [NEEDS CLARIFICATION: how long?]"]),
        ("## Resolved questions\n- Who pays? We do.\n\nRisk level: low", [], []),
        ("# Risk scores\n\n## Step 1: Risk model\nText.\n\n## Step 2: Add questions\nText.", [], []),
    ],
    ids=range(7),
)
def test_risks_and_open_questions(markdown, risks, questions):
    plan = read_plan(markdown)
    assert (plan.risks, plan.questions) == (risks, questions)


@pytest.mark.parametrize("name", PLANS)
def test_a_skim_finds_the_same_steps_and_concerns(name):
    def for_the_page(read):
        return (
            [(step.description, step.label, step.line, step.last_line) for step in read.steps],
            read.risks,
            read.questions,
        )

    assert for_the_page(read_plan(PLANS[name], skim=True)) == for_the_page(read_plan(PLANS[name]))
