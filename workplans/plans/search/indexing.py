"""Keeping the index current. An event only marks its plan, so no agent or reviewer waits for the index."""

from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import QuerySet

from workplans.models import Plan, Question
from workplans.plans import trails
from workplans.plans.search import files, tables
from workplans.plans.search.tables import tag
from workplans.plans.search.words import as_read, folded, with_short_words
from workplans.support import database
from workplans.support.paths import is_glob

# Writers wait while these are indexed.
_PLANS_AT_ONCE = 20
_WITH_TEXT = ("decisions", "deviations", "comments__replies", "questions", "steps")


def catch_up() -> None:
    """Index the plans that have changed. Each search starts with this, and the server does it hourly."""
    stale = Plan.objects.filter(search_is_stale=True)
    by_agent: dict[int, list[int]] = {}
    for plan_id, agent_id in stale.values_list("pk", "agent"):
        by_agent.setdefault(agent_id, []).append(plan_id)
    for agent_id, ids in by_agent.items():
        for start in range(0, len(ids), _PLANS_AT_ONCE):
            with database.writing(agent_id):
                _index(stale.filter(agent=agent_id, pk__in=ids[start : start + _PLANS_AT_ONCE]))


def index(plan: Plan) -> None:
    """Inside a transaction: replace all that the index holds of a plan with what is stored now."""
    tables.forget_globs(plan.pk)
    _index(Plan.objects.filter(pk=plan.pk))


def rebuild() -> None:
    tables.clear()
    for ids in database.batches(Plan.objects.values_list("pk", flat=True)):
        _index(Plan.objects.filter(pk__in=ids))


def start_over() -> None:
    """Rebuild it while the server works. A search meanwhile helps to catch up, and so misses nothing."""
    with database.writing(None):
        tables.clear()
        Plan.objects.update(search_is_stale=True)
    catch_up()


def wrongly_indexed() -> Iterator[Plan]:
    """Inside a snapshot. A marked plan is passed over, since any search indexes it first."""
    current, last = Plan.objects.filter(search_is_stale=False).order_by("pk").prefetch_related(*_WITH_TEXT), 0
    while found := trails.of(current.filter(pk__gt=last)[:_PLANS_AT_ONCE]):
        yield from (trail.plan for trail in found if not tables.holds(trail.plan.pk, _entry(trail)))
        last = found[-1].plan.pk


def _index(plans: QuerySet[Plan]) -> None:
    found = trails.of(plans.prefetch_related(*_WITH_TEXT))
    for trail in found:
        tables.store(trail.plan.pk, _entry(trail))
    Plan.objects.filter(pk__in=[trail.plan.pk for trail in found]).update(search_is_stale=False)


def _entry(trail: trails.Trail) -> tables.Entry:
    paths, tags = files.as_indexed(trail)
    tags += [tag("agent", trail.plan.agent_id), *(tag("person", folded(name)) for name in trail.people)]
    # One to a line, so that a phrase can't run from one text into the next.
    words = " \n ".join(dict.fromkeys(map(as_read, _texts(trail))))
    return tables.Entry(with_short_words(words), paths, tags, list(filter(is_glob, trail.named)))


def _texts(trail: trails.Trail) -> Iterator[str]:
    """Nothing that expires: no prompt, no line of code, and no command that a terminal asked about."""
    plan = trail.plan
    yield from (plan.key, plan.goal, plan.scope, plan.outcome, *trail.paths)
    yield from _strings(trail.contents.get(plan.revision))
    yield from (step.verification_result for step in plan.steps.all())
    for decision in plan.decisions.all():
        yield from (decision.note, decision.user_said)
    for deviation in plan.deviations.all():
        if deviation.kind in (deviation.Kind.MODIFICATION, deviation.Kind.REPORTED):
            yield from (deviation.description, deviation.reason, deviation.note, deviation.user_said)
    for comment in plan.comments.all():
        yield from (comment.text, *(reply.text for reply in comment.replies.all()))
    for question in plan.questions.all():
        if question.kind in (Question.Kind.ASKED, Question.Kind.QUESTION):
            yield from (question.text, question.answer)


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        parts: Iterable[Any] = value.values() if isinstance(value, dict) else value
        for part in parts:
            yield from _strings(part)
