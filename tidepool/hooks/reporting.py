"""Telling the server what the agent did: commands, writes, changes in the checkout and native todos."""

from __future__ import annotations

from tidepool.hooks import calls, drift, summaries
from tidepool.hooks.events import PREFIX, Answer, Event
from tidepool.hooks.session import Session


def report_call(session: Session, event: Event) -> Answer:
    if event.task is not None:
        session.report("task", **event.task)
    elif command := calls.command(event):
        # Changes first: what a test run leaves behind is not a write since that run.
        watched = report_drift(session)
        result = {"succeeded": event.succeeded, "output_says_passed": summaries.says_passed(event.output)}
        if advice := session.report("ran", command=command, checkout_watched=watched, **result).get("advice"):
            return Answer(context=f"{PREFIX}{advice}")
    elif (paths := calls.written(event)) and not calls.plan_files(event):
        session.report("wrote", paths=paths, cwd=event.cwd, checkout_watched=report_drift(session))
    return Answer()


def report_drift(session: Session) -> bool:
    """Whether git shows what changes in this session's folder."""
    if not session.executing:
        session.report("state")  # a person may have approved since the last answer
    return bool(session.executing) and drift.report(session)


def report_todos(session: Session, event: Event) -> None:
    session.report("todos", todos=event.todos, subagent=event.subagent)
