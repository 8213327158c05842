"""Noting that the agent has been told what people decided and said."""

from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from workplans.events.actors import AgentActor
from workplans.events.log import record
from workplans.models import Plan
from workplans.support import database


def has_news(plan: Plan) -> bool:
    return bool(
        database.rows(
            "SELECT 1 FROM workplans_decision WHERE plan_id = %s AND collected_at IS NULL"
            " UNION ALL SELECT 1 FROM workplans_comment WHERE plan_id = %s AND collected_at IS NULL"
            " UNION ALL SELECT 1 FROM workplans_deviation"
            " WHERE plan_id = %s AND decided_at IS NOT NULL AND collected_at IS NULL",
            [plan.pk] * 3,
        )
    )


def collect(actor: AgentActor, plan: Plan) -> None:
    """Inside a transaction. For a plan that a person stopped, this is what ends the gate's refusals."""
    if not has_news(plan):
        return
    now = timezone.now()
    news: dict[str, QuerySet[Any]] = {
        "decisions": plan.decisions.all(),
        "comments": plan.comments.all(),
        "modifications": plan.deviations.filter(decided_at__isnull=False),
    }
    counts = {name: rows.filter(collected_at=None).update(collected_at=now) for name, rows in news.items()}
    if not plan.is_open:
        plan.in_force = False
        plan.save(update_fields=["in_force"])
    record(actor, "plan.collected", plan, **counts)
