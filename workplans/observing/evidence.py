"""What stands behind a completed step."""

from workplans.models import Plan, PlanStep
from workplans.observing import verification


def label(plan: Plan, step: PlanStep) -> str:
    """By the last run, since the last file write, of each command in the step's verification."""
    checks = verification.commands_in(step.verification)
    if not checks:
        return PlanStep.Evidence.REPORTED
    runs = plan.command_runs.filter(outdated=False).order_by("pk").values_list("command", "succeeded")
    passed: dict[verification.Pipeline, bool | None] = {}
    for command, succeeded in runs:
        for check, result in verification.outcomes(step.verification, command, succeeded).items():
            # A run whose result is hidden does not wipe out a failure.
            passed[check] = False if result is None and passed.get(check) is False else result
    if False in passed.values():
        return PlanStep.Evidence.FAILED
    return PlanStep.Evidence.OBSERVED if all(map(passed.get, checks)) else PlanStep.Evidence.REPORTED
