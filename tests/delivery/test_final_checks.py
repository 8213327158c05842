"""Checks are matched by command, folder and variables, and judged against the files as they end up."""

import pytest

from tests.support.delivering import ROOT, edit, restored
from workplans.markdown.reader import read_plan
from workplans.models import Event, Plan

API, WEB = "cd api && sh t.sh", "cd web && sh t.sh"
MARKDOWN = """# Limit requests

## Steps

1. Add the bucket in `api/limits.py`
2. Wire it into `api/app.py`

## {heading}

- Run `pytest -q`, which should pass.

```bash
ruff check .  # and no warnings
```
"""


def test_the_same_command_in_two_folders_is_two_checks(start):
    work = start(("api/", API), ("web/", WEB))
    work.run(API, False)
    work.run(WEB)
    work.finish()
    assert [step.evidence for step in work.plan.steps.all()] == ["failed", "observed"]
    assert work.checks == {API: "failed", WEB: "observed"}


@pytest.mark.parametrize(
    ("check", "cwd", "command", "counts"),
    [
        (API, "/api", "sh t.sh", True),
        (API, "", "sh t.sh", False),
        (API, "/web", "sh t.sh", False),
        (API, "/web", "cd ../api && sh t.sh", True),
        (API, "/api", API, True),  # the client gives the folder that its shell is in afterwards
        (API, "/web", API, False),
        (API, "", f"(cd {ROOT}/api/; sh t.sh)", True),
        (API, "", "cd $WHERE && sh t.sh", False),
        (f"cd {ROOT}/api && sh t.sh", "", API, True),
        ("pytest", "", "cd api && CI=1 pytest", True),
        ("pytest", "", "cd /elsewhere && pytest", False),
        ("pytest", "", "cd ../other && pytest", False),
        ("DB=postgres pytest", "", "DB=sqlite pytest", False),
        ("DB=postgres pytest", "", "pytest", False),
        ("DB=postgres pytest", "", "DB=postgres; pytest", False),
        ("DB=postgres pytest", "", "export DB=postgres && CI=1 uv run pytest -x", True),
        ("export DB=postgres && pytest", "", "env DB=postgres pytest", True),
    ],
)
def test_folder_and_variables(start, check, cwd, command, counts):
    work = start(("a.py", check))
    work.run(command, cwd=ROOT + cwd)
    assert work.checks == {check: "observed" if counts else "reported"}


@pytest.mark.parametrize("narrow", ["DB=postgres pytest", "cd api && pytest"])
def test_a_run_counts_for_the_check_that_describes_it_most_closely(start, narrow):
    work = start(("a.py", "pytest"), ("b.py", narrow))
    work.run(narrow)
    assert work.checks == {"pytest": "reported", narrow: "observed"}


@pytest.mark.parametrize("other", ["DB=sqlite pytest", "cd easy && pytest"])
def test_a_pass_in_another_setting_does_not_clear_a_failure(start, other):
    work = start(("a.py", "pytest"))
    work.run("pytest", False)
    work.run(other)
    assert work.checks == {"pytest": "failed"}


@pytest.mark.parametrize("watched", [True, False])
@pytest.mark.parametrize(("outside", "expected"), [(True, "observed"), (False, "failed"), (None, "reported")])
@pytest.mark.parametrize(
    "calls",
    [
        ["git stash && pytest && git stash pop"],
        ["git stash -u -q; pytest; git -C . stash pop"],
        ["git stash", "pytest", "git stash list", "git stash pop"],
        ["git stash push -m mine -- a.py && pytest", "git stash apply"],
    ],
)
def test_a_run_inside_a_stash_counts_for_nothing(start, calls, outside, expected, watched):
    work = start(("a.py", "pytest"))
    if watched:
        work.change(edit("a.py"))
    if outside is not None:
        work.run("pytest", outside, checkout_watched=watched)
    for call in calls:
        if watched:
            work.change(edit("a.py") if call is calls[-1] else restored("a.py"))
        work.run(call, not outside or "pytest" not in call, checkout_watched=watched)
    work.finish()
    assert (work.checks, work.plan.steps.get().evidence) == ({"pytest": expected}, expected)


@pytest.mark.parametrize(
    ("line", "evidence"),
    [
        ("git checkout main && pytest && git checkout -", "failed"),
        ("git stash && git switch main && pytest && git switch - && git stash pop", "failed"),
        ("git checkout main -- a.py && pytest && git restore --source HEAD a.py", "failed"),
        ("git checkout -b fix && pytest && git commit -am Fix && git checkout main", "observed"),
    ],
)
def test_nor_does_one_between_two_checkouts(start, line, evidence):
    work = start(("a.py", "pytest"))
    work.run("pytest", False)
    work.run(line)
    assert work.checks == {"pytest": evidence}


@pytest.mark.parametrize(
    ("line", "evidence"),
    [
        ("pytest && sed -i s/1/2/ a.py", "reported"),
        ("pytest && echo x >> a.py", "reported"),
        ("sed -i s/1/2/ a.py && pytest", "observed"),
        ("pytest > log && rm -r .pytest_cache", "observed"),
    ],
)
def test_an_edit_later_in_the_line_puts_its_run_out_of_date(start, line, evidence):
    work = start(("a.py", "pytest"))
    work.change(edit("a.py"), edit("log"))
    work.run(line)
    assert work.checks == {"pytest": evidence}


BOTH = "ruff check && pytest"


@pytest.mark.parametrize(
    ("runs", "evidence"),
    [
        ([(BOTH, False)], ["reported", "reported"]),
        ([("ruff check", True), (BOTH, False)], ["observed", "failed"]),
        ([(BOTH, False), ("pytest", True)], ["failed", "observed"]),
        ([("ruff check", False), (BOTH, False)], ["failed", "reported"]),
        ([(BOTH, True), (BOTH, False)], ["reported", "reported"]),
        ([(BOTH, False), (BOTH, True)], ["observed", "observed"]),
        ([("ruff check; pytest", False)], ["reported", "failed"]),
    ],
)
def test_a_line_that_fails_does_not_say_which_of_its_checks_did(start, runs, evidence):
    work = start(("a.py", "ruff check"), ("a.py", "pytest"))
    for run in runs:
        work.run(*run)
    assert list(work.checks.values()) == evidence


def test_but_it_is_an_exception_and_fails_a_check_that_has_both(start, browser):
    work = start(("a.py", "ruff check"), ("a.py", "pytest"), ("a.py", "`pytest` and `ruff check`"))
    work.change(edit("a.py"))
    work.run(BOTH, False)
    work.finish()
    assert list(work.checks.values()) == ["reported", "reported", "failed"]
    assert [text.partition(":")[0] for text in work.exceptions] == ["Failed check", "A check failed"]
    assert "In a line that failed" in browser.get(f"/plans/{work.id}/").text


@pytest.mark.parametrize(
    "before",
    [
        "cat > a.py <<'EOF'\nprint('recipe')\nit's the recipe\nEOF\n",
        "sed -i 's/old/recipe/' a.py && ",
        """printf "x = \\"recipe\\"" >> a.py; python -c 'a = '\\''recipe'\\' && """,
    ],
)
def test_code_in_a_checks_line_is_not_stored(start, before):
    work = start(("a.py", "cd 'my api' && pytest -k 'a or b'"))
    work.run(f"{before}cd 'my api' && pytest -k 'a or b'", False)
    assert list(work.checks.values()) == ["failed"]
    assert "recipe" not in str([*work.plan.command_runs.values(), *Event.objects.values(), work.markdown])


def test_runs_count_after_a_stash_that_is_never_brought_back(start):
    work = start(("a.py", "pytest"))
    work.run("git stash")
    work.run("pytest")
    assert work.checks == {"pytest": "observed"}


def test_a_later_step_breaks_an_earlier_check(start):
    work = start(("a.py", "pytest"), ("b.py", "ruff check"))
    work.change(edit("a.py"))
    work.run("pytest")
    work.step(1)
    work.change(edit("b.py"))
    work.run("ruff check")
    assert "run them first: `pytest`." in work.step(2)["next"]
    work.run("pytest", False)
    assert work.finish()["plan"]["checks"][0] == {"command": "pytest", "evidence": "failed"}
    assert work.exceptions == ["Failed check: pytest (step 1) failed the last time it ran."]


def test_a_later_pass_clears_a_failure(start):
    work = start(("a.py", "pytest"))
    work.run("pytest", False)
    work.step(1)
    work.change(edit("a.py"))
    work.run("pytest")
    work.finish()
    assert (work.checks, work.exceptions) == ({"pytest": "observed"}, [])


def test_a_skipped_step_does_not_hide_a_failure(start):
    work = start(("a.py", "pytest"))
    work.run("pytest", False)
    work.call("plan_complete", summary="Done.")
    assert work.checks == {"pytest": "failed"}


@pytest.mark.parametrize("watched", [True, False])
def test_a_write_outside_the_project_does_not_hide_a_failure(start, watched):
    work = start(("a.py", "pytest"))
    work.run("pytest", False, checkout_watched=watched)
    work.report("wrote", paths=["/tmp/notes.txt"], checkout_watched=watched, verdict="passed")
    if watched:
        work.change({"path": "../out.txt", "withheld": "outside"})
    assert work.checks == {"pytest": "failed"}


@pytest.mark.parametrize(
    ("passed", "said"),
    [
        (True, "Out of date: pytest passed, but files changed afterwards."),
        (False, "Failed earlier: pytest (step 1) failed the last time it ran. Files have changed since"),
    ],
)
def test_a_run_speaks_only_for_the_files_that_it_ran_on(start, passed, said):
    work = start(("a.py", "pytest"))
    work.change(edit("a.py"))
    work.run("pytest", passed)
    work.change(edit("a.py", "limit = 3"))
    work.finish()
    assert work.checks == {"pytest": "reported"}
    assert [text[: len(said)] for text in work.exceptions] == [said]


def test_without_git_a_line_that_edits_and_checks_puts_other_runs_out_of_date(start):
    work = start(("a.py", "pytest"), ("a.py", "ruff check"))
    work.run("pytest", checkout_watched=False)
    work.run("sed -i s/a/b/ a.py && ruff check", checkout_watched=False)
    work.run("ruff check > /tmp/log", checkout_watched=False)
    assert work.checks == {"pytest": "reported", "ruff check": "observed"}


def test_a_run_stands_when_an_edit_is_undone_or_a_report_repeated(start):
    work = start(("a.py", "pytest"))
    work.change(edit("a.py"))
    work.run("pytest")
    work.change(edit("a.py", "limit = 3"), edit("scratch.py"))
    work.run("pytest", False)
    work.change(edit("a.py"), restored("scratch.py"))
    work.change(edit("a.py"), reset=True)
    assert work.checks == {"pytest": "observed"}


@pytest.mark.parametrize("heading", ["Verification", "Test Plan"])
@pytest.mark.parametrize("stored_earlier", [False, True])
def test_a_markdown_plans_section_gives_its_checks(start, browser, heading, stored_earlier):
    work = start(MARKDOWN.format(heading=heading))
    if stored_earlier:
        Plan.objects.update(checks=None)
    work.change(edit("api/limits.py"), edit("api/app.py"))
    work.step(1)
    assert "`pytest -q`, `ruff check .`" in work.step(2)["next"]
    work.run("pytest -q && ruff check .")
    work.finish()
    assert (work.checks, work.exceptions) == ({"pytest -q": "observed", "ruff check .": "observed"}, [])
    assert "checks" not in work.plan.revisions.get().content
    assert "2<small> of 2" in browser.get(f"/plans/{work.id}/").text.partition("Checks seen to pass")[2][:80]


def test_a_plan_with_its_own_checks_is_not_called_unverified(agent, browser):
    key = agent.submit(MARKDOWN.format(heading="Verification"))
    assert "No verification" not in browser.get(f"/plans/{key}/").text


def test_a_plans_own_check_that_never_ran_is_an_exception(start):
    work = start(MARKDOWN.format(heading="Verification"))
    work.change(edit("api/limits.py"), edit("api/app.py"))
    work.run("pytest -q")
    work.finish()
    assert work.exceptions == ["Not seen to run: No result of ruff check . was seen."]


@pytest.mark.parametrize(
    ("section", "checks"),
    [
        ("1. `npm test`\n2. Start `npm run dev` and open `/login`", ["npm test"]),
        ("- pytest -q\n- Run make lint\n- make sure the tests pass", ["pytest -q", "make lint"]),
        ("```sh\n$ cd api\n$ go test \\\n  ./...\nok\n```", ["cd api && go test ./..."]),
        ("```python\npytest = 1\n```\n`pip install x`, then `pytest <file>`", []),
        ("| What | Command |\n|---|---|\n| Types | `mypy src` |", ["mypy src"]),
        ("### Automated\n`DB=pg pytest`\n### Manual\n`curl localhost`", ["DB=pg pytest"]),
        ("```\n(cd api && sh t.sh)\npytest tests/checkout/\n```", ["(cd api && sh t.sh)", "pytest tests/checkout/"]),
        ("Nothing.\n\n## Rollback\n`make undo`", []),
    ],
)
def test_what_is_read_as_a_check(section, checks):
    assert (
        read_plan(f"# Fix the tests\n\n1. Edit `a.py` and `make build`\n\n## Test plan\n\n{section}\n").checks == checks
    )
