"""The rows that the events call for. They are kept in a temporary file, so that memory doesn't grow with the record."""

import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing
from itertools import count, takewhile
from typing import Any

import orjson
from django.db.models import Model

from workplans.audit.replay.tables import TABLES

Fields = dict[str, Any]

_LAST_CHARACTER = chr(sys.maxunicode)

UNKNOWN: Any = object()
"""In place of a value that the event doesn't give. Such a field is not compared."""
LENGTH = "length"
"""`{LENGTH: 2}` stands for any list of two."""
MAY_BE_GONE = "may_be_gone"
"""Set on a row that may have been deleted with no event."""


class Row(Fields):
    """Its fields as JSON values, with times as Unix times."""

    place: tuple[str, int]


class Ledger:
    """`where` takes the values that rows must have. It is quick if they start with those of the table's key."""

    def __init__(self) -> None:
        # With no name, SQLite makes a file that only this process can read, and that goes when it is closed.
        self._file = sqlite3.connect("")
        self._file.execute("PRAGMA journal_mode = OFF")
        self._file.execute(
            "CREATE TABLE rows (key TEXT, serial INT, fields BLOB, PRIMARY KEY (key, serial)) WITHOUT ROWID"
        )
        self._serials = count(1)
        self.unreadable_plans: set[int] = set()
        """Those with a revision that was altered. Nothing can be said of their steps and files."""

    def close(self) -> None:
        self._file.close()

    def put(self, model: type[Model], /, **fields: Any) -> None:
        """A row, in place of the one with its key. A field that is not given has its default."""
        self._store(model, 0, TABLES[model].defaults | fields)

    def append(self, model: type[Model], /, **fields: Any) -> None:
        """A row, after any others with its key."""
        self._store(model, next(self._serials), TABLES[model].defaults | fields)

    def rows(self, model: type[Model], /, **where: Any) -> Iterator[Row]:
        """Finish reading them before changing any."""
        start = _key(model, where)
        query = "SELECT key, serial, fields FROM rows WHERE key >= ? AND key < ? ORDER BY key, serial"
        with closing(self._file.execute(query, (start, start + _LAST_CHARACTER))) as found:
            for key, serial, fields in found:
                row = Row(orjson.loads(fields))
                if where.items() <= row.items():
                    row.place = key, serial
                    yield row

    def first(self, model: type[Model], /, **where: Any) -> Row | None:
        return next(self.rows(model, **where), None)

    def get(self, model: type[Model], /, **where: Any) -> Row:
        if (row := self.first(model, **where)) is None:
            raise LookupError(f"no earlier event adds its {model._meta.verbose_name}")
        return row

    def change(self, row: Row, /, **fields: Any) -> None:
        """Don't use this to change the fields of a row's key."""
        row.update(fields)
        self._file.execute("UPDATE rows SET fields = ? WHERE key = ? AND serial = ?", (_packed(row), *row.place))

    def update(self, model: type[Model], where: Fields, /, **fields: Any) -> None:
        for row in list(self.rows(model, **where)):
            self.change(row, **fields)

    def remove(self, row: Row) -> None:
        self._file.execute("DELETE FROM rows WHERE key = ? AND serial = ?", row.place)

    def delete(self, model: type[Model], /, **where: Any) -> None:
        for row in list(self.rows(model, **where)):
            self.remove(row)

    def _store(self, model: type[Model], serial: int, fields: Fields) -> None:
        self._file.execute("REPLACE INTO rows VALUES (?, ?, ?)", (_key(model, fields), serial, _packed(fields)))


def _key(model: type[Model], fields: Fields) -> str:
    """As much of the key as is given, as a JSON array that is left open, so that the whole key starts with it."""
    parts = map(fields.get, takewhile(fields.__contains__, TABLES[model].key_fields))
    return orjson.dumps([model.__name__, *parts], default=repr)[:-1].decode() + ","


def _packed(fields: Fields) -> bytes:
    if UNKNOWN in fields.values():
        fields = {name: value for name, value in fields.items() if value is not UNKNOWN}
    return orjson.dumps(fields)
