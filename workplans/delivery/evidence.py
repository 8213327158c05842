"""What stands behind a completed step."""

from workplans.delivery import checks
from workplans.models import Plan, PlanStep


def label(plan: Plan, step: PlanStep) -> str:
    """By the last run, since the last file write, of each command in the step's verification."""
    wanted = checks.commands_in(step.verification)
    if not wanted:
        return PlanStep.Evidence.REPORTED
    runs = plan.command_runs.filter(files_state=plan.files_state).order_by("pk").values_list("command", "succeeded")
    passed: dict[checks.Pipeline, bool | None] = {}
    for command, succeeded in runs:
        for check, result in checks.outcomes(step.verification, command, succeeded).items():
            # A run whose result is hidden does not wipe out a failure.
            passed[check] = False if result is None and passed.get(check) is False else result
    if False in passed.values():
        return PlanStep.Evidence.FAILED
    return PlanStep.Evidence.OBSERVED if all(map(passed.get, wanted)) else PlanStep.Evidence.REPORTED
