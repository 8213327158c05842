"""Replaying the record, then comparing each stored row with the one that the events call for."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import UTC, datetime
from itertools import takewhile
from typing import Any

import orjson
from django.db.models import BooleanField, DateTimeField, TextField
from django.db.models.functions import Cast

from workplans.audit.replay import accounts, messages, plans, sessions, work  # noqa: F401 (they register replayers)
from workplans.audit.replay.ledger import LENGTH, MAY_BE_GONE, Fields, Ledger, Row
from workplans.audit.replay.replaying import REPLAYERS, Fact
from workplans.audit.replay.tables import TABLES, Table
from workplans.audit.stored import CHUNK, read_time
from workplans.events.fingerprints import MARK, fingerprint, is_fingerprint
from workplans.models import Agent, Plan, PlanFile, PlanStep, Session
from workplans.models.events import SALT

# A row and its event each read the clock, at different moments of one transaction.
SLACK_SECONDS = 60
_SHOWN_CHARACTERS = 120
_FLAGS = {"1": True, "true": True, "0": False, "false": False}
_DAMAGE = (AttributeError, LookupError, OverflowError, TypeError, ValueError)


class Replay:
    """Give it every event in order, then ask for the problems, all in one snapshot."""

    def __init__(self) -> None:
        self._ledger = Ledger()

    def close(self) -> None:
        self._ledger.close()

    def take(self, event: Any) -> bool:
        """False if the event makes no sense, alone or after those before it."""
        if replayer := REPLAYERS.get(event.action):
            try:
                about = event.project_id, event.agent_id, event.plan_id, event.revision
                at, detail = read_time(event.time).timestamp(), orjson.loads(event.detail)
                detail.pop(SALT, None)
                replayer(self._ledger, Fact(event.action, at, event.actor, event.via, *about, detail))
            except _DAMAGE:
                return False
        return True

    def problems(self) -> Iterator[str]:
        for table in TABLES.values():
            yield from _Comparison(table, self._ledger).problems()


class _Comparison:
    def __init__(self, table: Table, ledger: Ledger) -> None:
        self.table, self.ledger = table, ledger
        self.times = {name for name in table.compared if isinstance(table.field_of(name), DateTimeField)}

    def problems(self) -> Iterator[str]:
        for stored in self._stored_rows():
            if self._is_excused(stored):
                continue
            if (recorded := self._take_match(stored)) is None:
                yield f"{self._name(stored)} is not on the record{self._gist(stored)}."
                continue
            for name in self._differing(stored, recorded):
                yield f"{self._name(stored)}: {self._contrast(name, stored[name], recorded[name])}."
        for left in self.ledger.rows(self.table.model):
            if not (left.get(MAY_BE_GONE) or self._is_excused(left)):
                yield f"{self._name(left)} is on the record, but was removed{self._gist(left)}."

    def _stored_rows(self) -> Iterator[Fields]:
        names = self.table.compared
        # Read as text. A damaged time would end the whole read, and on SQLite a flag of 2 would be false to Python,
        # but true to a query.
        flags = {name for name in names if isinstance(self.table.field_of(name), BooleanField)}
        columns = [Cast(name, TextField()) if name in self.times | flags else name for name in names]
        rows: Any = self.table.model._base_manager.order_by("pk").values_list(*columns).iterator(CHUNK)
        with closing(rows):
            for values in rows:
                row = dict(zip(names, values, strict=True))
                for name in flags:
                    row[name] = _FLAGS.get(row[name], row[name])
                for name in self.times:
                    with suppress(*_DAMAGE):
                        row[name] = row[name] and read_time(row[name]).timestamp()
                yield row

    def _is_excused(self, row: Fields) -> bool:
        return self.table.model in (PlanStep, PlanFile) and row["plan_id"] in self.ledger.unreadable_plans

    def _take_match(self, stored: Fields) -> Fields | None:
        """Of the rows with its key: the one with its id, or else one with no id, if possible one that agrees."""
        key = {name: stored[name] for name in self.table.key_fields}
        match: Row | None = None
        for row in self.ledger.rows(self.table.model, **key):
            if "id" in row:
                is_certain = row["id"] == stored["id"]
            else:
                is_certain = not (row.get(MAY_BE_GONE) or self._differing(stored, row))
            if is_certain:
                match = row
                break
            if match is None and "id" not in row:
                match = row
        if match is not None:
            self.ledger.remove(match)
        elif self.table.model is Session:  # a session with nothing but a name is stored without an event
            return self.table.defaults | key
        return match

    def _differing(self, stored: Fields, recorded: Fields) -> list[str]:
        unequal = (name for name, value in stored.items() if recorded.get(name, value) != value)
        return [name for name in unequal if not self._agrees(name, stored[name], recorded[name])]

    def _agrees(self, name: str, stored: Any, recorded: Any) -> bool:
        if name in self.times:
            is_time = isinstance(stored, float) and recorded is not None
            return is_time and abs(stored - recorded) <= SLACK_SECONDS
        if isinstance(stored, list) and recorded == {LENGTH: len(stored)}:
            return True
        return is_fingerprint(recorded) and fingerprint(stored) == recorded

    def _name(self, row: Fields) -> str:
        """A row that is gone may have no name on the record, and then its id stands in."""
        name = self.table.name.format_map(defaultdict(lambda: f"number {row.get('id')}", row))
        plan_id = None if self.table.model is Session else row.get("plan_id") or row.get("comment__plan_id")
        if plan_id:
            name = f"plan {_label(Plan, 'key', plan_id)}, {name}"
        elif self.table.model is not Plan and "agent_id" in row:
            name = f"agent {_label(Agent, 'name', row['agent_id'])}, {name}"
        return name[0].upper() + name[1:]

    def _gist(self, row: Fields) -> str:
        names = [name for name in self.table.gist.split() if name in row and not is_fingerprint(row[name])]
        return f" ({', '.join(f'{name} {self._shown(name, row[name])}' for name in names)})" if names else ""

    def _contrast(self, name: str, stored: Any, recorded: Any) -> str:
        field = name.replace("__", ".")
        if is_fingerprint(recorded):
            return (
                f"{field} is {self._shown(name, stored)}, "
                f"but the record has the fingerprint of something else ({recorded[MARK]})"
            )
        start = 0
        if isinstance(stored, str) and isinstance(recorded, str):  # show where two long texts part
            alike = sum(1 for _ in takewhile(bool, map(str.__eq__, stored, recorded)))
            start = max(alike - _SHOWN_CHARACTERS // 2, 0)
        return (
            f"{field} is {self._shown(name, stored, start)}, but the record says {self._shown(name, recorded, start)}"
        )

    def _shown(self, name: str, value: Any, start: int = 0) -> str:
        if name in self.times and isinstance(value, float):
            with suppress(*_DAMAGE):
                return datetime.fromtimestamp(value, UTC).isoformat(" ", "seconds")
        text = orjson.dumps(f"…{value[start:]}" if start else value, default=repr).decode()
        return text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]}…"


def _label(model: type[Plan | Agent], field: str, number: object) -> str:
    found = model.objects.filter(pk=number).values_list(field, flat=True).first() if type(number) is int else None
    return found or f"number {number}"
