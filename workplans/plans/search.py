"""Finding plans. The text index is an FTS5 table on SQLite and a pg_trgm one on PostgreSQL."""

import unicodedata
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, time
from typing import Any

from django.db import connection
from django.db.models import Exists, OuterRef, Q, QuerySet

from workplans import database
from workplans.models import Decision, Deviation, Plan
from workplans.paths import normalised
from workplans.plans.content import Content, named_files
from workplans.text import storable

TABLE = "workplans_search"
_MOST_TERMS = 12
_TRIGRAM = 3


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
    if person:
        decided = Decision.objects.filter(plan=OuterRef("pk"), by=storable(person))
        allowed = Deviation.objects.filter(plan=OuterRef("pk"), decided_by=storable(person))
        plans = plans.filter(Q(Exists(decided)) | Q(Exists(allowed)))
    if since:
        plans = plans.filter(created_at__gte=datetime.combine(since, time.min, UTC))
    if until:
        plans = plans.filter(created_at__lte=datetime.combine(until, time.max, UTC))
    if before is not None:
        plans = plans.filter(pk__lt=before)
    terms = [("words", word) for word in _folded(text).split()[:_MOST_TERMS]]
    if file.strip():
        terms.append(("files", _folded(normalised(file.strip()))))
    return _matching(plans, terms) if terms else plans.order_by("-pk")


def index(plan: Plan, content: Content | None = None) -> None:
    """Index a plan afresh: its goal, current revision and outcome, and the files that it named or touched."""
    if content is None and plan.revision:
        content = plan.revisions.get(number=plan.revision).content
    files = [*named_files(content)] if content else []
    if plan.approved_at:
        files += [path for paths in plan.deviations.values_list("files", flat=True) for path in paths]
        files += plan.file_changes.values_list("path", flat=True)  # those under a folder or a glob
    texts = [plan.key, plan.goal, plan.outcome, *files, *_strings(content)]
    words = dict.fromkeys(_folded(" ".join(texts)).split())
    database.execute(f"DELETE FROM {TABLE} WHERE rowid = %s", [plan.pk])
    database.execute(
        f"INSERT INTO {TABLE} (rowid, words, files) VALUES (%s, %s, %s)",
        [plan.pk, " ".join(words), _folded("\n".join(files))],
    )


def rebuild() -> None:
    database.execute(f"DELETE FROM {TABLE}")
    for plan in Plan.objects.iterator():
        index(plan)


def _matching(plans: QuerySet[Plan], terms: list[tuple[str, str]]) -> QuerySet[Plan]:
    where, params = [f"{TABLE}.rowid = workplans_plan.id"], []
    if connection.vendor == "sqlite":
        if phrases := [f'{column}:"{_quoted(term)}"' for column, term in terms if len(term) >= _TRIGRAM]:
            where.append(f"{TABLE} MATCH %s")
            params.append(" AND ".join(phrases))
        for column, term in terms:
            if len(term) < _TRIGRAM:
                where.append(f"instr({TABLE}.{column}, %s)")
                params.append(term)
    else:
        for column, term in terms:
            where.append(f"{TABLE}.{column} LIKE %s")
            params.append(f"%{connection.ops.prep_for_like_query(term)}%")
    # A join in the index's own order stops at the end of the page; a subquery would list every match first.
    return plans.extra(tables=[TABLE], where=where, params=params, order_by=[f"-{TABLE}.rowid"])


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
