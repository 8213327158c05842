"""Plans, agents and events, as the people's endpoints show them."""

from collections.abc import Sequence
from typing import Any

from django.db.models import F, Prefetch, prefetch_related_objects
from typing_extensions import TypedDict

from workplans.models import Agent, Deviation, Event, Plan, PlanRevision, Question, Session
from workplans.plans import answers, content
from workplans.protection import quorum
from workplans.support.text import timestamp
from workplans.todos.items import Todo


class DeviationObject(TypedDict):
    id: int
    kind: str
    step_id: int | None
    status: str
    description: str
    files: list[str]
    reason: str
    note: str
    decided_by: str | None
    approvers: list[str]


class NeedObject(TypedDict):
    """What one protected path asks of a waiting plan, or of its pending modification."""

    pattern: str
    modification: int | None
    paths: list[str]
    approvers: int
    named: list[str]
    given: list[str]
    missing: int
    candidates: list[str]


class SessionObject(TypedDict):
    id: str
    client: str
    checkout: str
    branch: str
    state: str
    continues: str | None


class PlanDetail(answers.PlanObject):
    agent: str
    project: str
    goal: str
    scope: str | None
    prompt: str | None
    summary: str
    approach: str
    alternatives_considered: list[Any]
    risks: list[Any]
    estimated_complexity: str | None
    markdown: str | None
    edited_by: str | None
    files: list[str]
    deviations: list[DeviationObject]
    protected: list[NeedObject]
    outcome: str
    enforced: bool
    guard: str
    sessions: list[SessionObject]
    created_at: str


class QuestionDetail(answers.QuestionObject):
    kind: str
    answerable: bool
    multiple: bool
    agent: str
    plan: str | None
    asked_at: str


class AgentObject(TypedDict):
    name: str
    project: str
    strict: bool
    relay: bool
    plan_after: int
    revoked: bool
    last_seen_at: str | None
    todos: list[Todo]


class EventObject(TypedDict):
    id: int
    at: str
    action: str
    actor: str
    actor_kind: str
    via: str
    agent: str | None
    plan: str | None
    revision: int | None
    data: dict[str, Any]
    hash: str


def plan_details(plans: Sequence[Plan]) -> list[PlanDetail]:
    current = Prefetch("revisions", PlanRevision.objects.filter(number=F("plan__revision")))
    prefetch_related_objects(
        plans, "comments__replies", "questions", "deviations", "steps", "command_runs", "sessions__continues", current
    )
    quorums = quorum.of_waiting(plans)
    return [_plan_detail(plan, quorums.get(plan.pk, [])) for plan in plans]


def _plan_detail(plan: Plan, quorums: list[quorum.Quorum]) -> PlanDetail:
    written = next((revision.content for revision in plan.revisions.all()), {})
    deviations = list(plan.deviations.all())
    asked = [each for each in plan.questions.all() if each.answered_by or not (each.closed_at or each.is_in_terminal)]
    return {
        **answers.plan_object(plan, plan.comments.all(), deviations, asked),
        "agent": plan.agent.name,
        "project": plan.project.name,
        "goal": plan.goal,
        "scope": plan.scope or None,
        "prompt": plan.prompt or None,
        "summary": written.get("summary", ""),
        "approach": written.get("approach", ""),
        "alternatives_considered": written.get("alternatives_considered", []),
        "risks": written.get("risks", []),
        "estimated_complexity": written.get("estimated_complexity"),
        "markdown": written.get("markdown"),
        "edited_by": next((revision.author or None for revision in plan.revisions.all()), None),
        "steps": [answers.step_object(step) for step in plan.steps.all()],
        "files": content.listed_files(written) if written else [],
        "deviations": [deviation_object(deviation) for deviation in deviations],
        "protected": [_need_object(need, each.modification) for each in quorums for need in each.needs],
        "outcome": plan.outcome,
        "enforced": plan.guard == "enforced",
        "guard": plan.guard,
        "sessions": [_session_object(session) for session in plan.sessions.all()],
        "created_at": timestamp(plan.created_at),
    }


def _need_object(need: quorum.Need, modification: Deviation | None) -> NeedObject:
    return {
        "pattern": need.rule.pattern,
        "modification": modification.pk if modification else None,
        "paths": need.paths,
        "approvers": need.rule.approvers,
        "named": need.rule.people,
        "given": need.given,
        "missing": need.missing,
        "candidates": need.candidates,
    }


def _session_object(session: Session) -> SessionObject:
    return {
        "id": session.key,
        "client": session.client,
        "checkout": session.root,
        "branch": session.branch,
        "state": session.state,
        "continues": session.continues.key if session.continues else None,
    }


def deviation_object(deviation: Deviation) -> DeviationObject:
    return {
        "id": deviation.pk,
        "kind": deviation.kind,
        "step_id": deviation.step_number,
        "status": deviation.status,
        "description": deviation.description,
        "files": deviation.files,
        "reason": deviation.reason,
        "note": deviation.note,
        "decided_by": deviation.decided_by or None,
        "approvers": deviation.approvers,
    }


def question_detail(question: Question) -> QuestionDetail:
    return {
        **answers.question_object(question),
        "kind": question.kind,
        "answerable": question.answerable,
        "multiple": question.multiple,
        "agent": question.agent.name,
        "plan": question.plan.key if question.plan else None,
        "asked_at": timestamp(question.asked_at),
    }


def agent_object(agent: Agent, todos: list[Todo]) -> AgentObject:
    return {
        "name": agent.name,
        "project": agent.project.name,
        "strict": agent.strict,
        "relay": agent.relay,
        "plan_after": agent.plan_after,
        "revoked": agent.revoked_at is not None,
        "last_seen_at": timestamp(agent.last_seen_at) if agent.last_seen_at else None,
        "todos": todos,
    }


def event_object(event: Event) -> EventObject:
    return {
        "id": event.pk,
        "at": timestamp(event.at),
        "action": event.action,
        "actor": event.actor,
        "actor_kind": event.actor_kind,
        "via": event.via,
        "agent": event.agent.name if event.agent else None,
        "plan": event.plan.key if event.plan else None,
        "revision": event.revision,
        "data": event.data,
        "hash": event.hash,
    }
