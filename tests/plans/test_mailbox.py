"""Every word that a person says reaches the model, and is called delivered only then."""

from datetime import timedelta

import pytest
from django.utils import timezone

from tests.support.callers import PLAN
from tests.support.cast import new_person
from tests.support.conversations import Conversation
from workplans.audit.chains import Verification
from workplans.models import Comment, Decision, Deviation, Plan, Question
from workplans.plans import coverage
from workplans.sessions import dialogs

PHASES = """# Cache

## Context

Keep the [old flag](https://example.com/a) for now.

## Phase 3: Add the store

Keep the old flag for now.

## Phase 4: Fill it

## Phase 5: Remove the shim
"""
REVISED = {**PLAN, "steps": [{"description": "Measure first"}, {"description": "Document it", "files": ["docs/"]}]}


def texts(answer):
    return [comment["text"] for comment in answer["plan"]["comments"]]


def comment(reviewer, plan_id, text, **place):
    return reviewer.post(f"plans/{plan_id}/comments", {"text": text, **place}).ok()


def undelivered():
    return list(Comment.objects.filter(collected_at=None).values_list("text", flat=True))


def test_a_comment_stays_until_a_later_decision_closes_its_round(agent, reviewer):
    plan_id = agent.submit()
    reviewer.decide(plan_id, "request_changes", note="Smaller.", comments=[{"text": "First"}]).ok()
    assert texts(agent.call("plan_status")) == ["First"]
    comment(reviewer, plan_id, "While it revises")
    assert texts(agent.call("plan_exit", plan=REVISED)) == ["First", "While it revises"]
    reviewer.decide(plan_id, "approve", 2).ok()
    for _ in range(2):
        assert texts(agent.call("plan_status")) == ["While it revises"]


def test_what_the_agent_never_heard_outlives_its_round(agent, reviewer):
    plan_id = agent.submit()
    reviewer.decide(plan_id, "request_changes", note="Smaller.", comments=[{"text": "First"}]).ok()
    agent.call("plan_exit", plan=REVISED, receipts=True).ok()
    reviewer.decide(plan_id, "approve", 2).ok()
    for _ in range(2):  # the first answer may be lost
        assert texts(agent.call("plan_status")) == ["First", "Smaller."]


def test_a_native_hand_over_delivers_nothing(agent, reviewer):
    chat = Conversation(agent, "one")
    plan_id = chat.report("plan", markdown="# A\n\n1. One")["plan"]["id"]
    reviewer.decide(plan_id, "request_changes", note="More.").ok()
    chat.report("news")
    comment(reviewer, plan_id, "While it revises")
    chat.report("plan", markdown="# B\n\n1. One\n2. Two")
    assert undelivered() == ["While it revises"]
    reviewer.decide(plan_id, "approve", 2).ok()
    assert "While it revises" in chat.report("news")["news"]


def test_a_new_native_plan_waits_until_the_last_ones_rejection_is_heard(agent, reviewer):
    chat = Conversation(agent, "one")
    plan_id = chat.report("plan", markdown="# A")["plan"]["id"]
    reviewer.decide(plan_id, "reject", note="Not now.").ok()
    assert chat.report("plan", markdown="# B")["plan"]["id"] == plan_id
    assert "Not now." in chat.report("news")["news"]
    assert chat.report("plan", markdown="# B")["plan"]["id"] != plan_id


def test_with_receipts_only_what_was_shown_is_delivered(agent, other_agent, reviewer):
    plan_id = agent.submit()
    kept, changed = (comment(reviewer, plan_id, text) for text in ("Kept", "Before"))
    receipt = agent.call("plan_status", receipts=True)["receipt"]
    reviewer.request("PATCH", f"plans/{plan_id}/comments/{changed['id']}", b'{"text": "After"}').ok()
    other_agent.post("delivered", {"receipt": receipt}).ok()
    assert undelivered() == ["Kept", "After"]
    agent.post("delivered", {"receipt": [*receipt, "comments:x", f"comments:{10**30}:0"]}).ok()
    assert undelivered() == ["After"]
    assert reviewer.request("DELETE", f"plans/{plan_id}/comments/{kept['id']}", b"").code == "wrong_state"


def test_what_does_not_fit_in_a_hooks_words_is_not_delivered(agent, reviewer):
    chat = Conversation(agent, "one")
    plan_id = chat.submit()
    said = [letter * size for letter, size in zip("abcd", (3000, 3000, 9000, 10), strict=True)]
    reviewer.decide(plan_id, "approve", comments=[{"text": text} for text in said]).ok()
    heard = told = ""
    for _ in range(4):
        answer = chat.report("news", told=told, reminding=False)
        heard, told = heard + answer.get("news", ""), answer.get("told", told)
        assert all((text in heard) != (text in undelivered()) for text in said)
    assert "news" not in answer and "call plan_status to read it all" in heard
    assert undelivered() == [said[2]]
    assert texts(chat.call("plan_status")) == said


def test_a_poll_that_only_ran_out_delivers_nothing(agent, reviewer):
    comment(reviewer, agent.submit(), "Hm.")
    agent.call("plan_status", wait=0.01).ok()
    assert undelivered() == ["Hm."]


def test_a_step_is_named_by_the_plans_own_words_and_a_passage_by_heading_and_line(agent, reviewer):
    plan_id = agent.submit(PHASES)
    quote = "Keep the old flag for now."
    places = [{"step_id": 3}, {"quote": quote}, {"quote": quote, "occurrence": 1}, {}]
    assert [comment(reviewer, plan_id, "Why?", **place)["where"] for place in places] == [
        'the step "Phase 5: Remove the shim" (line 13 of revision 1)',
        'a passage under "Context" (line 5 of revision 1)',
        'a passage under "Phase 3: Add the store", occurrence 2 (line 9 of revision 1)',
        "the whole plan",
    ]


def test_a_comment_drafted_on_an_earlier_revision_follows_its_step(agent, reviewer):
    plan_id = agent.submit()
    agent.call("plan_exit", plan=REVISED).ok()
    for step_id in (3, 1):
        comment(reviewer, plan_id, "Why?", step_id=step_id, revision=1)
    comment(reviewer, plan_id, "Sure?", quote="token bucket")
    assert [(each["step_id"], each["where"]) for each in agent.call("plan_status")["plan"]["comments"]] == [
        (2, 'the step "Document it" (revision 1)'),
        (None, 'the step "Add the bucket" (revision 1)'),
        (None, 'a passage under "Approach" (revision 2)'),
    ]


def test_saving_twice_makes_one_comment_and_only_its_author_changes_it(agent, reviewer):
    plan_id = agent.submit()
    first = comment(reviewer, plan_id, "Hm.", step_id=1)
    assert comment(reviewer, plan_id, "Hm.", step_id=1)["id"] == first["id"]
    assert comment(reviewer, plan_id, "Hm.", step_id=2)["id"] != first["id"]
    path = f"plans/{plan_id}/comments/{first['id']}"
    assert new_person("ben").request("DELETE", path, b"").code == "forbidden"
    reviewer.request("DELETE", path, b"").ok()
    reviewer.decide(plan_id, "approve", comments=[{"text": "Hm.", "step_id": 2}]).ok()
    assert texts(agent.call("plan_status")) == ["Hm."]


@pytest.mark.parametrize("hooked", [True, False])
def test_there_is_one_instruction_on_how_to_wait(hooked, agent):
    (Conversation(agent, "one").submit if hooked else lambda: agent.submit(session="one"))()
    instruction = agent.call("plan_status", session="one")["next"]
    assert ("end your turn" in instruction, "wait=50" in instruction) == (hooked, not hooked)


def test_a_reviewer_asks_and_the_agent_replies_while_still_held(agent, reviewer):
    chat = Conversation(agent, "one")
    plan_id = chat.submit()
    comment(reviewer, plan_id, "Only a remark.")
    assert "news" not in chat.report("news")
    asked = comment(reviewer, plan_id, "Why a bucket?", ask=True)
    woken = chat.report("news")
    assert woken["held"] and all(part in woken["news"] for part in ("Why a bucket?", "plan_reply", str(asked["id"])))
    for _ in range(2):
        assert "plan_reply" not in chat.call("plan_reply", comment_id=asked["id"], text="It allows bursts.")["next"]
    assert [each["text"] for each in reviewer.get(f"plans/{plan_id}")["comments"][1]["replies"]] == [
        "It allows bursts."
    ]
    assert chat.report("news")["waiting"] and not Decision.objects.exists()


@pytest.mark.parametrize("with_plan", [True, False])
def test_the_agent_asks_and_a_person_answers(with_plan, agent, reviewer, viewer):
    chat = Conversation(agent, "one")
    if with_plan:
        reviewer.decide(chat.submit(), "approve").ok()
        chat.call("plan_status")
    for _ in range(2):
        answer = chat.call("plan_ask", question="Redis or memory?", options=["Redis", "Memory"]).ok()
    [question] = answer["questions"]
    assert (question["options"], question["answer"]) == (["Redis", "Memory"], None)
    stopped = chat.report("news")
    assert "Do step" not in answer["next"] and stopped["waiting"] and "news" not in stopped
    assert [each["id"] for each in viewer.get("questions")["results"]] == [question["id"]]

    path = f"questions/{question['id']}/answer"
    for _ in range(2):
        reviewer.post(path, {"text": "Redis"}).ok()
    assert new_person("ben").post(path, {"text": "Memory"}).code == "wrong_state"
    cleared = Conversation(agent, "two", continues="one")
    assert 'answered your question "Redis or memory?": Redis' in cleared.report("news")["news"]
    assert viewer.get("questions")["results"] == []
    assert list(Verification().problems()) == []


def test_a_question_closes_with_its_plan_or_its_terminal(agent, reviewer):
    plan_id = agent.submit()
    agent.call("plan_ask", question="A?").ok()
    alone = Conversation(agent, "one")
    alone.call("plan_ask", question="B?").ok()
    reviewer.decide(plan_id, "cancel").ok()
    alone.report("end")
    assert reviewer.get("questions")["results"] == []


def test_a_reviewer_strikes_a_step_and_approves_that(agent, reviewer):
    plan_id = agent.submit()
    edit = {"revision": 1, "plan": {**PLAN, "steps": PLAN["steps"][:2]}}
    for _ in range(2):
        edited = reviewer.post(f"plans/{plan_id}/revisions", edit).ok()
    assert (edited["revision"], edited["edited_by"], edited["status"]) == (2, "ana", "awaiting_approval")
    assert new_person("ben").post(f"plans/{plan_id}/revisions", edit).code == "stale_revision"
    assert agent.call("plan_exit", plan=PLAN)["plan"]["revision"] == 2  # a retry doesn't undo it
    assert reviewer.decide(plan_id, "approve", 1).code == "stale_revision"

    reviewer.decide(plan_id, "approve", 2).ok()
    [told] = texts(agent.call("plan_approve"))
    assert 'Struck, so do not do it: "Document it"' in told and "Do not change: docs" in told
    assert "took `docs/a.md` out" in agent.gate("write_file", path="docs/a.md")["reason"]
    assert agent.gate("write_file", path="unplanned.py")["allow"]
    for step_id in (1, 2):
        answer = agent.call("plan_step_complete", step_id=step_id, verification_result="Passed")
    assert "Every step is done" in answer["next"]
    assert reviewer.post(f"plans/{plan_id}/revisions", {**edit, "revision": 2, "plan": PLAN}).code == "wrong_state"
    assert list(Verification().problems()) == []


def test_a_reviewer_edits_markdown(agent, reviewer):
    plan_id = agent.submit(PHASES)
    edited = PHASES.replace("Fill it", "Fill it lazily")
    reviewer.post(f"plans/{plan_id}/revisions", {"revision": 1, "markdown": edited}).ok()
    answer = agent.call("plan_status", full=True)
    assert answer["plan"]["content"]["markdown"] == edited
    assert "-## Phase 4: Fill it\n+## Phase 4: Fill it lazily" in texts(answer)[0]


def with_files(*files):
    return {**PLAN, "steps": [{"description": f"Change {path}", "files": [path]} for path in files]}


@pytest.mark.parametrize(
    ("before", "after", "refused", "allowed"),
    [
        (["api/", "api/old.py"], ["api/"], "api/old.py", "api/new.py"),
        (["**/*.py", "api/old/"], ["**/*.py"], "api/old/a.py", "api/new.py"),
        (["api/a.py", "api/"], ["api/a.py"], "api/b.py", "api/a.py"),
        (["api/", "*/a.py"], ["api/"], "web/a.py", "api/a.py"),
        (["api/a.py", "web/a.py"], ["api/"], "web/a.py", "api/a.py"),
    ],
)
def test_the_more_exact_of_a_struck_name_and_a_kept_one_holds(before, after, refused, allowed, agent, reviewer):
    plan_id = agent.submit(with_files(*before))
    reviewer.post(f"plans/{plan_id}/revisions", {"revision": 1, "plan": with_files(*after)}).ok()
    reviewer.decide(plan_id, "approve", 2).ok()
    assert "A reviewer took" in agent.gate("write_file", path=refused)["reason"]
    assert agent.gate("write_file", path=allowed)["allow"]
    assert f"Do not change: {allowed}" not in texts(agent.call("plan_status"))[0]


def test_a_struck_file_inside_a_named_folder_is_unplanned_until_a_modification_names_it(agent, reviewer):
    plan_id = agent.submit(with_files("api/", "api/old.py"))
    reviewer.post(f"plans/{plan_id}/revisions", {"revision": 1, "plan": with_files("api/")}).ok()
    reviewer.decide(plan_id, "approve", 2).ok()
    diff = "--- a/api/old.py\n+++ b/api/old.py\n@@ -1 +1 @@\n-a\n+b\n"
    agent.post(f"plans/{plan_id}/changes", {"diff": diff}).ok()
    unplanned = Deviation.objects.filter(kind=Deviation.Kind.UNPLANNED_FILE, status=Deviation.Status.RECORDED)
    assert [each.files for each in unplanned] == [["api/old.py"]]
    assert not coverage.named(Plan.objects.get()).covers("api/old.py")
    asked = agent.call("plan_modify", step_id=1, reason="Needed", new_description="Both", new_files=["api/old.py"])
    reviewer.post(f"deviations/{asked['plan']['modifications'][0]['id']}/decision", {"decision": "approve"}).ok()
    assert agent.gate("write_file", path="api/old.py")["allow"] and not unplanned.all().exists()


def test_an_answer_that_was_heard_does_not_stand_for_the_same_question_later(agent, reviewer):
    [first] = agent.call("plan_ask", question="Drop the table?")["questions"]
    reviewer.post(f"questions/{first['id']}/answer", {"text": "Yes"}).ok()
    answers = [
        [each["answer"] for each in agent.call("plan_ask", question="Drop the table?")["questions"]] for _ in "ab"
    ]
    assert answers == [["Yes"], ["Yes", None]]


def completed(chat, reviewer):
    plan_id = chat.submit(with_files("a.py"))
    reviewer.decide(plan_id, "approve").ok()
    chat.agent.post(f"plans/{plan_id}/changes", {"diff": "--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-a\n+b\n"}).ok()
    chat.call("plan_complete", summary="Done").ok()
    return plan_id


def review(reviewer, plan_id, decision, note):
    digest = reviewer.get(f"plans/{plan_id}/changes")["digest"]
    reviewer.decide(plan_id, decision, note=note, digest=digest).ok()


def test_a_question_asked_after_completion_is_still_heard_once_the_result_is_sent_back(agent, reviewer):
    chat = Conversation(agent, "one")
    plan_id = completed(chat, reviewer)
    [question] = chat.call("plan_ask", question="Push it?")["questions"]
    review(reviewer, plan_id, "send_back", "More.")
    reviewer.post(f"questions/{question['id']}/answer", {"text": "Not yet"}).ok()
    assert [each["answer"] for each in chat.call("plan_status")["questions"]] == ["Not yet"]


@pytest.mark.parametrize("is_a_note", [True, False])
def test_words_on_a_finished_plan_reach_the_session_that_has_gone_on(is_a_note, agent, reviewer):
    chat, other = Conversation(agent, "one"), Conversation(agent, "two")
    first = completed(chat, reviewer)
    review(reviewer, first, "accept", "Rename it.") if is_a_note else comment(reviewer, first, "Rename it.")
    entered = chat.call("plan_enter", goal="The next thing")
    assert first in entered["next"] and first in chat.report("prompt")["news"]
    assert "news" not in other.report("prompt")
    assert "Rename it." in str(chat.call("plan_status", plan_id=first).ok())
    after = chat.report("prompt")
    assert "news" not in after and after["plan"]["id"] == entered["plan"]["id"]


@pytest.mark.parametrize("is_native", [True, False])
def test_an_agent_that_overwrites_an_edit_unheard_is_told_at_once(is_native, agent, reviewer):
    chat = Conversation(agent, "one")
    plan_id = chat.report("plan", markdown=PHASES)["plan"]["id"]
    reviewer.post(f"plans/{plan_id}/revisions", {"revision": 1, "markdown": PHASES.partition("## Phase 5")[0]}).ok()
    assert "news" not in chat.report("news")
    revised = PHASES.replace("Fill it", "Fill it lazily")
    if is_native:
        chat.report("plan", markdown=revised)
    told = chat.report("news")["news"] if is_native else str(chat.call("plan_exit", markdown=revised).ok())
    assert "has replaced ana" in told and "Struck, so do not do it" in told
    assert "news" not in chat.report("news") and "wake" not in chat.report("wake")


def test_a_permissions_command_is_kept_only_while_it_is_of_use(agent, reviewer):
    chat = Conversation(agent, "one")
    for name in ("over", "open"):
        chat.report(
            "dialog", dialog={"id": name, "kind": "permission", "questions": [{"text": f"Bash: pelican {name}"}]}
        )
    chat.report("went_on", dialogs=["over"])
    Question.objects.exclude(closed_at=None).update(closed_at=timezone.now() - timedelta(hours=1))
    dialogs.delete_old_permissions()
    assert [question.text for question in Question.objects.all()] == ["Bash: pelican open"]
    assert "pelican" not in str(reviewer.get("events").ok())


def test_a_struck_folder_is_not_said_to_forbid_a_file_that_stays(agent, reviewer):
    plan_id = agent.submit(with_files("api/a.py", "api/"))
    reviewer.post(f"plans/{plan_id}/revisions", {"revision": 1, "plan": with_files("api/a.py")}).ok()
    assert "Do not change: api (but for what the plan still names)" in texts(agent.call("plan_status"))[0]
