"""Reading an earlier export, in either format, to compare the record with."""

import csv
import sys
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple, TextIO

import orjson

from workplans.support.errors import Invalid

_LARGEST_ID = 2**63 - 1


class Exported(NamedTuple):
    id: int
    agent_id: int | None
    sequence: int
    hash: str
    row: dict[str, Any]
    format: str


def read(file: TextIO) -> Iterator[Exported]:
    """In any order, and any part of an export."""
    count = 0
    try:
        format, rows = _rows(file)
        for row in rows:
            yield _exported(row, format)
            count += 1
    except UnicodeDecodeError:
        raise Invalid(f"{file.name} is not UTF-8 text. Unpack it, or save it as UTF-8, and try again.") from None
    except (csv.Error, KeyError, TypeError, ValueError):
        raise Invalid(
            f"Event {count + 1:,} of {file.name} can't be read: it is cut short, or lacks one of "
            f"id, agent_id, sequence, hash. Give a file as `tidepool audit export` wrote it, in JSON Lines "
            "or comma-separated CSV."
        ) from None
    if not count:
        raise Invalid(f"{file.name} holds no events, so it proves nothing. Give a file from `tidepool audit export`.")


def _rows(file: TextIO) -> tuple[str, Iterator[Any]]:
    lines = (line for line in file if line.strip())
    first = next(lines, "")
    if first.lstrip().startswith("{"):
        return "jsonl", map(orjson.loads, chain([first], lines))
    csv.field_size_limit(sys.maxsize)
    return "csv", csv.DictReader(chain([first], lines))


def _exported(row: Any, format: str) -> Exported:
    event = Exported(int(row["id"]), int(row["agent_id"] or 0) or None, int(row["sequence"]), row["hash"], row, format)
    if len(event.hash) != 64 or not 0 < event.id <= _LARGEST_ID:
        raise ValueError
    return event
