"""Agents' todo lists, cut to the part that is being worked on."""

from collections.abc import Sequence
from dataclasses import dataclass

from workplans.models import Agent
from workplans.todos import store
from workplans.todos.items import Todo

GLANCE = 12
_DONE_FOR_CONTEXT = 3


@dataclass(frozen=True)
class TodoList:
    agent: Agent
    shown: list[Todo]
    total: int
    done: int
    dropped: int

    @property
    def planned(self) -> int:
        return self.total - self.dropped

    @property
    def hidden(self) -> int:
        return self.total - len(self.shown)


def of(agents: Sequence[Agent], most: int = GLANCE) -> list[TodoList]:
    stored = store.load_many(agents)
    return [_cut(agent, list(stored[agent.pk].todos.values()), most) for agent in agents]


def _cut(agent: Agent, todos: list[Todo], most: int) -> TodoList:
    statuses = [todo["status"] for todo in todos]
    current = next((statuses.index(status) for status in ("in_progress", "pending") if status in statuses), len(todos))
    start = max(0, min(current - _DONE_FOR_CONTEXT, len(todos) - most))
    dropped = sum(todo["dropped"] for todo in todos)
    return TodoList(agent, todos[start : start + most], len(todos), statuses.count("completed") - dropped, dropped)
