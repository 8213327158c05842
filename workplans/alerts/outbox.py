"""Putting alerts in the outbox, and keeping track of each one's attempts."""

from datetime import timedelta

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from workplans.alerts import messages
from workplans.models import Agent, Alert, Destination, Plan, Question
from workplans.protection import quorum
from workplans.support.database import writing

_BACK_OFF = 1.5
_LONGEST_PAUSE_SECONDS = 300
MOST_ATTEMPTS = 300  # about a day
_ENDINGS = (Alert.Kind.COMPLETED, Alert.Kind.REJECTED, Alert.Kind.CANCELLED)


def add(kind: Alert.Kind, plan: Plan) -> None:
    """Inside the transaction of the event, so that neither is kept without the other."""
    quiet_since = plan.active_at if kind == Alert.Kind.STALLED else None
    body = messages.body("Goal", plan.goal, plan.agent, plan.url, plan.place, _whose_yes(kind, plan))
    _queue(kind, plan.agent, body, plan=plan, quiet_since=quiet_since)


def _whose_yes(kind: Alert.Kind, plan: Plan) -> str:
    """A destination is shared by a project's people, so the alert says which of them it is for."""
    if kind not in (Alert.Kind.PLAN_WAITS, Alert.Kind.MODIFICATION_WAITS) or not plan.agent.has_protected_paths:
        return ""
    newest = quorum.of_waiting([plan]).get(plan.pk, [])[-1:]
    return "; and of ".join(dict.fromkeys(rule.demand for each in newest for rule in each.reached))


def add_question(question: Question) -> None:
    body = messages.body("Question", question.text, question.agent, question.url, question.session.place)
    _queue(Alert.Kind.QUESTION_WAITS, question.agent, body, plan=question.plan)


def _queue(kind: Alert.Kind, agent: Agent, body: str, **fields: object) -> None:
    # Locked, or one that is removed before this commits would fail the whole request.
    destinations = Destination.objects.filter(project=agent.project_id).select_for_update(no_key=True).order_by("pk")
    Alert.objects.bulk_create(
        Alert(destination_id=destination_id, kind=kind, title=messages.title(kind, agent), body=body, **fields)
        for destination_id in destinations.values_list("pk", flat=True)
    )


def add_stalls() -> None:
    """Once for each stall. A plan that shows a sign of life and goes quiet again has stalled anew."""
    for plan in [plan for plan in _unannounced() if plan.is_stalled]:
        with writing(plan.agent_id):
            current = _unannounced().filter(pk=plan.pk).first()  # another worker may have been first
            if current and current.is_stalled:
                add(Alert.Kind.STALLED, current)


def _unannounced() -> QuerySet[Plan]:
    return Plan.objects.open().filter(
        Exists(Destination.objects.filter(project=OuterRef("project"))),
        ~Exists(Alert.objects.filter(plan=OuterRef("pk"), quiet_since=OuterRef("active_at"))),
    )


def due() -> QuerySet[Alert]:
    return Alert.objects.filter(due_at__lte=timezone.now())


def oldest(destination_id: int) -> Alert | None:
    """Once any alert is due, the oldest goes first, even if its own pause has not ended."""
    return _unsent(destination_id).first() if due().filter(destination_id=destination_id).exists() else None


def first_of_a_due_plan(destination_id: int) -> Alert | None:
    """A plan's alerts never overtake each other."""
    longest_due = due().filter(destination_id=destination_id).order_by("due_at", "pk").first()
    return longest_due and _unsent_of_its_plan(longest_due).first()


def _unsent(destination_id: int) -> QuerySet[Alert]:
    unsent = Alert.objects.filter(destination_id=destination_id, due_at__isnull=False)
    return unsent.select_related("destination").order_by("pk")


def _unsent_of_its_plan(alert: Alert) -> QuerySet[Alert]:
    unsent = _unsent(alert.destination_id)
    return unsent.filter(plan=alert.plan_id) if alert.plan_id else unsent.filter(pk=alert.pk)


def note_attempt(alert: Alert, error: str | None) -> None:
    now, attempts = timezone.now(), alert.attempts + 1
    stored = Alert.objects.filter(pk=alert.pk)  # gone, if its destination was removed meanwhile
    with writing(None):
        note_last_attempt(alert.destination_id, error)
        if error is None:
            stored.update(status=Alert.Status.SENT, attempts=attempts, error="", due_at=None, sent_at=now)
            # The destination works again, so its other alerts need not wait.
            Alert.objects.filter(destination_id=alert.destination_id, due_at__gt=now).update(due_at=now)
        elif alert.due_at and alert.due_at > now:
            # It was tried early for a later alert's sake, which doesn't use up its attempts.
            _unsent_of_its_plan(alert).update(due_at=alert.due_at)
        elif attempts >= MOST_ATTEMPTS:
            stored.update(status=Alert.Status.FAILED, attempts=attempts, error=error, due_at=None)
        else:
            pause = timedelta(seconds=min(_BACK_OFF**attempts, _LONGEST_PAUSE_SECONDS))
            stored.update(status=Alert.Status.RETRYING, attempts=attempts, error=error)
            _unsent_of_its_plan(alert).update(due_at=now + pause)


def note_last_attempt(destination_id: int, error: str | None) -> None:
    Destination.objects.filter(pk=destination_id).update(last_attempt=error or "sent")


def hurry_all() -> None:
    """Cut every back-off short."""
    now = timezone.now()
    if (postponed := Alert.objects.filter(due_at__gt=now)).exists():
        with writing(None):
            postponed.update(due_at=now)


def retry(alerts: QuerySet[Alert]) -> tuple[int, int]:
    """Start afresh with those that are not sent. Returns how many, and how many would come after their plan's end."""
    sent_later = Alert.objects.filter(
        destination=OuterRef("destination"), plan=OuterRef("plan"), pk__gt=OuterRef("pk"), status=Alert.Status.SENT
    )
    outdated = Exists(sent_later.filter(kind__in=_ENDINGS))
    with writing(None):
        unsent = alerts.exclude(status=Alert.Status.SENT)
        left_out = unsent.filter(outdated).count()
        return unsent.filter(~outdated).update(status=Alert.Status.QUEUED, attempts=0, due_at=timezone.now()), left_out
