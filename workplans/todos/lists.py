"""Reading and changing an agent's todo list. A writer that is alone on it needs no query about sessions."""

from collections.abc import Sequence

from django.utils import timezone

from tidepool.protocol import limits
from workplans.accounts import access
from workplans.accounts.rate_limit import changing_call
from workplans.events.actors import Actor, AgentActor, PersonActor
from workplans.events.log import record
from workplans.models import Agent, Session
from workplans.sessions.tracking import heard_from
from workplans.support import database
from workplans.support.errors import Invalid, StaleList
from workplans.support.text import storable, timestamp
from workplans.todos import merging, owners, store
from workplans.todos.items import Draft, ReadArguments, Todo, TodoAnswer, WriteArguments
from workplans.todos.sharing import Outcome, View
from workplans.todos.store import PERSON, Part, StoredList, Writer


def read(actor: AgentActor, arguments: ReadArguments) -> TodoAnswer:
    agent, writer = actor.agent, Writer(arguments.session)
    stored = store.load(agent)
    if stored.has_others_than(writer):
        view = view_of(agent, stored, writer)
        todos = view.todos()
        if not arguments.peek and view.has_news:
            with database.writing(agent.pk):
                _mark_seen(agent, view)
    else:
        todos = list(stored.of(writer).todos.values())
    if not arguments.peek:
        heard_from(agent)
    return {"todos": todos, "warnings": []}


def write(actor: AgentActor, arguments: WriteArguments) -> TodoAnswer:
    with changing_call(actor) as agent:
        return _write(actor, agent, Writer(arguments.session), arguments.todos, native=False)


def write_native(actor: AgentActor, writer: Writer, drafts: Sequence[Draft]) -> None:
    """The list of a client's own todo tool."""
    with changing_call(actor) as agent:
        _write(actor, agent, writer, drafts, native=True)


def add(actor: PersonActor, agent_name: str, content: str, priority: str = "medium") -> None:
    """A reviewer's addition to an agent's list."""
    agent = access.get_agent(actor, agent_name)
    access.require_reviewer(actor, agent.project_id)
    item = {"content": storable(content), "status": "pending", "priority": priority}
    [draft] = WriteArguments.read({"todos": [item]}).todos
    with database.writing(agent.pk):
        agent.refresh_from_db()
        stored = store.load(agent)
        todos = [*stored.of(PERSON).todos.values(), merging.as_todo(merging.new_id(), draft, None, _now())]
        _save(actor, agent, stored, PERSON, Outcome({PERSON: merging.within_limit(todos)}, []))


def view_of(agent: Agent, stored: StoredList, writer: Writer) -> View:
    sessions = owners.sessions_of({agent.pk: stored}, also=writer.session)
    own = sessions.get((agent.pk, writer.session or ""))
    return View(stored, writer, owners.of(agent.pk, stored, sessions), own.todos_seen_at if own else None)


def _write(actor: AgentActor, agent: Agent, writer: Writer, drafts: Sequence[Draft], *, native: bool) -> TodoAnswer:
    stored = store.load(agent)
    if not stored.has_others_than(writer):
        todos, warnings = merging.merged(stored.of(writer).todos, drafts, _now())
        _save(actor, agent, stored, writer, Outcome({writer: todos}, warnings))
        return {"todos": todos, "warnings": warnings}

    merging.refuse_duplicates([draft.get("id") or "" for draft in drafts])
    view = view_of(agent, stored, writer)
    outcome = view.written(drafts, _now(), native=native)
    if outcome.is_stale:
        _mark_seen(agent, view)
        raise StaleList(
            "Another session or a person changed this list since you last saw it, so nothing was written. "
            "`todos` is the list as it stands: write again, with the items in it that you will do. Those of a "
            "session that has ended are dropped if you leave them out.",
            beside={"todos": view.todos()},
            on_record=True,
        )
    after = _save(actor, agent, stored, writer, outcome)
    todos = View(after, writer, view.owners, view.seen_at).after_write(outcome.echoed)
    return {"todos": todos, "warnings": outcome.warnings}


def _save(actor: Actor, agent: Agent, stored: StoredList, writer: Writer, outcome: Outcome) -> StoredList:
    before = sum(len(part.todos) for part in stored.parts.values())
    total = before + sum(len(todos) - len(stored.of(owner).todos) for owner, todos in outcome.lists.items())
    if total > max(before, limits.AGENT_TODOS):
        problem = (
            f"This agent's sessions have {before} todos, and the limit is {limits.AGENT_TODOS}, so nothing was "
            "written. Finish or drop some. todo_write drops those that ended sessions left behind."
        )
        raise Invalid.at({"todos": problem})
    after = store.save(agent, stored, writer, outcome.lists, outcome.taken)
    if after is stored:
        return stored
    changed: list[Todo] = []
    removed_open: list[Todo] = []
    lists = []
    taken = set(outcome.taken.values())
    for owner in outcome.lists:
        old, new = stored.of(owner).todos, after.of(owner).todos
        written = [todo for key, todo in new.items() if todo is not old.get(key)]
        changed += written
        lists.append(_described(owner, stored.of(owner), after.of(owner), written))
        removed_open += [
            todo
            for key, todo in old.items()
            if key not in new and todo["status"] != "completed" and (owner, key) not in taken
        ]
    session = f"{writer.session}/{writer.subagent}" if writer.subagent else writer.session
    record(
        actor,
        "todos.written",
        agent,
        session=session,
        total=total,
        changed=changed,
        removed_open=removed_open,
        lists=lists,
    )
    return after


def _described(owner: Writer, before: Part, after: Part, written: list[Todo]) -> dict[str, object]:
    """What a write did to one writer's part. Its items are the next `changed` of those in the event."""
    moved = {key: place for key, place in after.positions.items() if place != before.positions.get(key)}
    return {
        "writer": list(owner),
        "changed": len(written),
        "positions": moved | {todo["id"]: after.positions[todo["id"]] for todo in written},
        "removed": list(before.todos.keys() - after.todos.keys()),
    }


def _mark_seen(agent: Agent, view: View) -> None:
    # Not the time now: an item that is being written at this moment is not in the view.
    seen_at = max(item.news_at for item in view.others.values())
    Session.objects.update_or_create(agent=agent, key=view.writer.session, defaults={"todos_seen_at": seen_at})


def _now() -> str:
    return timestamp(timezone.now())
