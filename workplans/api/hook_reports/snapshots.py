"""What a hook must know of the plans whose snapshots it keeps in a checkout."""

from django.utils import timezone

from workplans.api.hook_reports.reports import Report
from workplans.models import Agent, Plan, Session
from workplans.plans import coverage
from workplans.sessions.tracking import GONE_AFTER


def finished(agent: Agent, report: Report) -> list[str]:
    """Those that have ended, and that can't be sent back."""
    plans = agent.plans.filter(key__in=report.snapshots)
    return [plan.key for plan in plans if not plan.takes_changes]


def running(agent: Agent, report: Report) -> dict[str, list[str]]:
    """Those whose diffs still follow the files, each with the report's paths that it names."""
    plans = agent.plans.filter(key__in=report.snapshots)
    named = {plan.key: coverage.named(plan) for plan in plans if plan.is_open or _is_followed_in_review(plan)}
    return {key: list(filter(patterns.covers, report.paths)) if patterns else [] for key, patterns in named.items()}


def _is_followed_in_review(plan: Plan) -> bool:
    """Only a conversation that is still on the plan would report a change to it."""
    still_there = plan.sessions.filter(state=Session.State.OPEN, seen_at__gt=timezone.now() - GONE_AFTER)
    return plan.takes_changes and still_there.exists()
