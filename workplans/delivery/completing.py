"""After approval: `plan_step_complete`, `plan_modify` and `plan_complete`."""

from typing import Any

from django.utils import timezone

from workplans.delivery import evidence
from workplans.events.actors import AgentActor
from workplans.events.log import record
from workplans.models import Deviation, Plan, PlanStep
from workplans.plans import answers, joining, search, status, wording
from workplans.plans.answers import PlanAnswer
from workplans.plans.arguments import CompleteArguments, ModifyArguments, StepCompleteArguments
from workplans.plans.content import remark_text
from workplans.support.errors import Invalid, WrongState
from workplans.support.text import mask_secrets, shortened


def complete_step(actor: AgentActor, arguments: StepCompleteArguments) -> PlanAnswer:
    result = mask_secrets(arguments.verification_result)
    with joining.working_on(actor, arguments) as plan:
        step = plan.steps.filter(number=arguments.step_id).first()
        if step is None or step.status != PlanStep.Status.COMPLETED:
            step = _executing_step(plan, step, "complete a step")
            _require_unblocked(plan, step)
            step.status, step.completed_at = PlanStep.Status.COMPLETED, timezone.now()
            step.verification_result, step.evidence = result, evidence.label(plan, step)
            step.save(update_fields=["status", "completed_at", "verification_result", "evidence"])
            plan.steps_done += 1
            plan.save(update_fields=["steps_done"])
            record(actor, "step.completed", plan, step_id=step.number, result=result, evidence=step.evidence)
        return answers.delivered(actor, plan)


def modify(actor: AgentActor, arguments: ModifyArguments) -> PlanAnswer:
    with joining.working_on(actor, arguments) as plan:
        modifications = plan.deviations.filter(kind=Deviation.Kind.MODIFICATION, step_number=arguments.step_id)
        latest = modifications.last()
        if latest is None or not _asks_the_same(latest, arguments):
            step = _executing_step(plan, plan.steps.filter(number=arguments.step_id).first(), "modify a step")
            if step.status != PlanStep.Status.PENDING:
                raise WrongState(
                    f"Step {step.number} is already {step.status}, so it can't be modified. Modify an open step, "
                    "or list the difference under `deviations` in plan_complete."
                )
            if latest and latest.status == Deviation.Status.PENDING:
                status.withdraw(actor, plan, latest)
            _request_modification(actor, plan, step, arguments)
        return answers.delivered(actor, plan)


def complete(actor: AgentActor, arguments: CompleteArguments) -> PlanAnswer:
    with joining.working_on(actor, arguments) as plan:
        if plan.status != Plan.Status.COMPLETED:
            if plan.status != Plan.Status.EXECUTING:
                raise wording.wrong_state(plan, "complete it")
            skipped = _skip_open_steps(plan)
            reported = [text for remark in arguments.deviations if (text := remark_text(remark)).strip()]
            Deviation.objects.bulk_create(
                Deviation(plan=plan, kind=Deviation.Kind.REPORTED, description=text) for text in reported
            )
            plan.outcome = arguments.summary
            status.move(actor, plan, Plan.Status.COMPLETED)
            search.index(plan)
            record(actor, "plan.completed", plan, summary=plan.outcome, skipped=skipped, deviations=reported)
        return answers.delivered(actor, plan, outcome=True)


def _executing_step(plan: Plan, step: PlanStep | None, attempt: str) -> PlanStep:
    if plan.status != Plan.Status.EXECUTING:
        raise wording.wrong_state(plan, attempt)
    if step is None:
        known = shortened(", ".join(map(str, plan.steps.values_list("number", flat=True)))) or "none"
        raise Invalid.at({"step_id": f"The plan has no such step. Its steps are: {known}."})
    return step


def _require_unblocked(plan: Plan, step: PlanStep) -> None:
    if step.depends_on:
        unfinished = plan.steps.filter(number__in=step.depends_on, status=PlanStep.Status.PENDING).first()
        if unfinished:
            raise WrongState(f"Step {step.number} depends on step {unfinished.number}. Complete that one first.")
    if plan.waiting_since and plan.deviations.filter(step_number=step.number, status=Deviation.Status.PENDING):
        raise WrongState(
            f"Step {step.number} has a modification that waits for a person. Work on other steps, "
            f"or call plan_status with `wait`. {plan.url}"
        )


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


def _skip_open_steps(plan: Plan) -> list[int]:
    open_steps = plan.steps.filter(status=PlanStep.Status.PENDING)
    skipped = list(open_steps.values_list("number", "description"))
    Deviation.objects.bulk_create(
        Deviation(plan=plan, kind=Deviation.Kind.SKIPPED_STEP, step_number=number, description=description)
        for number, description in skipped
    )
    open_steps.update(status=PlanStep.Status.SKIPPED)
    return [number for number, _ in skipped]
