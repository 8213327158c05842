"""An agent's list in the database. A write touches only the rows that changed.

This is plain SQL, because the targets for reading and changing todos leave no time to build QuerySets or models.
"""

import secrets
import threading
from collections import OrderedDict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import Any

from workplans.models import Agent
from workplans.support import database
from workplans.todos.items import Todo

_CACHED_LISTS = 32
_CACHED_CHARACTERS = 256 * 1024


@dataclass(frozen=True)
class StoredList:
    """One version of a list. It is shared between threads, so nothing in it is ever changed."""

    stamp: str
    todos: dict[str, Todo]
    positions: dict[str, int]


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
            "SELECT a.id, a.todos_stamp, t.position, t.key, t.content, t.status, t.priority, t.created_at,"
            " t.updated_at, t.dropped FROM workplans_agent a LEFT JOIN workplans_todoitem t ON t.agent_id = a.id"
            f" WHERE a.id IN ({', '.join(['%s'] * len(missing))}) ORDER BY a.id, t.position",
            missing,
        )
        for (agent_id, stamp), rows in groupby(found, itemgetter(0, 1)):
            lists[agent_id] = _remember(agent_id, _from_rows(stamp, rows))
    return lists


def save(agent: Agent, before: StoredList, todos: list[Todo], *, writer: str | None, seen_by: str | None) -> StoredList:
    """Store `todos` in place of `before`, which is returned if they are the same."""
    positions, changed, moved = {}, [], []
    position = 0
    for todo in todos:
        key = todo["id"]
        old_position = before.positions.get(key, 0)
        position = old_position if old_position > position else position + 1
        positions[key] = position
        if todo is not before.todos.get(key):
            changed.append(todo)
        elif position != old_position:
            moved.append((position, agent.pk, key))
    removed = [(agent.pk, key) for key in before.todos.keys() - positions.keys()]
    if not (changed or moved or removed):
        return before

    database.execute_many("DELETE FROM workplans_todoitem WHERE agent_id = %s AND key = %s", removed)
    database.execute_many("UPDATE workplans_todoitem SET position = %s WHERE agent_id = %s AND key = %s", moved)
    database.execute_many(_UPSERT, [(agent.pk, positions[todo["id"]], writer, *todo.values()) for todo in changed])
    after = StoredList(secrets.token_hex(12), {todo["id"]: todo for todo in todos}, positions)
    database.execute(
        "UPDATE workplans_agent SET todos_stamp = %s, todos_seen_by = %s WHERE id = %s",
        [after.stamp, seen_by, agent.pk],
    )
    return _remember(agent.pk, after)


# The last seven columns are a Todo's values, in its order.
_UPSERT = """
INSERT INTO workplans_todoitem
  (agent_id, position, session, key, content, status, priority, created_at, updated_at, dropped)
VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s)
ON CONFLICT (agent_id, key) DO UPDATE SET
  position = excluded.position, session = excluded.session, content = excluded.content,
  status = excluded.status, priority = excluded.priority, created_at = excluded.created_at,
  updated_at = excluded.updated_at, dropped = excluded.dropped
"""


def _from_rows(stamp: str, rows: Iterable[tuple[Any, ...]]) -> StoredList:
    stored = StoredList(stamp, {}, {})
    for _, _, position, key, content, status, priority, created_at, updated_at, dropped in rows:
        if key is not None:
            stored.positions[key] = position
            stored.todos[key] = {
                "id": key,
                "content": content,
                "status": status,
                "priority": priority,
                "created_at": created_at,
                "updated_at": updated_at,
                "dropped": bool(dropped),
            }
    return stored


def _remember(agent_id: int, stored: StoredList) -> StoredList:
    if sum([len(todo["content"]) for todo in stored.todos.values()]) <= _CACHED_CHARACTERS:
        with _cache_lock:
            _cache[agent_id] = stored
            _cache.move_to_end(agent_id)
            if len(_cache) > _CACHED_LISTS:
                _cache.popitem(last=False)
    return stored
