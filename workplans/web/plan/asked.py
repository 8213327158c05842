"""The agent's questions on a plan's page."""

from collections.abc import Collection
from dataclasses import dataclass

from workplans.models import Plan, Question


@dataclass(frozen=True)
class Asked:
    on_top: list[Question]
    answered: list[Question]


def of(plan: Plan, keep: Collection[int]) -> Asked:
    """A terminal's dialogs that were closed there are left out: there may be hundreds."""
    found = list((plan.questions.open_or(keep) | plan.questions.exclude(answered_by="")).with_place())
    return Asked(
        [each for each in found if each.closed_at is None or each.pk in keep],
        [each for each in found if each.answered_by],
    )
