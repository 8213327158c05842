"""A plan as programs see it."""

from collections.abc import Iterable
from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from tidepool.protocol import statuses
from workplans.events.actors import AgentActor
from workplans.evidence import checks
from workplans.models import Comment, Decision, Deviation, Plan, PlanStep, Question
from workplans.plans import mailbox, places, revisions, status, wording
from workplans.plans.mailbox import Mailbox
from workplans.support.text import timestamp

Detail = Literal["brief", "steps", "full"]


class Progress(TypedDict):
    done: int
    total: int


class DecisionObject(TypedDict):
    decision: str
    by: str
    at: str
    note: str
    revision: int
    user_said: NotRequired[str]
    approvers: NotRequired[list[str]]


class ReplyObject(TypedDict):
    by: str
    text: str
    at: str


class QuestionObject(TypedDict):
    id: int
    question: str
    options: list[str]
    answer: str | None
    answered_by: str | None


class CommentObject(TypedDict):
    id: int | None
    step_id: int | None
    where: str
    ask: bool
    edit: bool
    replies: list[ReplyObject]
    by: str
    text: str
    quote: str
    revision: int
    path: str | None
    line: int | None
    side: NotRequired[str]


class ModificationObject(TypedDict):
    id: int
    step_id: int | None
    status: str
    note: str


class StepObject(TypedDict):
    id: int
    description: str
    files: list[str]
    depends_on: list[int]
    verification: str
    status: str
    verification_result: str | None
    evidence: str | None


class CheckObject(TypedDict):
    command: str
    evidence: str


class PlanObject(TypedDict):
    id: str
    url: str
    status: str
    revision: int
    progress: Progress
    review: str | None
    checks: list[CheckObject]
    decision: DecisionObject | None
    comments: list[CommentObject]
    modifications: list[ModificationObject]
    questions: list[QuestionObject]
    steps: NotRequired[list[StepObject]]
    content: NotRequired[dict[str, Any]]


class PlanAnswer(TypedDict):
    mode: str
    goal: str | None
    scope: str | None
    next: str
    plan: PlanObject | None
    questions: list[QuestionObject]
    receipt: NotRequired[list[str]]
    scope_enforced: NotRequired[bool]
    previous_plan: NotRequired[PlanObject]
    in_force: NotRequired[bool]
    entered_via: NotRequired[str]


def hand_to_agent(actor: AgentActor, plan: Plan, *, detail: Detail = "brief", outcome: bool = False) -> PlanAnswer:
    return deliver(actor, Mailbox(plan), detail=detail, outcome=outcome)


def deliver(actor: AgentActor, mail: Mailbox, *, detail: Detail = "brief", outcome: bool = False) -> PlanAnswer:
    """An answer for the model, which delivers what people have said.

    Only a tool that asks for the `outcome` ends the hold of a plan that a person stopped, so that a stray retry of
    another tool can't.
    """
    receipt = mailbox.deliver(actor, mail.undelivered)
    if outcome and mail.plan:
        status.release(actor, mail.plan)
    described = answer(actor, mail, detail=detail)
    if receipt:
        described["receipt"] = receipt
    return described


def answer(actor: AgentActor, mail: Mailbox, *, detail: Detail = "brief") -> PlanAnswer:
    """The answer alone, without marking anything in it as delivered."""
    plan = mail.plan
    elsewhere = "" if plan and plan.in_force else wording.sent_back_elsewhere(actor.agent.pk)
    return {
        "mode": statuses.MODES[plan.status] if plan else "normal",
        "goal": plan.goal if plan else None,
        "scope": (plan.scope or None) if plan else None,
        "next": wording.next_for(actor.agent, mail) + elsewhere,
        "plan": _described(plan, mail, detail) if plan else None,
        "questions": [question_object(question) for question in mail.questions],
    }


def plan_object(
    plan: Plan, comments: Iterable[Comment], deviations: Iterable[Deviation], questions: Iterable[Question]
) -> PlanObject:
    return {
        "id": plan.key,
        "url": plan.url,
        "status": plan.status,
        "revision": plan.revision,
        "progress": {"done": plan.steps_done, "total": plan.steps_total},
        "review": plan.review or None,
        "checks": [{"command": check.command, "evidence": check.evidence} for check in checks.of(plan)],
        "decision": _decision_object(plan.decision) if plan.decision else None,
        "comments": [comment_object(comment) for comment in comments],
        "modifications": [
            {"id": change.pk, "step_id": change.step_number, "status": change.status, "note": change.note}
            for change in deviations
            if change.kind == Deviation.Kind.MODIFICATION
        ],
        "questions": [question_object(question) for question in questions],
    }


def comment_object(comment: Comment) -> CommentObject:
    replies = comment.replies.all() if comment.pk else ()
    described: CommentObject = {
        "id": comment.pk,
        "step_id": comment.step_number,
        "where": wording.place_of(comment),
        "ask": comment.kind == Comment.Kind.ASK,
        "edit": comment.kind == Comment.Kind.EDIT,
        "replies": [{"by": reply.by, "text": reply.text, "at": timestamp(reply.at)} for reply in replies],
        "by": comment.by,
        "text": comment.text,
        "quote": comment.quote,
        "revision": comment.revision,
        "path": comment.path or None,
        "line": comment.line,
    }
    if comment.side:
        described["side"] = comment.side
    return described


def question_object(question: Question) -> QuestionObject:
    return {
        "id": question.pk,
        "question": question.text,
        "options": question.options,
        "answer": question.answer if question.answered_by else None,
        "answered_by": question.answered_by or None,
    }


def step_object(step: PlanStep) -> StepObject:
    return {
        "id": step.number,
        "description": step.description,
        "files": step.files,
        "depends_on": step.depends_on,
        "verification": step.verification,
        "status": step.status,
        "verification_result": step.verification_result or None,
        "evidence": step.evidence or None,
    }


def _described(plan: Plan, mail: Mailbox, detail: Detail) -> PlanObject:
    # `decision` holds only the latest, so the notes of earlier ones go with the comments.
    notes = [Comment(by=each.by, text=each.note, revision=each.revision) for each in mail.decisions[:-1] if each.note]
    questions = [question for question in mail.questions if question.plan_id]
    described = plan_object(plan, [*mail.comments, *notes], mail.modifications, questions)
    steps_now = places.steps_now(plan, plan.revision, mail.comments)
    for comment in described["comments"]:
        comment["step_id"] = steps_now.get(comment["id"] or 0)
    if detail != "brief":
        described["steps"] = [step_object(step) for step in plan.steps.all()]
    if detail == "full" and (revision := revisions.current(plan)):
        described["content"] = {name: part for name, part in revision.content.items() if name != "steps"}
    return described


def _decision_object(decision: Decision) -> DecisionObject:
    described: DecisionObject = {
        "decision": decision.kind,
        "by": decision.by,
        "at": timestamp(decision.at),
        "note": decision.note,
        "revision": decision.revision,
    }
    if decision.user_said:
        described["user_said"] = decision.user_said
    if decision.approvers:
        described["approvers"] = decision.approvers
    return described
