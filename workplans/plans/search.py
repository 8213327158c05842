"""Finding plans. The text index is an FTS5 table on SQLite and a pg_trgm one on PostgreSQL."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, time, timedelta
from functools import partial
from typing import Any

from django.db import connection
from django.db.models import QuerySet

from workplans.models import Plan
from workplans.plans.content import Content, named_files
from workplans.support import database
from workplans.support.paths import normalised
from workplans.support.text import storable

TABLE = "workplans_search"
_MOST_TERMS = 12
_TRIGRAM = 3
_SHORT_WORD = re.compile(r"(?<![^\W_])[^\W_]{1,2}(?![^\W_])")
# In Chinese, Japanese and Korean, any one or two characters of a run may be a word.
_UNSPACED_SCRIPT = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3]+")
_CLOCK_SLACK = timedelta(hours=1)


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
    """Newest first. Each word of `text`, and `file`, may match in part; `before` is the last `pk` of a page."""
    if agent:
        plans = plans.filter(agent__name=storable(agent))
    if status:
        plans = plans.filter(status=storable(status))
    if since or until:
        plans = _started_between(plans, since, until)
    if before is not None:
        plans = plans.filter(pk__lt=before)
    terms = [("words", word) for word in _folded(text).split()[:_MOST_TERMS]]
    if file.strip():
        terms.append(("files", _folded(normalised(file.strip()))))
    if person.strip():
        terms.append(("people", f" {_folded(person.strip())} "))
    if not terms:
        return plans.order_by("-pk")
    _catch_up()
    return _matching(plans, terms)


def _catch_up() -> None:
    """Files change far more often than people search, so a search indexes them, and not the hook's report."""
    for plan in Plan.objects.filter(search_is_stale=True):
        database.note(plan.agent_id, partial(_index_again, plan))


def _index_again(plan: Plan) -> None:
    plan.refresh_from_db()
    index(plan)


def index(plan: Plan, content: Content | None = None) -> None:
    """Index a plan afresh: its text, the files that it named or touched, and the people who decided on it."""
    if content is None and plan.revision:
        content = plan.revisions.get(number=plan.revision).content
    files = [*named_files(content)] if content else []
    people = set(plan.decisions.values_list("by", flat=True)) if plan.decision_id else set()
    if plan.approved_at:
        people.update(plan.approvals.values_list("by", flat=True))
        for paths, decided_by in plan.deviations.values_list("files", "decided_by"):
            files += paths
            people.add(decided_by)
        files += plan.file_changes.current().values_list("path", flat=True)  # those under a folder or a glob
    if plan.search_is_stale:
        plan.search_is_stale = False
        plan.save(update_fields=["search_is_stale"])
    texts = [plan.key, plan.goal, plan.outcome, *files, *_strings(content)]
    words = " ".join(dict.fromkeys(_folded(" ".join(texts)).split()))
    database.execute(f"DELETE FROM {TABLE} WHERE rowid = %s", [plan.pk])
    database.execute(
        f"INSERT INTO {TABLE} (rowid, words, files, people) VALUES (%s, %s, %s, %s)",
        [
            plan.pk,
            _with_short_words(words),
            _with_short_words(_folded(" ".join(files))),
            f" {_folded(' '.join(people))} ",
        ],
    )


def rebuild() -> None:
    database.execute(f"DELETE FROM {TABLE}")
    for plan in Plan.objects.iterator():
        index(plan)


def _started_between(plans: QuerySet[Plan], since: date | None, until: date | None) -> QuerySet[Plan]:
    """Ids grow with time, give or take the servers' clocks, so bounds on them spare a walk through every plan."""
    ids = Plan.objects.values_list("pk", flat=True)
    if since and since > date.min:
        start = datetime.combine(since, time.min, UTC)
        earlier = ids.filter(created_at__lt=start - _CLOCK_SLACK).order_by("-created_at").first()
        plans = plans.filter(created_at__gte=start, pk__gt=earlier or 0)
    if until and until < date.max:
        end = datetime.combine(until, time.max, UTC)
        later = ids.filter(created_at__gt=end + _CLOCK_SLACK).order_by("created_at").first()
        plans = plans.filter(created_at__lte=end, pk__lt=later or 2**62)
    return plans


def _matching(plans: QuerySet[Plan], terms: list[tuple[str, str]]) -> QuerySet[Plan]:
    terms = [(column, term if len(term) >= _TRIGRAM else f" {term} ") for column, term in terms]
    if connection.vendor == "sqlite":
        where = [f"{TABLE} MATCH %s"]
        params = [" AND ".join(f'{column}:"{_quoted(term)}"' for column, term in terms)]
    else:
        where = [f"{TABLE}.{column} LIKE %s" for column, _ in terms]
        params = [f"%{connection.ops.prep_for_like_query(term)}%" for _, term in terms]
    # A join in the index's own order stops at the end of the page; a subquery would list every match first.
    where.append(f"{TABLE}.rowid = workplans_plan.id")
    return plans.extra(tables=[TABLE], where=where, params=params, order_by=[f"-{TABLE}.rowid"])


def _with_short_words(text: str) -> str:
    """The index needs three characters, so a shorter term is looked for as a whole word, between spaces."""
    short = _SHORT_WORD.findall(text)
    for run in _UNSPACED_SCRIPT.findall(text):
        short += [*run, *map(str.__add__, run, run[1:])]
    return f" {text} {' '.join(dict.fromkeys(short))} "


def _quoted(term: str) -> str:
    return term.replace('"', '""')


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", storable(text)).casefold()


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        parts: Iterable[Any] = value.values() if isinstance(value, dict) else value
        for part in parts:
            yield from _strings(part)
