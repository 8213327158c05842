"""A plan as programs see it, and noting that the agent has been told what people said about it."""

from collections.abc import Iterable
from typing import Any, Literal, NotRequired

from django.db.models import Q, QuerySet
from django.utils import timezone
from typing_extensions import TypedDict

from tidepool.protocol import statuses
from workplans.events.actors import AgentActor
from workplans.events.log import record
from workplans.evidence import checks
from workplans.models import Comment, Decision, Deviation, Plan, PlanStep
from workplans.plans import revisions, wording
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


class CommentObject(TypedDict):
    step_id: int | None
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
    steps: NotRequired[list[StepObject]]
    content: NotRequired[dict[str, Any]]


class PlanAnswer(TypedDict):
    mode: str
    goal: str | None
    scope: str | None
    next: str
    plan: PlanObject | None
    scope_enforced: NotRequired[bool]
    previous_plan: NotRequired[PlanObject]
    in_force: NotRequired[bool]
    entered_via: NotRequired[str]


def hand_to_agent(actor: AgentActor, plan: Plan, *, detail: Detail = "brief", outcome: bool = False) -> PlanAnswer:
    """Inside a transaction: build the answer, and mark what people said in it as collected.

    Collecting a reject or a cancel ends the hold. Only tools that ask for the `outcome` do that, so that a stray
    retry of another tool can't.
    """
    described = _described(plan, detail)
    if (outcome or plan.is_open) and has_news(plan):
        now = timezone.now()
        counts = {name: rows.update(collected_at=now) for name, rows in _uncollected(plan).items()}
        if not plan.is_open:
            plan.in_force = False
            plan.save(update_fields=["in_force"])
        record(actor, "plan.collected", plan, **counts)
    return _answer(plan, described)


def has_news(plan: Plan) -> bool:
    return any(rows.exists() for rows in _uncollected(plan).values())


def _uncollected(plan: Plan) -> dict[str, QuerySet[Any]]:
    return {
        "decisions": plan.decisions.filter(collected_at=None),
        "comments": plan.comments.filter(collected_at=None),
        "modifications": plan.deviations.decided().filter(collected_at=None),
    }


def answer(actor: AgentActor, plan: Plan | None, *, detail: Detail = "brief") -> PlanAnswer:
    if plan is None:
        return {
            "mode": "normal",
            "goal": None,
            "scope": None,
            "next": wording.without_plan(actor.agent) + wording.sent_back_elsewhere(actor.agent.pk),
            "plan": None,
        }
    return _answer(plan, _described(plan, detail))


def plan_object(plan: Plan, comments: Iterable[Comment], deviations: Iterable[Deviation]) -> PlanObject:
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
    }


def comment_object(comment: Comment) -> CommentObject:
    described: CommentObject = {
        "step_id": comment.step_number,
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


def _answer(plan: Plan, described: PlanObject) -> PlanAnswer:
    return {
        "mode": statuses.MODES[plan.status],
        "goal": plan.goal,
        "scope": plan.scope or None,
        "next": wording.next_action(plan) + ("" if plan.in_force else wording.sent_back_elsewhere(plan.agent_id)),
        "plan": described,
    }


def _described(plan: Plan, detail: Detail) -> PlanObject:
    comments = plan.comments.filter(_unanswered(plan) | Q(collected_at=None))
    modifications = plan.deviations.modifications() if plan.approved_at else ()
    described = plan_object(plan, comments, modifications)
    described["comments"] += _overtaken_notes(plan)
    if detail != "brief":
        described["steps"] = [step_object(step) for step in plan.steps.all()]
    if detail == "full" and (revision := revisions.current(plan)):
        described["content"] = {name: part for name, part in revision.content.items() if name != "steps"}
    return described


def _unanswered(plan: Plan) -> Q:
    """Leaves out the comments that the agent has answered with a new revision, or with another round of work."""
    of_this_revision = Q(revision__gte=plan.submitted_revision)
    if not plan.review:
        return of_this_revision
    rounds = plan.decisions.filter(kind=Decision.Kind.SEND_BACK).order_by("-pk").values_list("at", flat=True)
    answered = rounds[1:2] if plan.review == Plan.Review.SENT_BACK else rounds[:1]
    return of_this_revision & Q(at__gt=answered[0]) if answered else of_this_revision


def _overtaken_notes(plan: Plan) -> list[CommentObject]:
    """`decision` holds only the latest. The notes of earlier ones that the agent never heard go with the comments."""
    if plan.decision is None or plan.decision.collected_at:
        return []
    overtaken = plan.decisions.filter(collected_at=None).exclude(pk=plan.decision.pk).exclude(note="").order_by("pk")
    return [comment_object(Comment(by=each.by, text=each.note, revision=each.revision)) for each in overtaken]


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
    return described
