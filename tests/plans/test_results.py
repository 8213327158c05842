"""Accept and Send back, and how a Send back reaches the agent."""

import pytest

from tests.support.delivering import Work, edit
from workplans.models import Decision, Event, Plan, Session


@pytest.fixture
def done(agent, reviewer):
    work = Work(agent, reviewer)
    work.change(edit("api/app.py"))
    work.finish()
    return work


def test_only_a_plan_with_changes_waits_for_review(agent, reviewer, done):
    answer = done.call("plan_status")
    assert (answer["mode"], answer["plan"]["status"], answer["plan"]["review"]) == ("normal", "completed", "pending")
    assert Work(agent, reviewer, session="other").finish()["plan"]["review"] is None
    assert [plan.key for plan in Plan.objects.ready_for_review()] == [done.id]
    assert done.report("state", snapshots=[done.id])["finished"] == []


def test_accept_is_for_exactly_the_changes_that_were_read(reviewer, done):
    ended = done.plan.ended_at
    assert reviewer.decide(done.id, "accept").status == 400
    stale = reviewer.decide(done.id, "accept", digest="0" * 64, comments=[{"text": "Good."}])
    assert (stale.status, stale.code, done.plan.comments.count()) == (409, "stale_digest", 0)

    accepted = done.decide("accept").ok()
    assert (accepted["status"], accepted["review"], done.plan.ended_at) == ("completed", "accepted", ended)
    assert Event.objects.get(action="plan.accepted").data["digest"] == done.digest
    assert done.report("state", snapshots=[done.id])["finished"] == [done.id]


@pytest.mark.parametrize("first", ["accept", "send_back"])
@pytest.mark.parametrize("second", ["accept", "send_back"])
def test_a_second_decision_is_refused_and_names_the_first(reviewer, done, first, second):
    done.decide(first, note="First.").ok()
    again = done.decide(second, note="Second.")
    assert again.status == 409
    assert reviewer.name in again["error"]["message"]
    assert Decision.objects.exclude(digest="").count() == 1


def test_an_agent_cannot_accept_its_own_work(agent, done):
    assert agent.decide(done.id, "accept", digest=done.digest).code == "person_required"


def test_a_running_plan_cannot_be_accepted(agent, reviewer):
    assert Work(agent, reviewer).decide("accept").code == "wrong_state"


def test_send_back_needs_words(reviewer, done):
    assert "note" in done.decide("send_back", note=" ")["error"]["fields"]
    reviewer.post(f"plans/{done.id}/comments", {"text": "Too slow.", "path": "api/app.py"}).ok()
    done.call("plan_status")
    assert done.decide("send_back").ok()["status"] == "executing"


@pytest.mark.parametrize("event", ["prompt", "news", "start"])
def test_line_comments_reach_the_model_with_the_lines_text(done, event):
    comments = [
        {"text": "Why 2?", "path": "api/app.py", "line": 2},
        {"text": "Keep this.", "path": "./api/app.py", "line": 2, "side": "old"},
    ]
    done.decide("send_back", note="Not yet.", comments=comments).ok()
    answer = done.report(event)
    told = answer.get("news") or answer["briefing"]
    assert 'sent back the result: "Not yet."' in told
    assert 'on api/app.py:2 about "limit = 2": Why 2?' in told
    assert '(a removed line, numbered as at approval) about "limit = 1": Keep this.' in told
    assert "Tell the user" not in told
    assert not any("limit = " in event.detail for event in Event.objects.all())


@pytest.mark.parametrize("place", [{"line": 2}, {"path": "nowhere.py"}, {"path": "api/app.py", "line": 0}])
def test_a_comment_must_point_at_a_changed_file(reviewer, done, place):
    assert reviewer.post(f"plans/{done.id}/comments", {"text": "Hm.", **place}).status == 400


def test_a_second_round_is_reviewed_again_without_the_first_rounds_comments(done):
    first = done.digest
    done.decide("send_back", comments=[{"text": "One.", "path": "api/app.py", "line": 2}]).ok()
    answer = done.call("plan_status")
    assert (answer["mode"], answer["plan"]["review"], done.plan.ended_at) == ("executing", "sent_back", None)
    done.change(edit("api/app.py", "limit = 3"))
    assert done.call("plan_complete", summary="Again.")["plan"]["review"] == "pending"
    assert done.reviewer.decide(done.id, "accept", digest=first).status == 409

    done.decide("send_back", comments=[{"text": "Two.", "path": "api/app.py", "line": 2}]).ok()
    for _ in range(2):
        comments = done.call("plan_status")["plan"]["comments"]
        assert [(each["text"], each["quote"]) for each in comments] == [("Two.", "limit = 3")]


def test_a_retry_of_plan_complete_does_not_answer_a_send_back(done):
    done.decide("send_back", note="Add a test.").ok()
    plan = done.call("plan_complete", summary="Done.")["plan"]
    assert (plan["status"], plan["decision"]["note"]) == ("executing", "Add a test.")
    assert done.call("plan_complete", summary="It has one.")["plan"]["review"] == "pending"


def test_skipped_steps_open_again(agent, reviewer):
    work = Work(agent, reviewer)
    work.change(edit("api/app.py"))
    work.call("plan_complete", summary="Done.", deviations=["No docs."])
    work.decide("send_back", note="Do the steps.").ok()
    assert "still open: 1, 2, 3" in work.call("plan_status")["next"]
    assert work.finish(deviations=["No docs."])["plan"]["progress"] == {"done": 3, "total": 3}
    assert [each.kind for each in work.plan.deviations.all() if each.applies] == ["reported"]


def test_a_session_on_another_plan_hears_of_it_and_takes_it_up_afterwards(agent, reviewer, done):
    other = Work(agent, reviewer)
    done.decide("send_back", note="Add a test.").ok()
    assert "Add a test." in other.report("prompt")["news"]
    assert done.id in other.finish()["next"]
    assert done.plan.decision.collected_at is None
    assert done.call("plan_status", plan_id=done.id)["plan"]["decision"]["note"] == "Add a test."
    assert "news" not in done.report("prompt")


def test_a_session_that_has_not_heard_may_start_other_work(done):
    done.decide("send_back", note="Add a test.").ok()
    answer = done.call("plan_enter", goal="Something else")
    assert (answer["mode"], done.plan.status) == ("plan", "executing")
    assert "Add a test." in answer["next"]


@pytest.mark.parametrize("state", [Session.State.ENDED, Session.State.OPEN])
def test_the_next_session_hears_of_it_when_the_first_is_gone(agent, done, state):
    Session.objects.update(state=state)
    done.decide("send_back", note="Add a test.").ok()
    assert "Add a test." in agent.post("hook", {"event": "start", "session": "next"})["briefing"]


def test_a_strict_agent_may_write_again_and_ask_for_another_file(agent, reviewer, done):
    done.plan.project.agents.update(strict=True)

    def may_write(path):
        return agent.gate("Write", done.session, file_path=path)

    assert not may_write("api/app.py")["allow"]
    done.decide("send_back", note="Add a test.").ok()
    assert may_write("api/app.py")["allow"]
    assert "plan_modify" in may_write("test_app.py")["reason"]
    done.modify(2, new_files=["api/app.py", "test_app.py"])
    assert may_write("test_app.py")["allow"]


@pytest.mark.parametrize("note", ["", "Squash before merging."])
def test_the_next_prompt_hears_of_an_accept_only_if_it_had_words(done, note):
    done.decide("accept", note=note).ok()
    told = done.report("prompt").get("news", "")
    assert (note in told, bool(told)) == (True, bool(note))
    assert "news" not in done.report("prompt")
