"""A check under `tidepool try` says how things stood before the change, and nothing more."""

import pytest

from tests.support.conversations import Conversation
from tests.support.delivering import Work, edit, plan_of
from workplans.evidence import checks, tried
from workplans.models import Plan

TRY = "tidepool try -- "


def before(plan_id):
    plan = Plan.objects.get(key=plan_id)
    return [check.before for check in tried.mark(plan, checks.of(plan))]


@pytest.mark.parametrize(
    ("check", "line", "report", "expected"),
    [
        ("pytest", TRY + "pytest -q", {"succeeded": False}, False),
        ("pytest", "/opt/bin/tidepool try pytest", {"succeeded": True}, True),
        ("cd api && DB=x pytest", f"cd api && {TRY}DB=x pytest", {"succeeded": False}, False),
        ("ruff check && pytest", TRY + "bash -c 'ruff check && pytest'", {"succeeded": False}, False),
        ("ruff check && pytest", TRY + "pytest", {"succeeded": True}, None),
        ("pytest", TRY + "pytest 2>&1 | tail", {"succeeded": True, "output_says_passed": False}, False),
        ("pytest", TRY + "pytest | grep x", {"succeeded": True}, None),
        ("pytest", TRY + "pytest other.py", {"succeeded": False}, None),
        ("pytest", TRY + "sh -c 'sed -i s/a/b/ a.py && pytest'", {"succeeded": True}, None),
        ("pytest", TRY + "sh -c 'echo fixed > a.py; pytest'", {"succeeded": True}, None),
        ("pytest", TRY + "pytest", {"succeeded": False, "sandbox_failed": True}, None),
        ("pytest", TRY + "pytest 2>/dev/null", {"succeeded": False}, None),
        ("pytest", TRY + "pytest", {"succeeded": None}, None),
    ],
)
def test_what_a_run_shows(agent, check, line, report, expected):
    session = Conversation(agent, "one")
    plan_id = session.submit(plan_of(("a.py", check)))
    session.report("ran", command=line, verdict="passed", **report)
    assert before(plan_id) == [expected]


def test_failed_before_and_passes_now(agent, reviewer, client):
    Conversation(agent, "one").report("ran", command=TRY + "pytest", succeeded=False, verdict="passed")
    work = Work(agent, reviewer, plan_of(("a.py", "pytest")))
    client.force_login(reviewer.user)
    assert "Fails before the change" in client.get(f"/plans/{work.id}/").text
    work.change(edit("a.py"))
    work.run("pytest")
    work.finish()
    assert "failed before, passes now" in work.markdown
    assert "Failed before, passes now" in client.get(f"/plans/{work.id}/").text


@pytest.mark.parametrize("check", ["pytest", TRY + "pytest"])
def test_it_is_never_evidence(agent, reviewer, check):
    Conversation(agent, "one").report("ran", command=TRY + "pytest", succeeded=True, verdict="passed")
    work = Work(agent, reviewer, plan_of(("a.py", check)))
    assert "no evidence" in work.run(TRY + "pytest")["advice"]
    work.run(TRY + "pytest", False)
    assert work.checks == {check: "reported"} and before(work.id) == [True]
    work.run("pytest")
    assert work.checks == {check: "observed"}


def test_a_run_from_before_other_changes_or_of_another_session_is_left_out(agent):
    one, other = Conversation(agent, "one"), Conversation(agent, "other")
    for session in (one, other):
        session.report("ran", command=TRY + "pytest", succeeded=False, verdict="passed")
    one.report("wrote", paths=["a.py"], verdict="passed")
    assert before(one.submit(plan_of(("a.py", "pytest")))) == [None]
