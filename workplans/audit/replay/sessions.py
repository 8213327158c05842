"""Replaying an agent's sessions, and their todos."""

from itertools import islice
from typing import Any

from workplans.audit.replay.ledger import MAY_BE_GONE, UNKNOWN, Ledger
from workplans.audit.replay.replaying import Fact, replays
from workplans.models import Plan, Session, TodoItem


@replays("session.updated")
def _session_updated(ledger: Ledger, event: Fact) -> None:
    _update(ledger, event, **{name: value for name, value in event.detail.items() if name != "session"})


@replays("plan.joined")
def bind(ledger: Ledger, event: Fact) -> None:
    inherited = event.action == "plan.continued"
    _update(ledger, event, plan_id=event.plan_id, inherited=inherited, possible_plans=[], changed_files=[])
    ledger.update(Plan, {"id": event.plan_id}, **event.detail.get("place", {}))


@replays("plan.continued")
def _continued(ledger: Ledger, event: Fact) -> None:
    if "place" in event.detail:  # otherwise `session.updated` has said it
        bind(ledger, event)


@replays("plan.handed_over")
def _handed_over(ledger: Ledger, event: Fact) -> None:
    on_it = {"agent_id": event.agent_id, "plan_id": event.plan_id}
    ledger.update(Session, on_it, plan_id=None, inherited=False, possible_plans=[event.plan_id])


def _update(ledger: Ledger, event: Fact, **fields: Any) -> None:
    which = {"agent_id": event.agent_id, "key": event.detail["session"]}
    ledger.put(Session, **(ledger.first(Session, **which) or which) | fields)


@replays("todos.written")
def _todos_written(ledger: Ledger, event: Fact) -> None:
    if "lists" not in event.detail:
        _todos_written_in_0_1(ledger, event)
        return
    changed = iter(event.detail["changed"])
    for part in event.detail["lists"]:
        (session, subagent), positions = part["writer"], part["positions"]
        whose = {"agent_id": event.agent_id, "session": session, "subagent": subagent}
        for key in part["removed"]:
            ledger.delete(TodoItem, **whose, key=key)
        for todo in islice(changed, part["changed"]):
            key = todo.pop("id")
            ledger.put(TodoItem, **whose, **todo, key=key, position=positions.pop(key))
        for key, position in positions.items():
            ledger.update(TodoItem, {**whose, "key": key}, position=position)


def _todos_written_in_0_1(ledger: Ledger, event: Fact) -> None:
    """An agent had one list. Finished items went when it was all done or full, and the event didn't say which."""
    agent = {"agent_id": event.agent_id}
    for todo in (*event.detail["removed_open"], *event.detail["changed"]):
        ledger.delete(TodoItem, **agent, key=todo["id"])
    for todo in event.detail["changed"]:
        todo[MAY_BE_GONE] = todo["status"] == "completed"
        ledger.put(TodoItem, **agent, key=todo.pop("id"), **todo, session=event.detail["session"], position=UNKNOWN)


@replays("todos.inherited")
def _todos_inherited(ledger: Ledger, event: Fact) -> None:
    for todo in list(ledger.rows(TodoItem, agent_id=event.agent_id, session=event.detail["continues"])):
        ledger.remove(todo)
        ledger.put(TodoItem, **todo | {"session": event.detail["session"]})
