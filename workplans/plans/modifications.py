"""Changing a step of an approved plan: the agent's `plan_modify`, and a person's decision on it."""

from typing import Any

from django.utils import timezone

from tidepool.protocol import statuses
from tidepool.protocol.secrets import mask_secrets
from workplans.accounts import access
from workplans.alerts import outbox
from workplans.events.actors import Actor, AgentActor, PersonActor
from workplans.events.log import record
from workplans.models import Alert, Decision, Deviation, Plan, PlanStep
from workplans.plans import (
    answers,
    approvals,
    comments,
    coverage,
    decisions,
    expiry,
    joining,
    revisions,
    status,
    wording,
)
from workplans.plans.answers import PlanAnswer
from workplans.plans.arguments import ModificationDecisionArguments, ModifyArguments
from workplans.support.errors import Invalid, NotFound, WrongState
from workplans.support.text import shortened

OUTCOMES: dict[str, Deviation.Status] = {
    Decision.Kind.APPROVE: Deviation.Status.APPROVED,
    Decision.Kind.REJECT: Deviation.Status.REJECTED,
}


def request(actor: AgentActor, arguments: ModifyArguments) -> PlanAnswer:
    with joining.working_on(actor, arguments) as plan:
        modifications = plan.deviations.modifications().filter(step_number=arguments.step_id)
        latest = modifications.last()
        if latest is None or not _asks_the_same(latest, arguments):
            step = executing_step(plan, plan.steps.filter(number=arguments.step_id).first(), "modify a step")
            # After a Send back, a finished step may need another file.
            if step.status != PlanStep.Status.PENDING and plan.review != Plan.Review.SENT_BACK:
                raise WrongState(
                    f"Step {step.number} is already {step.status}, so it can't be modified. Modify an open step, "
                    "or list the difference under `deviations` in plan_complete."
                )
            if latest and latest.status == Deviation.Status.PENDING:
                status.withdraw(actor, plan, latest)
            _request_modification(actor, plan, step, arguments)
        return answers.hand_to_agent(actor, plan)


def executing_step(plan: Plan, step: PlanStep | None, attempt: str) -> PlanStep:
    if plan.status != statuses.EXECUTING:
        raise wording.wrong_state(plan, attempt)
    if step is None:
        known = shortened(", ".join(map(str, plan.steps.values_list("number", flat=True)))) or "none"
        raise Invalid.at({"step_id": f"The plan has no such step. Its steps are: {known}."})
    return step


def _asks_the_same(modification: Deviation, arguments: ModifyArguments) -> bool:
    asked = _step_after(modification.before, arguments)
    same_step = all(getattr(modification, name) == value for name, value in asked.items())
    return same_step and modification.reason == arguments.reason


def _step_after(before: dict[str, Any], arguments: ModifyArguments) -> dict[str, Any]:
    files, verification = arguments.new_files, arguments.new_verification
    return {
        "description": arguments.new_description,
        "files": before["files"] if files is None else files,
        "verification": before["verification"] if verification is None else mask_secrets(verification),
    }


def _request_modification(actor: AgentActor, plan: Plan, step: PlanStep, arguments: ModifyArguments) -> None:
    before = {"description": step.description, "files": step.files, "verification": step.verification}
    after = _step_after(before, arguments)
    modification = plan.deviations.create(
        kind=Deviation.Kind.MODIFICATION,
        status=Deviation.Status.PENDING,
        step_number=step.number,
        reason=arguments.reason,
        before=before,
        **after,
    )
    status.save_with_wait(plan)
    record(
        actor,
        "modification.requested",
        plan,
        id=modification.pk,
        step_id=step.number,
        reason=arguments.reason,
        **after,
    )
    outbox.add(Alert.Kind.MODIFICATION_WAITS, plan)


def decide(actor: PersonActor, deviation_id: int, arguments: ModificationDecisionArguments) -> Deviation:
    plan_key = access.plans_for(actor).filter(deviations=deviation_id).values_list("key", flat=True).first()
    if plan_key is None:
        raise NotFound(f"Your projects have no deviation {deviation_id}. Check the id.")
    with access.reviewing(actor, plan_key) as plan:
        expiry.pause_if_due(plan)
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
    approvers = approvals.give(actor, plan, modification, note) if kind == Decision.Kind.APPROVE else []
    if approvers is None:
        return  # it waits for more people
    now = timezone.now()
    modification.status = OUTCOMES[kind]
    modification.decided_by, modification.approvers, modification.decided_at = actor.name, approvers, now
    modification.note, modification.user_said = note, user_said
    modification.save()
    detail = decisions.said(note, user_said, approvers)
    if kind == Decision.Kind.APPROVE:
        detail["content_hash"] = _change_step(plan, modification)
    plan.active_at = now
    status.save_with_wait(plan)
    action = f"modification.{modification.status}"
    record(actor, action, plan, id=modification.pk, step_id=modification.step_number, **detail)
    if kind == Decision.Kind.APPROVE:
        coverage.reconsider(actor, plan)


def _change_step(plan: Plan, modification: Deviation) -> str:
    """Returns the hash of the revision that this makes."""
    change = {name: getattr(modification, name) for name in ("description", "files", "verification")}
    plan.steps.filter(number=modification.step_number or 0).update(**change)
    content = plan.revisions.get(number=plan.revision).content
    steps = [{**step, **change} if step["id"] == modification.step_number else step for step in content["steps"]]
    return revisions.add(plan, {**content, "steps": steps}).digest
