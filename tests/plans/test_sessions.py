from tests.support.callers import PLAN
from tests.support.cast import new_agent
from tests.support.states import plan_in


def may_write(agent, session=None):
    return agent.gate("write_file", session, path="api/limits.py")["allow"]


def test_each_session_has_its_own_plan(agent, reviewer):
    plan_in("executing", agent, reviewer, session="a")
    waiting = plan_in("awaiting_approval", agent, reviewer, session="b")
    assert [may_write(agent, session) for session in ("a", "b", None)] == [True, False, False]
    assert agent.gate("write_file", "c", path="other.py")["allow"]
    answer = agent.call("plan_status", session="c")
    assert answer["plan"] is None
    assert waiting in answer["next"]


def test_a_sessionless_plan_holds_other_sessions_but_is_not_theirs(agent):
    shared = agent.call("plan_enter", goal="G")["plan"]["id"]
    verdict = agent.gate("write_file", "a", path="other.py")
    assert not verdict["allow"] and shared in verdict["reason"]
    assert agent.call("plan_exit", plan=PLAN, session="a").code == "wrong_state"
    assert agent.call("plan_enter", goal="G", session="a")["plan"]["id"] != shared
    assert agent.get(f"plans/{shared}")["enforced"] is False


def test_an_approved_sessionless_plan_frees_and_instructs_nobody_else(reviewer):
    agent = new_agent("careful", strict=True)
    plan_id = plan_in("executing", agent, reviewer)
    assert may_write(agent) and not may_write(agent, "a")
    told = [agent.post("hook", {"event": event, "session": "a"}).ok() for event in ("start", "prompt", "news")]
    assert "Do step" not in str([*told, agent.call("plan_status", session="a").ok()])
    assert [answer["plan"] for answer in told] == [None] * 3
    agent.call("plan_status", session="a", plan_id=plan_id).ok()
    assert may_write(agent, "a")


def test_a_rejected_sessionless_plan_holds_nobody_else_for_ever(agent, reviewer):
    plan_in("rejected", agent, reviewer)
    assert may_write(agent, "a") and not may_write(agent)


def test_the_approved_text_comes_back_whole(agent, reviewer):
    markdown = "# Limits\r\n\nKeep  the *old* flag.\u00a0\n\n1. Create `a.py`\n" + "More. " * 20_000
    plan_id = agent.submit(markdown, session="old")
    reviewer.decide(plan_id, "approve").ok()
    assert "content" not in agent.call("plan_status", session="old")["plan"]
    assert agent.call("plan_approve", session="old")["plan"]["content"]["markdown"] == markdown
    assert (
        agent.call("plan_status", session="new", plan_id=plan_id, full=True)["plan"]["content"]["markdown"] == markdown
    )
    assert "full=true" in agent.post("hook", {"event": "start", "session": "new"})["briefing"]

    reviewer.decide(agent.submit(session="structured"), "approve").ok()
    content = agent.call("plan_approve", session="structured")["plan"]["content"]
    assert (content["approach"], content["risks"]) == (PLAN["approach"], PLAN["risks"])


def test_a_session_whose_plan_ended_is_held_by_the_sessionless_one_but_still_sees_its_own(agent, reviewer):
    finished = plan_in("completed", agent, reviewer, session="a")
    agent.call("plan_enter", goal="G")
    assert not may_write(agent, "a")
    assert agent.call("plan_status", session="a")["plan"]["id"] == finished


def test_a_new_session_joins_and_the_old_one_stays_bound(agent, reviewer):
    plan_id = agent.submit(session="old")
    assert agent.call("plan_status", session="new", plan_id=plan_id)["mode"] == "awaiting_approval"
    assert not may_write(agent, "old")
    assert not may_write(agent, "new")
    reviewer.decide(plan_id, "approve")
    assert agent.call("plan_approve", session="new").ok()["plan"]["id"] == plan_id


def test_a_held_session_cannot_leave_for_another_plan(agent, reviewer):
    running = plan_in("executing", agent, reviewer, session="a")
    finished = plan_in("completed", agent, reviewer, session="c")
    agent.submit(session="b")
    assert agent.call("plan_status", session="b", plan_id=running).code == "wrong_state"
    assert agent.call("plan_status", session="b", plan_id=finished)["plan"]["id"] == finished
    assert not may_write(agent, "b")


def test_a_rejection_holds_until_it_is_collected(agent, reviewer):
    plan_in("rejected", agent, reviewer, session="a")
    reason = agent.gate("run_command", "a", command="git mv a b")["reason"]
    assert "Note on reject." in reason
    assert "plan_reject" in reason
    agent.call("plan_exit", plan=PLAN, session="a").ok()
    agent.call("plan_status", session="a", peek=True).ok()
    assert not may_write(agent, "a")
    assert agent.call("plan_reject", session="a")["mode"] == "normal"
    assert may_write(agent, "a")
    assert may_write(agent)


def test_a_new_plan_passes_on_the_outcome_that_was_never_collected(agent, reviewer):
    plan_in("cancelled", agent, reviewer)
    answer = agent.call("plan_enter", goal="Next")
    assert "Note on cancel." in answer["next"]
    plan_id = agent.call("plan_exit", plan=PLAN)["plan"]["id"]
    reviewer.decide(plan_id, "approve")
    assert may_write(agent)


def test_a_new_plan_passes_on_the_comments_of_the_rejected_one(agent, reviewer):
    plan_id = agent.submit()
    reviewer.decide(plan_id, "reject", comments=[{"text": "Not the cache.", "step_id": 1}]).ok()
    previous = agent.call("plan_enter", goal="Next")["previous_plan"]
    assert (previous["id"], previous["status"]) == (plan_id, "rejected")
    assert [comment["text"] for comment in previous["comments"]] == ["Not the cache."]
    assert "previous_plan" not in agent.call("plan_enter", goal="Next").ok()


def test_naming_another_plan_does_not_shake_off_a_rejection(agent, reviewer):
    running = plan_in("executing", agent, reviewer, session="a")
    finished = plan_in("completed", agent, reviewer, session="c")
    plan_in("rejected", agent, reviewer, session="b")
    assert agent.call("plan_status", session="b", plan_id=finished)["plan"]["id"] == finished
    refused = agent.call("plan_status", session="b", plan_id=running)
    assert refused.code == "wrong_state"
    assert "Note on reject." in refused["error"]["message"]
    assert not may_write(agent, "b")
    agent.call("plan_reject", session="b").ok()
    assert agent.call("plan_status", session="b", plan_id=running)["mode"] == "executing"
    assert may_write(agent, "b")


def test_a_note_reaches_the_agent_even_if_another_decision_follows_it(agent, reviewer):
    plan_id = agent.submit()
    reviewer.decide(plan_id, "approve", note="Keep the old flag.").ok()
    reviewer.decide(plan_id, "pause").ok()
    reviewer.decide(plan_id, "resume", note="Go on.").ok()
    for peek in (True, False):
        plan = agent.call("plan_status", peek=peek)["plan"]
        assert plan["decision"]["note"] == "Go on."
        assert [(comment["by"], comment["text"]) for comment in plan["comments"]] == [("ana", "Keep the old flag.")]
    assert len(agent.call("plan_status")["plan"]["comments"]) == 1
