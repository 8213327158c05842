"""Work that is completed before the hook has reported on a call."""

import pytest

from tests.support.delivering import ROOT, Work, edit, plan_of
from workplans.delivery import diff
from workplans.models import Plan


@pytest.fixture
def work(agent, reviewer):
    work = Work(agent, reviewer, plan_of(("a.py", "pytest")))
    work.change(edit("a.py"))
    work.run("pytest")
    return work


def ask(work, name):
    call = {"tool": "Bash", "input": {"command": "make"}, "call": name}
    assert work.agent.post("gate", {"session": work.session, "cwd": ROOT, "client": "claude", **call})["allow"]


def evidence(work):
    return work.step(1) and work.plan.steps.get().evidence


@pytest.mark.parametrize("reports", [[{"ended": "make"}] * 2, [{"all_ended": True}]])
def test_nothing_is_unknown_once_every_call_is_reported(work, reports):
    ask(work, "make"), ask(work, "make")
    for report in reports:
        work.report("state", **report)
    assert evidence(work) == "observed"
    work.finish()
    assert work.exceptions == []


def test_a_step_that_ends_with_a_call_unreported_says_so(work):
    ask(work, "make"), ask(work, "make")
    work.report("state", ended="make")
    assert evidence(work) == "reported"
    work.report("state", ended="make")
    work.finish()
    assert work.exceptions == [
        "Not known: The hook had not reported on every call when step 1 ended, "
        "so some changes may be listed under a later step."
    ]


def test_so_does_a_plan_whatever_is_reported_afterwards(work):
    work.step(1)
    ask(work, "make")
    work.finish()
    work.report("state", all_ended=True)
    assert work.exceptions == [
        "Not known: The plan ended before the hook had reported on its last call, so changes may be missing."
    ]


def test_a_run_that_is_reported_after_later_changes_is_out_of_date(work):
    work.change(edit("a.py", "limit = 3"))
    work.run("pytest", outdated=True)
    assert evidence(work) == "reported"


def test_a_completion_that_is_refused_after_its_wait_is_refused_in_json(agent, reviewer):
    reviewer.decide(agent.submit(), "approve").ok()
    agent.post("gate", {"tool": "write_file", "input": {"path": "api/app.py"}, "call": "a call"}).ok()
    assert Plan.objects.get().open_calls
    assert agent.call("plan_step_complete", step_id=2, verification_result="Done.").code == "wrong_state"


@pytest.mark.parametrize(
    ("path", "with_step", "step"), [("a.py", 1, 1), ("a.py", None, 2), ("a.py", 2, 2), ("b.py", 1, 2), ("c.py", 1, 2)]
)
def test_a_change_that_a_completion_overtook_goes_to_the_step_that_names_it(agent, reviewer, path, with_step, step):
    work = Work(agent, reviewer, plan_of(("a.py", "pytest"), ("b.py", "pytest")))
    work.step(1)
    work.change(edit(path), with_step=with_step)
    assert [file.steps for file in diff.of(work.plan).files] == [[step]]


def test_it_replaces_that_steps_own_version_but_never_overtakes_a_later_one(work):
    work.step(1)
    work.change(edit("a.py", "limit = 3"), with_step=1)
    work.change(edit("a.py", "limit = 4"))
    work.change(edit("a.py", "limit = 5"), with_step=1)
    assert ["limit = 3" in file.patch for file in diff.of(work.plan, step=1).files] == [True]
    assert work.plan.file_changes.count() == 2
