"""What stands behind a completed step."""

from workplans.models import Plan, PlanStep


def label(plan: Plan, step: PlanStep) -> str:
    run = plan.command_runs.filter(command=step.verification).order_by("pk").last()
    if run is None:
        return PlanStep.Evidence.REPORTED
    return PlanStep.Evidence.OBSERVED if run.succeeded else PlanStep.Evidence.FAILED
