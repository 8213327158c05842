"""Replaying comments, questions and answers, and when the agent was given them."""

from typing import Any

from tidepool.protocol import statuses
from workplans.audit.replay.ledger import MAY_BE_GONE, UNKNOWN, Ledger
from workplans.audit.replay.replaying import Fact, replays
from workplans.models import Approval, Comment, Decision, Deviation, Plan, Question, Reply


@replays("comment.added")
def _comment_added(ledger: Ledger, event: Fact) -> None:
    said = event.given("id", "quote", "text", "path", "line", "side")
    ledger.put(
        Comment,
        **said | event.detail.get("anchor", {"revision": UNKNOWN}),
        plan_id=event.plan_id,
        kind="ask" if event.detail.get("ask") else "comment",
        step_number=event.detail["step_id"],
        by=event.actor,
        at=event.at,
    )


@replays("comment.edited")
def _comment_edited(ledger: Ledger, event: Fact) -> None:
    ledger.update(Comment, {"plan_id": event.plan_id, "id": event.detail["id"]}, text=event.detail["text"])


@replays("comment.deleted")
def _comment_deleted(ledger: Ledger, event: Fact) -> None:
    ledger.delete(Comment, plan_id=event.plan_id, id=event.detail["id"])
    ledger.update(Approval, {"plan_id": event.plan_id, "comment_id": event.detail["id"]}, comment_id=None)


@replays("comment.replied")
def _comment_replied(ledger: Ledger, event: Fact) -> None:
    to = {"comment_id": event.detail["id"], "comment__plan_id": event.plan_id}
    ledger.append(Reply, **to, text=event.detail["text"], by=event.actor, at=event.at)


@replays("question.asked")
def _question_asked(ledger: Ledger, event: Fact) -> None:
    _add_question(ledger, event, text=event.detail["question"], **event.given("id", "options"))


@replays("terminal.asked")
def _terminal_asked(ledger: Ledger, event: Fact) -> None:
    for question in event.detail["questions"]:
        _add_question(ledger, event, kind=event.detail["kind"], **{"text": UNKNOWN, "options": UNKNOWN} | question)


def _add_question(ledger: Ledger, event: Fact, **fields: Any) -> None:
    about = {"agent_id": event.agent_id, "project_id": event.project_id, "plan_id": event.plan_id}
    session = {"session__agent_id": event.agent_id, "session__key": event.detail["session"]}
    ledger.put(Question, **about, **session, **fields, asked_at=event.at)


@replays("question.answered")
def _question_answered(ledger: Ledger, event: Fact) -> None:
    answered = {"answer": event.detail["answer"], "answered_by": event.actor, "closed_at": event.at}
    ledger.update(Question, {"id": event.detail["id"]}, **answered)


@replays("question.withdrawn", "terminal.went_on")
def _questions_closed(ledger: Ledger, event: Fact) -> None:
    for number in event.detail.get("ids") or [event.detail["id"]]:
        question = ledger.get(Question, id=number)
        ledger.change(question, closed_at=event.at, **{MAY_BE_GONE: question["kind"] == "permission"})


@replays("questions.updated")
def _questions_moved(ledger: Ledger, event: Fact) -> None:
    to = event.given("plan_id") or {"session__key": event.detail["session"]}
    for number in event.detail["ids"]:
        ledger.update(Question, {"id": number}, **to)


@replays("plan.collected")
def _collected(ledger: Ledger, event: Fact) -> None:
    if "ids" not in event.detail:
        _collected_in_0_1(ledger, event)
        return
    ids, of_plan = event.detail["ids"], {"plan_id": event.plan_id}
    for number in ids.get("decisions", ()):
        if decision := ledger.first(Decision, **of_plan, id=number):
            ledger.change(decision, collected_at=event.at)
        else:  # made under version 0.1, whose events don't give its id
            waiting = (each for each in ledger.rows(Decision, **of_plan, collected_at=None) if "id" not in each)
            ledger.change(min(waiting, key=lambda each: each["at"]), collected_at=event.at)
    for number in ids.get("comments", ()):
        ledger.update(Comment, {**of_plan, "id": number}, collected_at=event.at)
    for number in ids.get("modifications", ()):
        ledger.update(Deviation, {**of_plan, "kind": "modification", "id": number}, collected_at=event.at)
    for number in ids.get("answers", ()):
        ledger.update(Question, {"id": number}, collected_at=event.at)


def _collected_in_0_1(ledger: Ledger, event: Fact) -> None:
    """The agent was given everything at once, which also ended the hold of a plan that had been stopped."""
    waiting = {"plan_id": event.plan_id, "collected_at": None}
    ledger.update(Decision, waiting, collected_at=event.at)
    ledger.update(Comment, waiting, collected_at=event.at)
    for status in ("approved", "rejected"):
        ledger.update(Deviation, {**waiting, "kind": "modification", "status": status}, collected_at=event.at)
    if (plan := ledger.get(Plan, id=event.plan_id))["status"] not in statuses.OPEN:
        ledger.change(plan, in_force=False)
