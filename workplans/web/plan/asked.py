"""The agent's questions on a plan's page."""

from collections.abc import Collection
from dataclasses import dataclass

from django.db.models import Q

from workplans.models import Plan, Question


@dataclass(frozen=True)
class Asked:
    on_top: list[Question]
    answered: list[Question]


def of(plan: Plan, keep: Collection[int]) -> Asked:
    """A terminal's dialogs that were closed there are left out: there may be hundreds."""
    wanted = plan.questions.filter(Q(closed_at=None) | Q(pk__in=keep) | ~Q(answered_by=""))
    found = list(wanted.prefetch_related("agent", "project", "session"))  # most plans have none, and joins cost more
    return Asked(
        [each for each in found if each.closed_at is None or each.pk in keep],
        [each for each in found if each.answered_by],
    )
