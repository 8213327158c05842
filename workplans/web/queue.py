"""The open plans: those that wait for a person, and the rest."""

from dataclasses import dataclass

from django.db.models import Count, QuerySet

from workplans.accounts import access
from workplans.events.actors import PersonActor
from workplans.models import Deviation, Plan, PlanFile
from workplans.web.plan.listed_files import DESCRIBED_TEST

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
    """Longest wait first. Of the rest, the quietest are sure of a place, and are listed oldest first."""
    states = list(open_plans(actor).values_list("pk", "waiting_since", "active_at"))
    waits = sorted((since, pk) for pk, since, _ in states if since)
    works = sorted((active_at, pk) for pk, since, active_at in states if not since)
    waiting = [pk for _, pk in waits[:MOST_WAITING]]
    working = sorted(pk for _, pk in works[:MOST_WORKING])
    plans = Plan.objects.select_related("agent").in_bulk([*waiting, *working])
    files = _counts(PlanFile.objects.filter(plan__in=waiting).exclude(DESCRIBED_TEST))
    modifications = _counts(Deviation.objects.filter(plan__in=waiting, status=Deviation.Status.PENDING))
    return Queue(
        [Entry(plans[pk], files.get(pk, 0), modifications.get(pk, 0)) for pk in waiting],
        len(waits),
        [plans[pk] for pk in working],
        len(works),
    )


def waiting_for(actor: PersonActor) -> QuerySet[Plan]:
    return open_plans(actor).filter(waiting_since__isnull=False).order_by("waiting_since", "pk")


def open_plans(actor: PersonActor) -> QuerySet[Plan]:
    return among_open(access.plans_for(actor))


def among_open(plans: QuerySet[Plan]) -> QuerySet[Plan]:
    # The subquery makes the database start from the few plans in force, not from all of a project's.
    return plans.filter(pk__in=Plan.objects.filter(in_force=True).values("pk"), ended_at=None)


def _counts(rows: QuerySet[PlanFile] | QuerySet[Deviation]) -> dict[int, int]:
    return dict(rows.order_by().values_list("plan_id").annotate(Count("pk")))
