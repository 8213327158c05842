"""The inbox: the plans and questions that wait for a person, the results that are ready for review, and the rest."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count, Exists, OuterRef, QuerySet, Sum

from tidepool.protocol import statuses
from workplans.events.actors import PersonActor
from workplans.models import Deviation, FileChange, Membership, Plan, PlanFile, ProtectedPath, Question, Session
from workplans.models.accounts import project_ids
from workplans.models.plans import PlanQuerySet
from workplans.models.questions import QuestionQuerySet
from workplans.protection import quorum
from workplans.protection.quorum import Quorum

MOST_WAITING = 200
MOST_WORKING = 50
MOST_READY = 50
_READY_AT_A_GLANCE = 3


@dataclass
class Entry:
    """A plan or a question."""

    since: datetime
    plan: Plan | None = None
    question: Question | None = None
    files: int = 0
    modifications: int = 0
    is_next: bool = False
    quorums: Sequence[Quorum] = ()

    @property
    def awaited(self) -> str:
        """Whose yes its protected paths still need."""
        needs = [need for each in self.quorums for need in each.needs if need.missing]
        if any(need.is_impossible for need in needs):
            return "Too few people can approve it"
        return f"Needs {', and '.join(dict.fromkeys(need.awaited for need in needs))}" if needs else ""


@dataclass(frozen=True)
class Waiting:
    entries: list[Entry]
    count: int
    has_more_plans: bool = False
    more_questions: int = 0


@dataclass(frozen=True)
class Result:
    """A completed plan whose changes nobody has reviewed."""

    plan: Plan
    files: int = 0
    added: int | None = None
    removed: int | None = None


@dataclass(frozen=True)
class Queue:
    mine: Waiting
    others: Waiting  # in projects that the person may only view, or where too few people can approve
    working: list[Plan]
    working_count: int
    ready: list[Result]
    ready_count: int

    @property
    def newest_ready(self) -> list[Result]:
        return self.ready[:_READY_AT_A_GLANCE]

    @property
    def older_ready(self) -> list[Result]:
        """These are folded away. Results pile up, and would push what is running off the screen."""
        return self.ready[_READY_AT_A_GLANCE:]


def of(actor: PersonActor, keep: Collection[int] = ()) -> Queue:
    """What waits is listed longest wait first, and other plans oldest first; if too many, the least active are kept."""
    user = actor.user
    visible = Plan.objects.visible_to(user)
    states = list(visible.open().values_list("pk", "project_id", "waiting_since", "active_at"))
    questions = list(
        Question.objects.visible_to(user).open_or(keep).values_list("pk", "project_id", "plan_id", "closed_at")
    )
    viewed = set(project_ids(user, Membership.Role.VIEWER) or ())
    protected = _protected(visible)
    beyond = {plan.pk: plan for plan in _beyond(actor, protected) if plan.project_id not in viewed}
    # Someone has to learn of a plan that can't get its yeses.
    stuck = {pk for pk, plan in beyond.items() if any(each.is_impossible for each in protected[plan])}
    watched = stuck | {pk for pk, project, _, _ in states if project in viewed}
    listed = [(since, pk) for pk, _, since, _ in states if since and (pk in stuck or pk not in beyond)]

    def waiting(*, mine: bool) -> Waiting:
        waits = sorted((since, pk) for since, pk in listed if (pk not in watched) == mine)
        asked = [(pk, closed_at) for pk, project, _, closed_at in questions if (project not in viewed) == mine]
        # Building a query costs more than running it, even one that is sure to find nothing.
        entries = _plan_entries([pk for _, pk in waits[:MOST_WAITING]], protected) if waits else []
        entries += _question_entries([pk for pk, _ in asked[:MOST_WAITING]]) if asked else []
        entries.sort(key=lambda entry: entry.since)
        first = next((entry for entry in entries if not (entry.question and entry.question.closed_at)), None)
        if first and mine:
            first.is_next = True
        count = len(waits) + sum(closed_at is None for _, closed_at in asked)
        return Waiting(entries, count, len(waits) > MOST_WAITING, max(0, len(asked) - MOST_WAITING))

    # A plan whose agent has asked something is in that question's row.
    asking = {plan for _, _, plan, _ in questions}
    running = {pk for pk, plan in beyond.items() if plan.status == statuses.EXECUTING} - stuck
    works = sorted((at, pk) for pk, _, since, at in states if (not since or pk in running) and pk not in asking)
    working = _with_place(Plan.objects.filter(pk__in=[pk for _, pk in works[:MOST_WORKING]])).order_by("pk")
    attending = Session.objects.filter(plan=OuterRef("pk"), state=Session.State.OPEN)
    working = working.annotate(is_unattended=~Exists(attending))
    return Queue(waiting(mine=True), waiting(mine=False), list(working), len(works), *_ready(visible))


def count(actor: PersonActor) -> int:
    return waiting_for(actor).count() + questions_for(actor).count()


def waiting_for(actor: PersonActor) -> QuerySet[Plan]:
    plans = Plan.objects.reviewable_by(actor.user)
    return plans.waiting().exclude(pk__in=[plan.pk for plan in _beyond(actor, _protected(plans))])


def questions_for(actor: PersonActor) -> QuestionQuerySet:
    return Question.objects.reviewable_by(actor.user).open()


def ready_for(actor: PersonActor) -> PlanQuerySet:
    return Plan.objects.visible_to(actor.user).ready_for_review()


def open_plans(actor: PersonActor) -> QuerySet[Plan]:
    return Plan.objects.visible_to(actor.user).open()


def _protected(plans: PlanQuerySet) -> dict[Plan, list[Quorum]]:
    """Those that wait for a yes in a project with protected paths. Any reviewer can resume a paused one."""
    if not ProtectedPath.objects.exists():  # far cheaper to build than the query below
        return {}
    has_rules = Exists(ProtectedPath.objects.filter(project=OuterRef("project")))
    found = list(plans.waiting().filter(has_rules).exclude(status=statuses.PAUSED))
    quorums = quorum.of_waiting(found)
    return {plan: quorums[plan.pk] for plan in found if plan.pk in quorums}


def _beyond(actor: PersonActor, protected: dict[Plan, list[Quorum]]) -> list[Plan]:
    """Those to which this person can give no yes that still counts."""
    return [plan for plan, quorums in protected.items() if not any(each.wants(actor.name) for each in quorums)]


def _with_place(plans: QuerySet[Plan]) -> QuerySet[Plan]:
    return plans.select_related("agent", "project")


def _plan_entries(ids: list[int], protected: dict[Plan, list[Quorum]]) -> list[Entry]:
    files = _counts(PlanFile.objects.filter(plan__in=ids).paths())
    modifications = _counts(Deviation.objects.pending().filter(plan__in=ids))
    return [
        Entry(
            plan.waiting_since,
            plan,
            files=files.get(plan.pk, 0),
            modifications=modifications.get(plan.pk, 0),
            quorums=protected.get(plan, ()),
        )
        for plan in _with_place(Plan.objects.filter(pk__in=ids)).select_related("decision").order_by("pk")
        if plan.waiting_since
    ]


def _question_entries(ids: list[int]) -> list[Entry]:
    return [Entry(each.asked_at, question=each) for each in Question.objects.filter(pk__in=ids).with_place()]


def _ready(visible: PlanQuerySet) -> tuple[list[Result], int]:
    """The newest, since those that nobody means to review would otherwise crowd them out; and how many there are."""
    ready = visible.ready_for_review()
    plans = list(_with_place(ready).reverse()[:MOST_READY])
    if not plans:
        return [], 0
    changes = FileChange.objects.current().filter(plan__in=plans).values_list("plan_id")
    totals = changes.annotate(Count("pk"), Count("path_key", distinct=True), Sum("lines_added"), Sum("lines_removed"))
    sizes = {pk: (files, *(lines if rows == files else _newest_lines(pk))) for pk, rows, files, *lines in totals}
    count = ready.count() if len(plans) == MOST_READY else len(plans)
    return [Result(plan, *sizes.get(plan.pk, ())) for plan in plans], count


def _newest_lines(plan_id: int) -> tuple[int | None, int | None]:
    """Added and removed. Where a file changed in several checkouts, only the version that the diff shows counts."""
    newest = FileChange.objects.current().filter(plan=plan_id).latest_of_each().values()
    counted = [(row.lines_added, row.lines_removed or 0) for row in newest if row.lines_added is not None]
    if not counted:
        return None, None
    return sum(added for added, _ in counted), sum(removed for _, removed in counted)


def _counts(rows: QuerySet[PlanFile] | QuerySet[Deviation]) -> dict[int, int]:
    return dict(rows.order_by().values_list("plan_id").annotate(Count("pk")))
