"""Passing a client's own todo list on to the server."""

from __future__ import annotations

from tidepool.hooks.events import PREFIX, Answer, Event
from tidepool.hooks.session import Session
from tidepool.protocol.failures import Refused


def report(session: Session, event: Event) -> Answer:
    """The client's own list goes ahead whatever the server says, so a refusal has to be passed on."""
    try:
        if event.task is not None:
            session.report("task", **event.task)
        else:
            session.report("todos", todos=event.todos, subagent=event.subagent)
    except Refused as refusal:
        said = f"{PREFIX}This todo list was not saved for the person who supervises you. {refusal}"
        return Answer(context=said, notice=said)
    return Answer()
