"""A person's decision on a plan."""

from typing import NamedTuple

from tidepool.protocol import statuses
from workplans.accounts import access
from workplans.alerts import outbox
from workplans.events.actors import Actor, PersonActor
from workplans.events.log import record
from workplans.models import Alert, Decision, Plan
from workplans.plans import approvals, comments, results, revisions, status, wording
from workplans.plans.arguments import DecisionArguments
from workplans.support.errors import Invalid, StaleRevision, WrongState

RELAY = "relay"


class Transition(NamedTuple):
    sources: tuple[str, ...]
    target: str
    action: str
    alert: Alert.Kind | None = None


_AWAITING = (statuses.AWAITING_APPROVAL,)
_COMPLETED = (statuses.COMPLETED,)
TRANSITIONS: dict[str, Transition] = {
    Decision.Kind.APPROVE: Transition(_AWAITING, statuses.EXECUTING, "plan.approved"),
    Decision.Kind.REQUEST_CHANGES: Transition(_AWAITING, statuses.PLANNING, "plan.changes_requested"),
    Decision.Kind.REJECT: Transition(_AWAITING, statuses.REJECTED, "plan.rejected", Alert.Kind.REJECTED),
    Decision.Kind.PAUSE: Transition((statuses.EXECUTING,), statuses.PAUSED, "plan.paused"),
    Decision.Kind.RESUME: Transition((statuses.PAUSED,), statuses.EXECUTING, "plan.resumed"),
    Decision.Kind.CANCEL: Transition(statuses.OPEN, statuses.CANCELLED, "plan.cancelled", Alert.Kind.CANCELLED),
    Decision.Kind.ACCEPT: Transition(_COMPLETED, statuses.COMPLETED, "plan.accepted"),
    Decision.Kind.SEND_BACK: Transition(_COMPLETED, statuses.EXECUTING, "plan.sent_back"),
}


def decide(actor: PersonActor, plan_key: str, arguments: DecisionArguments) -> Plan:
    with access.reviewing(actor, plan_key) as plan:
        for draft in arguments.comments:
            comments.attach(actor, plan, draft)
        apply(actor, plan, arguments.decision, arguments.revision, note=arguments.note, digest=arguments.digest)
    return plan


def apply(
    actor: Actor, plan: Plan, kind: str, revision: int | None, *, note: str = "", user_said: str = "", digest: str = ""
) -> None:
    transition = TRANSITIONS[kind]
    if transition.sources == _AWAITING:
        if revision is None:
            raise Invalid.at({"revision": "Required: the revision that you read."})
        if plan.revision:
            require_current(plan, revision)
    if is_of_result := transition.sources == _COMPLETED:
        results.require_reviewable(plan, digest)
    if kind == Decision.Kind.SEND_BACK:
        results.require_words(plan, note)
    if plan.status not in transition.sources:
        raise WrongState(
            f"The plan is {plan.status}, so that decision no longer applies. {wording.last_decision(plan)} "
            f"See where it stands: {plan.url}"
        )
    approvers = approvals.give(actor, plan, None, note) if kind == Decision.Kind.APPROVE else []
    if approvers is None:
        return  # it waits for more people
    plan.decision = plan.decisions.create(
        kind=kind,
        revision=plan.revision,
        by=actor.name,
        approvers=approvers,
        via=RELAY if user_said else actor.via,
        note=note,
        user_said=user_said,
        **({"digest": digest, "moment": plan.moment} if is_of_result else {}),
    )
    detail = {"id": plan.decision.pk, **said(note, user_said, approvers)}
    if kind == Decision.Kind.APPROVE:
        plan.approved_at = plan.decision.at
        detail["content_hash"] = revisions.current_digest(plan)
    elif kind == Decision.Kind.ACCEPT:
        plan.review, detail["digest"] = Plan.Review.ACCEPTED, digest
    elif kind == Decision.Kind.SEND_BACK:
        detail |= {"digest": digest, "reopened": results.reopen(actor, plan)}
    elif kind == Decision.Kind.CANCEL:
        detail["open_calls"] = len(plan.open_calls)
    status.move(actor, plan, transition.target)
    record(actor, transition.action, plan, **detail)
    if transition.alert:
        outbox.add(transition.alert, plan)


def require_current(plan: Plan, revision: int) -> None:
    if revision != plan.revision:
        raise StaleRevision(
            f"That was for revision {revision}, but the plan is at revision {plan.revision}. "
            f"Read that one, then decide: {plan.url}"
        )


def said(note: str, user_said: str, approvers: list[str]) -> dict[str, object]:
    """What was said with a decision, as its event holds it."""
    relayed = {"route": "relayed by the agent", "user_said": user_said} if user_said else {}
    return {"note": note, **relayed, **({"approvers": approvers} if approvers else {})}
