"""Reading and changing an agent's todo list."""

from collections.abc import Sequence

from django.utils import timezone

from workplans.accounts import access
from workplans.accounts.rate_limit import changing_call
from workplans.events.actors import Actor, AgentActor, PersonActor
from workplans.events.log import record
from workplans.models import Agent, Session
from workplans.sessions.tracking import heard_from
from workplans.support import database
from workplans.support.errors import StaleList
from workplans.support.text import storable, timestamp
from workplans.todos import merging, store
from workplans.todos.items import Draft, ReadArguments, Todo, TodoAnswer, WriteArguments
from workplans.todos.store import StoredList


def read(actor: AgentActor, arguments: ReadArguments) -> TodoAnswer:
    agent = actor.agent
    stored = store.load(agent)
    if not arguments.peek:
        if _would_be_news(agent, arguments.session, stored):
            with database.writing(agent.pk):
                _mark_seen(agent, arguments.session, stored)
        heard_from(agent)
    return {"todos": list(stored.todos.values()), "warnings": []}


def write(actor: AgentActor, arguments: WriteArguments) -> TodoAnswer:
    session = arguments.session
    with changing_call(actor) as agent:
        stored = store.load(agent)
        todos, warnings = merging.merged(stored.todos, arguments.todos, _now())
        if _would_be_news(agent, session, stored):
            _mark_seen(agent, session, stored)
            raise StaleList(
                "Another session or a person changed this list since you last saw it, so nothing was written. "
                "`todos` is the list as it stands: write again, with the items in it that should stay.",
                beside={"todos": list(stored.todos.values())},
                on_record=True,
            )
        todos = _replace(actor, agent, stored, todos, writer=session, seen_by=session)
    return {"todos": todos, "warnings": warnings}


def write_own(actor: AgentActor, session: str, drafts: Sequence[Draft]) -> None:
    """Like `write`, but among the items that this session wrote. A client's own todo tool knows no others."""
    with changing_call(actor) as agent:
        stored = store.load(agent)
        own_ids = set(agent.todos.filter(session=session).values_list("key", flat=True))
        own = {key: todo for key, todo in stored.todos.items() if key in own_ids}
        others = {key: todo for key, todo in stored.todos.items() if key not in own_ids}
        drafts = [{**draft, "id": None} if draft.get("id") in others else draft for draft in drafts]
        todos, _ = merging.merged(own, drafts, _now())
        up_to_date = not others or not _would_be_news(agent, session, stored)
        seen_by = session if up_to_date else None
        _replace(actor, agent, stored, [*others.values(), *todos], writer=session, seen_by=seen_by)


def add(actor: PersonActor, agent_name: str, content: str, priority: str = "medium") -> None:
    """A reviewer's addition to an agent's list."""
    agent = access.get_agent(actor, agent_name)
    access.require_reviewer(actor, agent.project_id)
    item = {"content": storable(content), "status": "pending", "priority": priority}
    [draft] = WriteArguments.read({"todos": [item]}).todos
    with database.writing(agent.pk):
        agent.refresh_from_db()
        stored = store.load(agent)
        todos = [*stored.todos.values(), merging.as_todo(merging.new_id(), draft, None, _now())]
        _replace(actor, agent, stored, todos, writer=None, seen_by=None)


def _replace(
    actor: Actor,
    agent: Agent,
    stored: StoredList,
    todos: list[Todo],
    *,
    writer: str | None,
    seen_by: str | None,
) -> list[Todo]:
    todos = merging.within_limit(todos)
    after = store.save(agent, stored, todos, writer=writer, seen_by=seen_by)
    if after is not stored:
        changed = [todo for todo in todos if todo is not stored.todos.get(todo["id"])]
        removed_open = [
            todo for key, todo in stored.todos.items() if key not in after.todos and todo["status"] != "completed"
        ]
        record(
            actor,
            "todos.written",
            agent,
            session=writer,
            total=len(todos),
            changed=changed,
            removed_open=removed_open,
        )
    return todos


def _would_be_news(agent: Agent, session: str, stored: StoredList) -> bool:
    """Whether the list has open items, and has changed since this session last saw it."""
    if agent.todos_seen_by == session and agent.todos_stamp == stored.stamp:
        return False
    if all(todo["status"] == "completed" for todo in stored.todos.values()):
        return False
    return not agent.sessions.filter(key=session, todos_stamp=stored.stamp).exists()


def _mark_seen(agent: Agent, session: str, stored: StoredList) -> None:
    Session.objects.update_or_create(agent=agent, key=session, defaults={"todos_stamp": stored.stamp})


def _now() -> str:
    return timestamp(timezone.now())
