"""Telling the server what the agent did: commands, writes, changes in the checkout and native todos."""

from __future__ import annotations

from tidepool.hooks import calls, drift
from tidepool.hooks.events import Event
from tidepool.hooks.session import Session


def report_call(session: Session, event: Event) -> None:
    if event.task is not None:
        session.report("task", **event.task)
        return
    if calls.plan_files(event):
        return
    # Changes first: what a test run leaves behind is not a write since that run.
    watched = report_drift(session)
    if command := calls.command(event):
        session.report("ran", command=command, succeeded=event.succeeded, checkout_watched=watched)
    elif paths := calls.written(event):
        session.report("wrote", paths=paths, cwd=event.cwd, checkout_watched=watched)


def report_drift(session: Session) -> bool:
    """Whether git shows what changes in this session's folder."""
    return bool(session.executing) and drift.report(session)


def report_todos(session: Session, event: Event) -> None:
    session.report("todos", todos=event.todos, subagent=event.subagent)
