"""What `tidepool try` showed of a plan's checks before it was approved. It is never evidence for a step."""

from workplans.evidence import commands
from workplans.evidence.checks import Check
from workplans.evidence.commands import Command, Seen
from workplans.models import Plan


def mark(plan: Plan, checks: list[Check]) -> list[Check]:
    """Sets `before` on each, by the latest run that speaks for it."""
    runs = list(plan.tried_runs.order_by("pk")) if checks else []
    if not runs:
        return checks
    wanted = commands.Wanted(check.command for check in checks)
    needs = [set(commands.commands_in(check.command)) for check in checks]
    passed: set[Command] = set()
    for run in runs:
        found = wanted.in_line(run.command, run.folder, run.root, tried=True)
        shown = {seen.command for seen in found if isinstance(seen, Seen) and seen.is_shown}
        # Anything else in the line may have changed the files first, or be what failed.
        if not shown or len(shown) < commands.count_in(run.command):
            continue
        passed = passed | shown if run.succeeded else passed - shown
        for check, needed in zip(checks, needs, strict=True):
            if run.succeeded and needed & shown and needed <= passed:
                check.before = True
            elif not run.succeeded and shown <= needed:
                check.before = False
    return checks
