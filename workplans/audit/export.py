"""The record as JSON Lines or CSV, oldest first, a line at a time."""

import csv
import io
import json
import re
from collections.abc import Generator, Iterable
from contextlib import closing, suppress
from typing import Any

import orjson
from django.db.models import QuerySet

from tidepool.protocol.hidden import visible
from workplans.audit import approvals
from workplans.audit.stored import AT_AS_STORED, CHUNK, read_time
from workplans.events.log import hashed_time
from workplans.models import Event
from workplans.support.database import snapshot

# Each column, and where it comes from. The numeric ids are there because the hash covers them.
COLUMNS: dict[str, Any] = {
    "id": "id",
    "at": AT_AS_STORED,
    **{name: name for name in ("action", "actor", "actor_kind", "via")},
    "project": "project__name",
    "agent": "agent__name",
    "plan": "plan__key",
    **{name: name for name in ("revision", "detail", "project_id", "agent_id", "plan_id")},
    **{name: name for name in ("sequence", "previous_hash", "hash")},
}
CONTENT_TYPES = {"jsonl": "application/jsonl", "csv": "text/csv"}

# Also after a semicolon, where spreadsheets in much of Europe start a new cell, quoted or not.
_BEFORE_FORMULA = re.compile(r"(?:^|(?<=;))(?=\s*[=+\-@＝＋－＠]|\t)")
_ASCII_FORMULA = re.compile(r"; *[=+\-@]")


def lines(events: QuerySet[Event], format: str) -> Generator[bytes, None, None]:
    with snapshot():
        yield from _lines(events, format)


def as_read(event_id: int, format: str) -> dict[str, Any]:
    """One event, as a reader of an export made now would get it."""
    text = b"".join(_lines(Event.objects.filter(pk=event_id), format)).decode()
    event: dict[str, Any] = next(csv.DictReader(io.StringIO(text))) if format == "csv" else orjson.loads(text)
    return event


def _lines(events: QuerySet[Event], format: str) -> Generator[bytes, None, None]:
    csv_line = csv.writer(_Encoder()).writerow
    if format == "csv":
        yield csv_line(COLUMNS)
    rows: Any = events.order_by("pk").values_list(*COLUMNS.values()).iterator(CHUNK)
    with closing(rows):
        for row in rows:
            event = dict(zip(COLUMNS, row, strict=True))
            event["at"] = _time(event["at"])
            yield csv_line(_cells(event)) if format == "csv" else _json_line(event)


def _time(stored: str) -> str:
    try:
        return hashed_time(read_time(stored))
    except (OverflowError, ValueError):  # a damaged event is exported as it is
        return stored


def _json_line(event: dict[str, Any]) -> bytes:
    with suppress(orjson.JSONDecodeError):
        event["detail"] = orjson.loads(event["detail"])
    if event["action"] in approvals.APPROVALS:
        event["approved_text"] = approvals.revision_text(event["plan_id"], event["revision"])
    line = orjson.dumps(event, default=repr)
    if not line.isascii() and visible(text := line.decode()) != text:
        line = json.dumps(event, separators=(",", ":"), default=repr).encode()  # in escapes, which hide nothing
    return line + b"\n"


class _Encoder:
    """A file for `csv.writer`, whose `writerow` returns whatever `write` does."""

    write = staticmethod(str.encode)


def _cells(event: dict[str, Any]) -> Iterable[object]:
    """Most events need no change, and one look at all their cells is quicker than a look at each."""
    texts = [value for value in event.values() if isinstance(value, str)]
    joined = ";".join(["", *texts])
    if joined.isascii() and joined.isprintable() and not _ASCII_FORMULA.search(joined):
        return event.values()
    return [_BEFORE_FORMULA.sub("'", visible(value)) if isinstance(value, str) else value for value in event.values()]
