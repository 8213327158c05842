"""A plan is called enforced only while nothing has got past the gate."""

from datetime import timedelta

import pytest
from django.utils import timezone

from tests.support.cast import new_agent
from tests.support.conversations import Conversation
from workplans.models import Decision, Event


@pytest.fixture
def chat(agent):
    return Conversation(agent, "one")


def standing(agent, plan_id):
    plan = agent.get(f"plans/{plan_id}").ok()
    return plan["enforced"], [(each["kind"], each["files"]) for each in plan["deviations"]]


@pytest.mark.parametrize("verdict", ["refused", None])
def test_a_write_that_ran_while_held_is_on_the_record_once(verdict, agent, chat):
    plan_id = chat.submit()
    for _ in range(2):
        chat.report("wrote", paths=["a.py"], verdict=verdict)
        chat.report("ran", command="MY_TOKEN=hunter2 make install", verdict=verdict)
    assert standing(agent, plan_id) == (False, [("unapproved_write", ["a.py"]), ("unapproved_write", [])])
    targets = [event.data["target"] for event in Event.objects.filter(action="gate.bypassed").order_by("pk")]
    assert targets == ["a.py", "MY_TOKEN=…; make …"]


def test_what_the_gate_passed_or_would_pass_is_no_breach(agent, reviewer, chat):
    plan_id = chat.submit()
    chat.report("ran", command="git log")
    chat.report("wrote", paths=["/home/dev/.claude/plans/a.md"])
    reviewer.decide(plan_id, "approve").ok()
    chat.report("wrote", paths=["api/app.py"])
    reviewer.decide(plan_id, "pause").ok()
    chat.report("ran", command="make", verdict="passed")  # it began before the pause
    assert standing(agent, plan_id) == (True, [])


def test_another_sessions_write_to_a_reserved_file_shows_on_the_plan_that_reserved_it(agent, chat):
    plan_id = chat.submit()
    Conversation(agent, "two").report("wrote", paths=["api/app.py"], verdict="refused")
    assert standing(agent, plan_id) == (False, [("unapproved_write", ["api/app.py"])])


def test_with_no_plan_it_is_on_the_agents_record(db):
    Conversation(new_agent("careful", strict=True), "one").report("wrote", paths=["a.py"], verdict="refused")
    assert Event.objects.get(action="gate.bypassed").plan is None


def test_every_hook_in_the_checkout_is_told_what_to_watch(agent, chat):
    plan_id = chat.submit()
    [watch] = Conversation(agent, "two").report("start")["watch"]
    assert (watch["plan_id"], watch["paths"]) == (plan_id, ["api/limits.py", "api/app.py", "docs"])
    assert Conversation(agent, "three", root="/work/other").report("start")["watch"] == []


def test_a_change_to_its_files_counts_by_when_it_was_made(agent, reviewer, chat):
    plan_id = chat.submit()
    reviewer.decide(plan_id, "approve").ok()
    Decision.objects.update(at=timezone.now() - timedelta(minutes=1))
    changes = {"api/app.py": 90, "api/limits.py": 30, "unnamed.py": 90}
    disturbed = [{"path": path, "seconds_ago": age} for path, age in changes.items()]
    chat.report("disturbed", plan_id=plan_id, disturbed=disturbed)
    assert standing(agent, plan_id) == (False, [("changed_while_held", ["api/app.py"])])
    assert Event.objects.get(action="file.changed_while_held").data["files"] == ["api/app.py"]


def test_a_change_that_another_approved_plan_explains_is_shown_but_is_no_breach(agent, reviewer, chat):
    reviewer.decide(Conversation(agent, "two").submit(), "approve").ok()
    plan_id = chat.submit()
    chat.report("disturbed", plan_id=plan_id, disturbed=[{"path": "api/app.py"}])
    assert standing(agent, plan_id) == (True, [("changed_while_held", ["api/app.py"])])
