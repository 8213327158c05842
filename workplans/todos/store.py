"""An agent's list in the database, as one part for each writer. A write touches only the rows that changed.

This is plain SQL, because the targets for reading and changing todos leave no time to build QuerySets or models.
"""

import secrets
import threading
import time
from collections import OrderedDict, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from workplans.models import Agent
from workplans.support import database
from workplans.todos.items import Todo

_CACHED_LISTS = 32
_CACHED_CHARACTERS = 256 * 1024


class Writer(NamedTuple):
    """A session, or one of its subagents. Each has ids of its own."""

    session: str | None
    subagent: str = ""


PERSON = Writer(None)
SESSIONLESS = Writer("")


@dataclass(frozen=True)
class Part:
    """One writer's items, in order. Positions order the whole list, and times are Unix times."""

    todos: dict[str, Todo] = field(default_factory=dict)
    positions: dict[str, int] = field(default_factory=dict)
    written_at: dict[str, float] = field(default_factory=dict)


_EMPTY = Part()


@dataclass(frozen=True)
class StoredList:
    """One version of a list. It is shared between threads, so nothing in it is ever changed. No part is empty."""

    stamp: str
    parts: dict[Writer, Part]

    def of(self, writer: Writer) -> Part:
        return self.parts.get(writer, _EMPTY)

    def has_others_than(self, writer: Writer) -> bool:
        return len(self.parts) > (writer in self.parts)

    def in_order(self) -> list[tuple[Writer, Todo]]:
        items = [(writer, todo) for writer, part in self.parts.items() for todo in part.todos.values()]
        return sorted(items, key=lambda item: self.parts[item[0]].positions[item[1]["id"]])


# A stamp is random and names one version, so a cached list is used only while it is the current one.
_cache: OrderedDict[int, StoredList] = OrderedDict()
_cache_lock = threading.Lock()


def load(agent: Agent) -> StoredList:
    return load_many([agent])[agent.pk]


def load_many(agents: Sequence[Agent]) -> dict[int, StoredList]:
    lists = {
        agent.pk: cached for agent in agents if (cached := _cache.get(agent.pk)) and cached.stamp == agent.todos_stamp
    }
    if missing := [agent.pk for agent in agents if agent.pk not in lists]:
        # One statement, so that each stamp and its items come from the same moment.
        found = database.rows(
            "SELECT a.id, a.todos_stamp, t.session, t.subagent, t.position, t.written_at, t.key, t.content, t.status,"
            " t.priority, t.created_at, t.updated_at, t.dropped"
            " FROM workplans_agent a LEFT JOIN workplans_todoitem t ON t.agent_id = a.id"
            f" WHERE a.id IN ({', '.join(['%s'] * len(missing))}) ORDER BY a.id, t.position, t.id",
            missing,
        )
        for (agent_id, stamp), rows in groupby(found, itemgetter(0, 1)):
            lists[agent_id] = _remember(agent_id, _from_rows(stamp, rows))
    return lists


def save(
    agent: Agent,
    before: StoredList,
    writer: Writer,
    lists: Mapping[Writer, list[Todo]],
    taken: Mapping[str, tuple[Writer, str]],
) -> StoredList:
    """Store these parts in place of those in `before`, which is returned if they are the same.

    `writer` is the one who does it. Whatever it does to another's part is no sign of life from that one.
    `taken` says whose each item was that it has taken over, and under which id. Those keep their places.
    """
    parts = dict(before.parts)
    writes: list[database.Write] = []
    for owner, todos in lists.items():
        others = (part for other, part in before.parts.items() if other != owner)
        end_of_others = max((max(part.positions.values()) for part in others), default=0)
        part, now = before.of(owner), time.time() if owner == writer else None
        if taken and owner == writer:
            places = {key: before.parts[earlier].positions[its_id] for key, (earlier, its_id) in taken.items()}
            part = replace(part, positions=part.positions | places)
        parts[owner], its_writes = _changed_part(agent.pk, owner, part, todos, end_of_others, now)
        writes += its_writes
    if all(parts[owner] is before.of(owner) for owner in lists):
        return before
    after = StoredList(secrets.token_hex(12), {owner: part for owner, part in parts.items() if part.todos})
    database.execute_all(
        [*writes, ("UPDATE workplans_agent SET todos_stamp = %s WHERE id = %s", [after.stamp, agent.pk])]
    )
    return _remember(agent.pk, after)


def _changed_part(
    agent_id: int, owner: Writer, before: Part, todos: list[Todo], start: int, now: float | None
) -> tuple[Part, list[database.Write]]:
    """With the writes that store it. New items go after `start`."""
    positions, changed, moved = {}, [], []
    position = 0
    for todo in todos:
        key = todo["id"]
        old_position = before.positions.get(key, 0)
        position = old_position if old_position > position else max(position, start) + 1
        positions[key] = position
        if todo is not before.todos.get(key):
            changed.append(todo)
        elif position != old_position:
            moved.append((position, key))
    removed = before.todos.keys() - positions.keys()
    if not (changed or moved or removed):
        return before, []

    written_at = before.written_at.copy()
    for key in removed:
        del written_at[key]
    if now:
        written_at.update((todo["id"], now) for todo in changed)
    whose, params = (_A_PERSONS, [agent_id]) if owner == PERSON else (_A_WRITERS, [agent_id, *owner])
    return Part({todo["id"]: todo for todo in todos}, positions, written_at), [
        *((f"DELETE FROM workplans_todoitem WHERE {whose}", (key, *params)) for key in removed),
        *((f"UPDATE workplans_todoitem SET position = %s WHERE {whose}", (*row, *params)) for row in moved),
        *(
            (_UPSERT, (agent_id, *owner, positions[todo["id"]], written_at[todo["id"]], *todo.values()))
            for todo in changed
        ),
    ]


_A_WRITERS = "key = %s AND agent_id = %s AND session = %s AND subagent = %s"
_A_PERSONS = "key = %s AND agent_id = %s AND session IS NULL"
# The last seven columns are a Todo's values, in its order. A person's item is never changed, only taken by a writer.
_UPSERT = """
INSERT INTO workplans_todoitem
  (agent_id, session, subagent, position, written_at, key, content, status, priority, created_at, updated_at, dropped)
VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s)
ON CONFLICT (agent_id, session, subagent, key) DO UPDATE SET
  position = excluded.position, written_at = excluded.written_at, content = excluded.content,
  status = excluded.status, priority = excluded.priority, created_at = excluded.created_at,
  updated_at = excluded.updated_at, dropped = excluded.dropped
"""


def _from_rows(stamp: str, rows: Iterable[tuple[Any, ...]]) -> StoredList:
    parts: dict[tuple[str | None, str], Part] = defaultdict(Part)
    for _, _, session, subagent, position, at, key, content, status, priority, created_at, updated_at, dropped in rows:
        if key is not None:
            part = parts[session, subagent]
            part.positions[key], part.written_at[key] = position, at
            part.todos[key] = {
                "id": key,
                "content": content,
                "status": status,
                "priority": priority,
                "created_at": created_at,
                "updated_at": updated_at,
                "dropped": bool(dropped),
            }
    return StoredList(stamp, {Writer(*writer): part for writer, part in parts.items()})


def _remember(agent_id: int, stored: StoredList) -> StoredList:
    characters = sum([len(todo["content"]) for part in stored.parts.values() for todo in part.todos.values()])
    if characters <= _CACHED_CHARACTERS:
        with _cache_lock:
            _cache[agent_id] = stored
            _cache.move_to_end(agent_id)
            if len(_cache) > _CACHED_LISTS:
                _cache.popitem(last=False)
    return stored
