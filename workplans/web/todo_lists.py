"""Todo lists, one for each session, cut to the part that is being worked on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from zlib import crc32

from workplans.models import Agent, Plan, Session
from workplans.todos import owners, store
from workplans.todos.items import Todo
from workplans.todos.owners import Owner, Presence

GLANCE = 12
_SHORT_GLANCE = 4
_FEW_LISTS = 3


@dataclass(frozen=True)
class TodoList:
    agent: Agent
    owner: Owner
    todos: list[Todo]
    most: int

    @property
    def id(self) -> str:
        writer = self.owner.writer
        return self.agent.name if self.is_sessionless else f"{self.agent.name}-{crc32(repr(writer).encode()):x}"

    @property
    def is_sessionless(self) -> bool:
        return self.owner.writer == store.SESSIONLESS

    @cached_property
    def shown(self) -> list[Todo]:
        statuses = self._statuses
        current = next((statuses.index(each) for each in ("in_progress", "pending") if each in statuses), self.total)
        done_for_context = self.most // 4
        start = max(0, min(current - done_for_context, self.total - self.most))
        return self.todos[start : start + self.most]

    @property
    def total(self) -> int:
        return len(self.todos)

    @cached_property
    def dropped(self) -> int:
        return sum(todo["dropped"] for todo in self.todos)

    @property
    def done(self) -> int:
        return self._statuses.count("completed") - self.dropped

    @property
    def planned(self) -> int:
        return self.total - self.dropped

    @property
    def hidden(self) -> int:
        return self.total - len(self.shown)

    @property
    def is_over(self) -> bool:
        return self.owner.presence is Presence.GONE and self.done == self.planned and not self.is_sessionless

    @cached_property
    def _statuses(self) -> list[str]:
        return [todo["status"] for todo in self.todos]


def of(agents: Sequence[Agent], most: int = GLANCE) -> list[TodoList]:
    """In the agents' order. Each one's lists are in the order in which they were begun, so none jumps about."""
    stored = store.load_many(agents)
    sessions = owners.sessions_of(stored)
    found = []
    for agent in agents:
        parts, whose = stored[agent.pk].parts, owners.of(agent.pk, stored[agent.pk], sessions)
        in_order = sorted(parts.items(), key=lambda part: min(part[1].positions.values()))
        found += [TodoList(agent, whose[writer], list(part.todos.values()), most) for writer, part in in_order]
    return found


def of_plan(plan: Plan, its_sessions: Iterable[Session]) -> list[TodoList]:
    keys = {session.key for session in its_sessions}
    return [each for each in of([plan.agent]) if each.owner.writer.session in keys]


def at_a_glance(lists: list[TodoList], most: int) -> list[TodoList]:
    """The `most` that were last worked on. The more there are, the less is shown of each."""
    current = [each for each in lists if not each.is_over]
    latest = {each.id for each in sorted(current, key=lambda each: -each.owner.active_at)[:most]}
    size = GLANCE if len(latest) <= _FEW_LISTS else _SHORT_GLANCE
    return [replace(each, most=size) for each in current if each.id in latest]
