"""The agent says that work is done: `plan_step_complete` and `plan_complete`."""

from django.utils import timezone

from tidepool.protocol import statuses
from tidepool.protocol.secrets import mask_secrets
from workplans.alerts import outbox
from workplans.events.actors import AgentActor
from workplans.events.log import record
from workplans.evidence import checks
from workplans.models import Alert, Deviation, Plan, PlanStep
from workplans.plans import answers, coverage, joining, results, status, wording
from workplans.plans.answers import PlanAnswer
from workplans.plans.arguments import CompleteArguments, PlanArguments, StepCompleteArguments
from workplans.plans.content import remark_text
from workplans.plans.modifications import executing_step
from workplans.support.errors import WrongState


def is_settled(actor: AgentActor, arguments: PlanArguments) -> bool:
    """Whether the hook has reported on every call, so that a completion need not wait for it."""
    plan = joining.look_up(actor, arguments)
    return not (plan and plan.status == statuses.EXECUTING and plan.open_calls)


def complete_step(actor: AgentActor, arguments: StepCompleteArguments) -> PlanAnswer:
    result = mask_secrets(arguments.verification_result)
    with joining.working_on(actor, arguments) as plan:
        step = plan.steps.filter(number=arguments.step_id).first()
        if step is None or step.status != PlanStep.Status.COMPLETED:
            step = executing_step(plan, step, "complete a step")
            _require_unblocked(plan, step)
            step.status, step.completed_at = PlanStep.Status.COMPLETED, timezone.now()
            step.verification_result, step.evidence = result, checks.label(plan, step)
            step.moment, step.settled = plan.moment, not plan.open_calls
            if not step.settled and step.evidence == PlanStep.Evidence.OBSERVED:  # the files may have changed since
                step.evidence = PlanStep.Evidence.REPORTED
            step.save(update_fields=["status", "completed_at", "verification_result", "evidence", "moment", "settled"])
            plan.steps_done, plan.moment = plan.steps_done + 1, plan.moment + 1
            plan.save(update_fields=["steps_done", "moment"])
            detail = {"step_id": step.number, "result": result, "evidence": step.evidence, "settled": step.settled}
            record(actor, "step.completed", plan, **detail, moment=step.moment)
        return answers.hand_to_agent(actor, plan)


def complete(actor: AgentActor, arguments: CompleteArguments) -> PlanAnswer:
    with joining.working_on(actor, arguments) as plan:
        if plan.status not in (statuses.EXECUTING, statuses.COMPLETED):
            raise wording.wrong_state(plan, "complete it")
        digest = plan.file_changes.current().digest()
        # A retry of the call that came before a Send back is no answer to it, and only collects it.
        sent_back = results.unheard_send_back(plan)
        if plan.status == statuses.EXECUTING and not (sent_back and sent_back.digest == digest):
            _complete(actor, plan, arguments, digest)
        return answers.hand_to_agent(actor, plan, outcome=True)


def _complete(actor: AgentActor, plan: Plan, arguments: CompleteArguments, digest: str) -> None:
    skipped = _skip_open_steps(plan)
    reported = [text for remark in arguments.deviations if (text := remark_text(remark)).strip()]
    earlier = set(plan.deviations.filter(kind=Deviation.Kind.REPORTED).values_list("description", flat=True))
    Deviation.objects.bulk_create(
        Deviation(plan=plan, kind=Deviation.Kind.REPORTED, description=text) for text in reported if text not in earlier
    )
    if plan.checkout_watched:
        coverage.withdraw_asked(actor, plan)
    ended_moment = plan.moment
    plan.outcome, plan.moment = arguments.summary, plan.moment + 1
    if plan.review or plan.file_changes.current().exists():
        plan.review = Plan.Review.PENDING
    status.move(actor, plan, statuses.COMPLETED)
    detail = {"digest": digest, "review": plan.review, "open_calls": len(plan.open_calls), "moment": ended_moment}
    record(actor, "plan.completed", plan, summary=plan.outcome, skipped=skipped, deviations=reported, **detail)
    outbox.add(Alert.Kind.COMPLETED, plan)


def _require_unblocked(plan: Plan, step: PlanStep) -> None:
    if step.depends_on:
        unfinished = plan.steps.filter(number__in=step.depends_on, status=PlanStep.Status.PENDING).first()
        if unfinished:
            raise WrongState(f"Step {step.number} depends on step {unfinished.number}. Complete that one first.")
    if plan.waiting_since and plan.deviations.pending().filter(step_number=step.number):
        raise WrongState(
            f"Step {step.number} has a modification that waits for a person. Work on other steps, "
            f"or call plan_status with `wait`. {plan.url}"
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
