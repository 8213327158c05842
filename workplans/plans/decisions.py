"""A person's decision on a plan."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from workplans.accounts import access
from workplans.events.actors import Actor, PersonActor
from workplans.events.log import record
from workplans.models import Comment, Decision, Plan
from workplans.plans import comments, search, status, wording
from workplans.plans.arguments import CommentDraft, DecisionArguments
from workplans.support.database import writing
from workplans.support.errors import Invalid, StaleRevision, WrongState

RELAY = "relay"


class Transition(NamedTuple):
    sources: tuple[Plan.Status, ...]
    target: Plan.Status
    action: str


_AWAITING = (Plan.Status.AWAITING_APPROVAL,)
TRANSITIONS: dict[str, Transition] = {
    Decision.Kind.APPROVE: Transition(_AWAITING, Plan.Status.EXECUTING, "plan.approved"),
    Decision.Kind.REQUEST_CHANGES: Transition(_AWAITING, Plan.Status.PLANNING, "plan.changes_requested"),
    Decision.Kind.REJECT: Transition(_AWAITING, Plan.Status.REJECTED, "plan.rejected"),
    Decision.Kind.PAUSE: Transition((Plan.Status.EXECUTING,), Plan.Status.PAUSED, "plan.paused"),
    Decision.Kind.RESUME: Transition((Plan.Status.PAUSED,), Plan.Status.EXECUTING, "plan.resumed"),
    Decision.Kind.CANCEL: Transition(Plan.OPEN, Plan.Status.CANCELLED, "plan.cancelled"),
}


def decide(actor: PersonActor, plan_key: str, arguments: DecisionArguments) -> Plan:
    with reviewing(actor, plan_key) as plan:
        for draft in arguments.comments:
            comments.attach(actor, plan, draft)
        apply(actor, plan, arguments.decision, arguments.revision, note=arguments.note)
    return plan


def comment(actor: PersonActor, plan_key: str, draft: CommentDraft) -> Comment:
    with reviewing(actor, plan_key) as plan:
        return comments.attach(actor, plan, draft)


@contextmanager
def reviewing(actor: PersonActor, plan_key: str) -> Iterator[Plan]:
    """A reviewer's transaction, and the plan as it is once nobody else can change it."""
    plan = access.get_plan(actor, plan_key)
    access.require_reviewer(actor, plan.project_id)
    with writing(plan.agent_id):
        yield access.get_plan(actor, plan_key)


def apply(actor: Actor, plan: Plan, kind: str, revision: int | None, *, note: str = "", user_said: str = "") -> None:
    transition = TRANSITIONS[kind]
    if transition.sources == _AWAITING:
        if revision is None:
            raise Invalid.at({"revision": "Required: the revision that you read."})
        if plan.revision:
            require_current(plan, revision)
    if plan.status not in transition.sources:
        raise WrongState(
            f"The plan is {plan.status}, so that decision no longer applies. {wording.last_decision(plan)} "
            f"See where it stands: {plan.url}"
        )
    plan.decision = plan.decisions.create(
        kind=kind,
        revision=plan.revision,
        by=actor.name,
        via=RELAY if user_said else actor.via,
        note=note,
        user_said=user_said,
    )
    detail = said(note, user_said)
    if kind == Decision.Kind.APPROVE:
        plan.approved_at = plan.decision.at
        detail["content_hash"] = plan.revisions.values_list("digest", flat=True).get(number=plan.revision)
    status.move(actor, plan, transition.target)
    search.index(plan)
    record(actor, transition.action, plan, **detail)


def require_current(plan: Plan, revision: int) -> None:
    if revision != plan.revision:
        raise StaleRevision(
            f"That was for revision {revision}, but the plan is at revision {plan.revision}. "
            f"Read that one, then decide: {plan.url}"
        )


def said(note: str, user_said: str) -> dict[str, str]:
    """A decision's words, for its event."""
    return {"note": note, **({"route": "relayed by the agent", "user_said": user_said} if user_said else {})}
