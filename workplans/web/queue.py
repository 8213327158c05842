"""The open plans: those that wait for a person, and the rest."""

from dataclasses import dataclass

from django.db.models import Count, QuerySet

from workplans.events.actors import PersonActor
from workplans.models import Deviation, Plan, PlanFile

MOST_WAITING = 200
MOST_WORKING = 50


@dataclass(frozen=True)
class Entry:
    plan: Plan
    files: int
    modifications: int


@dataclass(frozen=True)
class Queue:
    waiting: list[Entry]
    waiting_count: int
    working: list[Plan]
    working_count: int


def of(actor: PersonActor) -> Queue:
    """Waiting plans, longest wait first. The others are listed oldest first; if too many, the least active are kept."""
    states = list(open_plans(actor).values_list("pk", "waiting_since", "active_at"))
    waits = sorted((since, pk) for pk, since, _ in states if since)
    works = sorted((active_at, pk) for pk, since, active_at in states if not since)
    waiting = [pk for _, pk in waits[:MOST_WAITING]]
    working = sorted(pk for _, pk in works[:MOST_WORKING])
    plans = Plan.objects.select_related("agent").in_bulk([*waiting, *working])
    files = _counts(PlanFile.objects.filter(plan__in=waiting).paths())
    modifications = _counts(Deviation.objects.pending().filter(plan__in=waiting))
    return Queue(
        [Entry(plans[pk], files.get(pk, 0), modifications.get(pk, 0)) for pk in waiting],
        len(waits),
        [plans[pk] for pk in working],
        len(works),
    )


def waiting_for(actor: PersonActor) -> QuerySet[Plan]:
    return Plan.objects.visible_to(actor.user).waiting()


def open_plans(actor: PersonActor) -> QuerySet[Plan]:
    return Plan.objects.visible_to(actor.user).open()


def _counts(rows: QuerySet[PlanFile] | QuerySet[Deviation]) -> dict[int, int]:
    return dict(rows.order_by().values_list("plan_id").annotate(Count("pk")))
