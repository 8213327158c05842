"""The plans in the inbox: those that wait for a person, those whose result is ready for review, and the rest."""

from dataclasses import dataclass

from django.db.models import Count, QuerySet, Sum

from workplans.events.actors import PersonActor
from workplans.models import Deviation, FileChange, Plan, PlanFile

MOST_WAITING = 200
MOST_WORKING = 50
MOST_READY = 50


@dataclass(frozen=True)
class Entry:
    plan: Plan
    files: int
    modifications: int


@dataclass(frozen=True)
class Result:
    """A completed plan whose changes nobody has reviewed."""

    plan: Plan
    files: int = 0
    added: int | None = None
    removed: int | None = None


@dataclass(frozen=True)
class Queue:
    waiting: list[Entry]
    waiting_count: int
    working: list[Plan]
    working_count: int
    ready: list[Result]
    ready_count: int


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
        *_ready(actor),
    )


def waiting_for(actor: PersonActor) -> QuerySet[Plan]:
    return Plan.objects.visible_to(actor.user).waiting()


def ready_for(actor: PersonActor) -> QuerySet[Plan]:
    return Plan.objects.visible_to(actor.user).ready_for_review()


def open_plans(actor: PersonActor) -> QuerySet[Plan]:
    return Plan.objects.visible_to(actor.user).open()


def _ready(actor: PersonActor) -> tuple[list[Result], int]:
    """The newest, since those that nobody means to review would otherwise crowd them out; and how many there are."""
    ready = ready_for(actor)
    plans = list(ready.select_related("agent").reverse()[:MOST_READY])
    changes = FileChange.objects.current().filter(plan__in=plans).values_list("plan_id")
    totals = changes.annotate(Count("path_key", distinct=True), Sum("lines_added"), Sum("lines_removed"))
    sizes = {pk: size for pk, *size in totals}
    count = ready.count() if len(plans) == MOST_READY else len(plans)
    return [Result(plan, *sizes.get(plan.pk, ())) for plan in plans], count


def _counts(rows: QuerySet[PlanFile] | QuerySet[Deviation]) -> dict[int, int]:
    return dict(rows.order_by().values_list("plan_id").annotate(Count("pk")))
