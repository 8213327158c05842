"""What a hook must know of the plans whose snapshots it keeps in a checkout."""

from workplans.api.hook_reports.reports import Report
from workplans.models import Agent
from workplans.plans import coverage


def finished(agent: Agent, report: Report) -> list[str]:
    """Those that have ended, and that can't be sent back."""
    plans = agent.plans.filter(key__in=report.snapshots)
    return [plan.key for plan in plans if not plan.takes_changes]


def running(agent: Agent, report: Report) -> dict[str, list[str]]:
    """Those that are still open, each with the report's paths that it names."""
    named = {plan.key: coverage.named(plan) for plan in agent.plans.open().filter(key__in=report.snapshots)}
    return {key: list(filter(patterns.covers, report.paths)) if patterns else [] for key, patterns in named.items()}
