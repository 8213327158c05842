"""The filters of a search."""

from datetime import date, datetime, time, timedelta

from django.db import connection
from django.db.models import Q, QuerySet
from django.utils import timezone

from workplans.models import Agent, Plan
from workplans.plans.search import indexing, tables, words
from workplans.plans.search.files import TypedPath
from workplans.plans.search.tables import tag
from workplans.support.text import storable

_CLOCK_SLACK = timedelta(hours=1)
# In some time zones, a day outside these can't be expressed in UTC.
_FIRST_DAY, _LAST_DAY = date(2, 1, 1), date(9998, 12, 31)


def find(
    plans: QuerySet[Plan],
    *,
    text: str = "",
    file: str = "",
    agent: str = "",
    person: str = "",
    status: str = "",
    since: date | None = None,
    until: date | None = None,
    before: int | None = None,
) -> QuerySet[Plan]:
    """Newest first, whatever the letter case. Days are the current time zone's; `before` is the last `pk` of a page."""
    if status:
        plans = plans.filter(status=storable(status))
    if since or until:
        plans = _started_between(plans, since, until)
    if before is not None:
        plans = plans.filter(pk__lt=before)
    if (text + file + person).strip():
        indexing.catch_up()
    wanted = _in_text(text)
    if file.strip():
        wanted &= TypedPath(file).in_index()
    if person.strip():
        wanted &= Q(tags=tag("person", words.folded(person.strip())))
    if agent.strip():
        ids = list(Agent.objects.filter(name__iexact=storable(agent.strip())).values_list("pk", flat=True))
        plans = plans.filter(agent__in=ids)
        if wanted and connection.vendor == "sqlite":  # which would otherwise read every agent's matches
            # The filter above is exact, so the start of a tag will do. Each further letter is one more list to read.
            wanted &= Q(*(("tags", tag("agent", each)[:4]) for each in ids), _connector=Q.OR)
    return tables.matching(plans, wanted) if wanted else plans.order_by("-pk")


def _in_text(text: str) -> Q:
    wanted = Q(*(("words", words.findable(term)) for term in words.terms(text)))
    is_path = len(text.split()) == 1 and ("/" in text or "\\" in text)
    return wanted | TypedPath(text).in_index() if is_path else wanted


def _started_between(plans: QuerySet[Plan], since: date | None, until: date | None) -> QuerySet[Plan]:
    """Ids grow with time, give or take the servers' clocks, so bounds on them spare a walk through every plan."""
    ids = Plan.objects.values_list("pk", flat=True)
    if since:
        start = _midnight(since)
        earlier = ids.filter(created_at__lt=start - _CLOCK_SLACK).order_by("-created_at").first()
        plans = plans.filter(created_at__gte=start, pk__gt=earlier or 0)
    if until:
        end = _midnight(until, days_later=1)
        later = ids.filter(created_at__gt=end + _CLOCK_SLACK).order_by("created_at").first()
        plans = plans.filter(created_at__lt=end, pk__lt=later or 2**62)
    return plans


def _midnight(day: date, days_later: int = 0) -> datetime:
    day = min(max(day, _FIRST_DAY), _LAST_DAY) + timedelta(days_later)
    return timezone.make_aware(datetime.combine(day, time.min))
