"""A conversation that continues another continues its plan."""

from datetime import timedelta
from unittest import mock

import pytest
from django.utils import timezone

from tests.support.callers import PLAN
from tests.support.cast import new_agent
from tests.support.conversations import Conversation
from workplans.audit.chains import Verification
from workplans.models import Event, Plan, Session


@pytest.fixture
def first(agent):
    return Conversation(agent, "first", branch="main")


def actions(plan_id):
    return list(
        Event.objects.filter(plan__key=plan_id)
        .exclude(action="plan.updated")
        .order_by("pk")
        .values_list("action", flat=True)
    )


def test_a_hold_survives_any_number_of_clears(agent, first):
    plan_id = first.submit()
    Conversation(agent, "second", continues="first").report("start")
    verdict = Conversation(agent, "third", continues="second").write("unrelated.py")  # its start was never reported
    assert not verdict["allow"] and verdict["plan"]["id"] == plan_id
    sessions = {each["id"]: each for each in agent.get(f"plans/{plan_id}")["sessions"]}
    assert [sessions[key]["state"] for key in ("first", "second", "third")] == ["continued", "continued", "open"]
    assert sessions["first"] | {"state": ""} == {
        "id": "first",
        "client": "claude",
        "checkout": "/work/app",
        "branch": "main",
        "state": "",
        "continues": None,
    }


def test_the_hold_is_inherited_even_while_the_database_is_locked(agent, first):
    first.submit()
    with mock.patch("workplans.support.database.note", return_value=False):
        assert not Conversation(agent, "second", continues="first").write("unrelated.py")["allow"]
    assert not Session.objects.filter(key="second").exists()


def test_an_approved_plan_goes_on_with_its_note_comments_steps_drift_and_pause(agent, reviewer, first):
    plan_id = first.submit()
    reviewer.decide(plan_id, "approve", note="Keep the flag.", comments=[{"text": "Use the cache.", "step_id": 1}]).ok()
    first.report("news")
    second = Conversation(agent, "second", continues="first")
    briefing = second.report("start")["briefing"]
    assert all(part in briefing for part in ("Keep the flag.", "Use the cache.", "full=true", "continues an earlier"))
    second.call("plan_step_complete", step_id=1, verification_result="Passed").ok()
    second.report("changed", files=[{"path": "stray.py"}])
    assert [each["files"] for each in agent.get(f"plans/{plan_id}")["deviations"]] == [["stray.py"]]
    reviewer.decide(plan_id, "pause").ok()
    assert not second.write("unrelated.py")["allow"]
    assert second.call("plan_enter", goal="Other work").code == "wrong_state"


@pytest.mark.parametrize("native", [False, True])
def test_an_inherited_executing_plan_is_left_by_starting_another(native, agent, reviewer, first):
    plan_id = first.submit()
    reviewer.decide(plan_id, "approve").ok()
    assert first.call("plan_enter", goal="Other work").code == "wrong_state"
    second = Conversation(agent, "second", continues="first")
    started = second.report("plan", markdown="# Other") if native else second.call("plan_enter", goal="Other").ok()
    assert started["plan"]["id"] != plan_id
    assert Plan.objects.get(key=plan_id).status == "executing"
    assert actions(plan_id)[-2:] == ["plan.continued", "plan.left"]


def test_a_finished_plan_is_not_inherited(agent, reviewer, first):
    reviewer.decide(first.submit(), "approve").ok()
    first.call("plan_complete", summary="Done.").ok()
    assert Conversation(agent, "second", continues="first").call("plan_status")["plan"] is None


def test_a_clear_with_no_link_continues_the_only_session_that_it_could(agent, reviewer, first):
    plan_id = first.submit()
    Conversation(agent, "elsewhere", root="/work/other").report("start")
    Conversation(agent, "other client", client="codex").report("start")
    closed = Conversation(agent, "closed")
    closed.report("start"), closed.report("end")
    assert Conversation(agent, "second", cleared=True).report("start")["plan"]["id"] == plan_id


def test_a_guessed_link_says_so_and_is_undone_when_the_first_session_speaks_again(reviewer):
    agent = new_agent("careful", strict=True)
    first, second = Conversation(agent, "first"), Conversation(agent, "second", cleared=True)
    plan_id = first.submit()
    reviewer.decide(plan_id, "approve").ok()
    assert "That is a guess" in second.report("start")["briefing"]
    first.report("news")  # from a hook that was still waiting
    third = Conversation(agent, "third", continues="second")
    assert third.write("api/app.py")["allow"]

    assert first.write("api/app.py")["allow"]
    assert not third.write("api/app.py")["allow"] and not second.write("api/app.py")["allow"]
    assert "plan.maybe_continued" in actions(plan_id)


def test_a_session_that_has_spoken_since_the_clear_is_not_guessed(agent, reviewer, first):
    plan_id = first.submit()
    Session.objects.update(created_at=timezone.now() - timedelta(hours=1))
    started = Conversation(agent, "second", cleared=True, cleared_seconds_ago=60).report("start")
    assert (started["plan"], started["held"]) == (None, True) and plan_id in started["briefing"]


def test_a_sure_link_stays_when_the_first_session_is_resumed(agent, reviewer, first):
    plan_id = first.report("plan", markdown="# a\n\n1. Go\n")["plan"]["id"]
    reviewer.decide(plan_id, "approve").ok()
    second = Conversation(agent, "second", cleared=True)
    second.report("start"), second.report("prompt", markdown="# a\n\n1. Go")
    first.report("start")
    assert second.report("state")["plan"]["id"] == plan_id


def test_with_several_that_it_could_be_it_is_held_by_each_and_freed_by_none(reviewer):
    agent = new_agent("careful", strict=True)
    running, waiting = (Conversation(agent, key).submit() for key in ("one", "two"))
    reviewer.decide(running, "approve").ok()
    third = Conversation(agent, "third", cleared=True)
    started = third.report("start")
    assert (started["plan"], started["held"]) == (None, True)
    assert "can't tell" in started["briefing"] and "Do step" not in started["briefing"]
    assert waiting in third.write("unrelated.py")["reason"]
    assert actions(running)[-1] == "plan.maybe_continued"

    reviewer.decide(waiting, "approve").ok()
    assert not third.write("api/app.py")["allow"]
    third.call("plan_status", plan_id=running).ok()
    assert third.write("api/app.py")["allow"]


def test_a_prompt_to_implement_a_plans_text_is_a_sure_link(agent, reviewer):
    plans = [Conversation(agent, name).report("plan", markdown=f"# {name}\n\n1. Go\n")["plan"]["id"] for name in "ab"]
    reviewer.decide(plans[0], "approve", note="Mind the cache.").ok()
    cleared = Conversation(agent, "c", cleared=True)
    cleared.report("start")
    answer = cleared.report("prompt", markdown="# a\n\n1. Go")
    assert (answer["plan"]["id"], answer["held"]) == (plans[0], False)
    assert "Mind the cache." in answer["news"]


def test_a_session_that_ends_keeps_its_plan_for_when_it_is_resumed(agent, first):
    plan_id = first.submit()
    first.report("end")
    assert agent.get(f"plans/{plan_id}")["sessions"][0]["state"] == "ended"
    assert not first.write("unrelated.py")["allow"]
    assert agent.get(f"plans/{plan_id}")["sessions"][0]["state"] == "open"


def test_a_plan_that_a_session_with_no_hook_joins_is_not_enforced(agent, first):
    plan_id = first.submit()
    assert agent.get(f"plans/{plan_id}")["enforced"]
    agent.call("plan_status", session="bare", plan_id=plan_id).ok()
    first.report("state", branch="other")
    assert not agent.get(f"plans/{plan_id}")["enforced"]


def test_a_reviewer_hands_a_plan_to_another_agent(agent, other_agent, reviewer, viewer, first):
    plan_id = first.submit()
    reviewer.decide(plan_id, "approve", note="Go.").ok()
    path, taker = f"plans/{plan_id}/hand-over", {"agent": other_agent.name}
    assert (viewer.post(path, taker).status, agent.post(path, taker).status) == (403, 403)
    assert reviewer.post(path, {"agent": new_agent("far", project="elsewhere").name}).status == 400
    for _ in range(2):
        assert reviewer.post(path, taker).ok()["agent"] == other_agent.name
    assert actions(plan_id)[-3:] == ["plan.approved", "plan.handed_over", "plan.taken_over"]

    assert "handed it to another agent" in first.write("api/app.py")["reason"]
    assert first.write("unrelated.py")["allow"]
    assert first.call("plan_step_complete", step_id=1, verification_result="Passed").status == 409

    clone = Conversation(other_agent, "clone", root="/work/clone")
    assert plan_id in clone.report("start")["briefing"]
    assert clone.call("plan_status", plan_id=plan_id, full=True)["plan"]["content"]["summary"] == PLAN["summary"]
    clone.call("plan_step_complete", step_id=1, verification_result="Passed").ok()
    assert Plan.objects.get(key=plan_id).root == "/work/clone"
    assert list(Verification().problems()) == []
