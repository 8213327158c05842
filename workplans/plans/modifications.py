"""A person's decision on a step's modification."""

from django.utils import timezone

from workplans.accounts import access
from workplans.events.actors import Actor, PersonActor
from workplans.events.log import record
from workplans.models import Decision, Deviation, Plan
from workplans.plans import comments, decisions, revisions, search, status
from workplans.plans.arguments import ModificationDecisionArguments
from workplans.support.errors import NotFound, WrongState

OUTCOMES: dict[str, Deviation.Status] = {
    Decision.Kind.APPROVE: Deviation.Status.APPROVED,
    Decision.Kind.REJECT: Deviation.Status.REJECTED,
}


def decide(actor: PersonActor, deviation_id: int, arguments: ModificationDecisionArguments) -> Deviation:
    plan_key = access.plans_for(actor).filter(deviations=deviation_id).values_list("key", flat=True).first()
    if plan_key is None:
        raise NotFound(f"Your projects have no deviation {deviation_id}. Check the id.")
    with decisions.reviewing(actor, plan_key) as plan:
        modification = plan.deviations.get(pk=deviation_id)
        for draft in arguments.comments:
            comments.attach(actor, plan, draft)
        apply(actor, plan, modification, arguments.decision, note=arguments.note)
    return modification


def apply(actor: Actor, plan: Plan, modification: Deviation, kind: str, *, note: str = "", user_said: str = "") -> None:
    if modification.status != Deviation.Status.PENDING:
        raise WrongState(
            f"This deviation is {modification.status}, so there is nothing to decide. See the plan: {plan.url}"
        )
    now = timezone.now()
    modification.status = OUTCOMES[kind]
    modification.decided_by, modification.decided_at = actor.name, now
    modification.note, modification.user_said = note, user_said
    modification.save()
    detail = decisions.said(note, user_said)
    if kind == Decision.Kind.APPROVE:
        detail["content_hash"] = _change_step(plan, modification)
    else:
        search.index(plan)
    plan.active_at = now
    status.save_with_wait(plan)
    action = f"modification.{modification.status}"
    record(actor, action, plan, id=modification.pk, step_id=modification.step_number, **detail)


def _change_step(plan: Plan, modification: Deviation) -> str:
    """Returns the hash of the revision that this makes."""
    change = {name: getattr(modification, name) for name in ("description", "files", "verification")}
    plan.steps.filter(number=modification.step_number or 0).update(**change)
    content = plan.revisions.get(number=plan.revision).content
    steps = [{**step, **change} if step["id"] == modification.step_number else step for step in content["steps"]]
    return revisions.add(plan, {**content, "steps": steps}).digest
