"""Before a tool runs."""

from __future__ import annotations

import re

from tidepool.hooks import calls, drift, reporting
from tidepool.hooks.events import PREFIX, Answer, Event
from tidepool.hooks.server import Outage, Refused
from tidepool.hooks.session import Session
from tidepool.protocol.toolnames import only_reads, own_tool

_STARTS_A_HOLD = ("plan_enter", "plan_exit")
_STARTS_A_HOLD_BY_SHELL = r"\btidepool\s+(submit|call\s+plan_enter)\b"
_CLOSES_WORK = ("plan_step_complete", "plan_complete")


def ask(session: Session, event: Event) -> Answer:
    if calls.plan_files(event):
        return _passed(session, event)
    if refusal := session.gate(event.tool, calls.for_the_gate(event), event.cwd):
        return Answer(block=f"{PREFIX}{refusal} {event.hint}".rstrip())
    try:
        if event.todos is not None:
            reporting.report_todos(session, event)
        elif own_tool(event.tool) in _CLOSES_WORK:
            reporting.report_drift(session)
        elif session.executing and not only_reads(event.tool):
            drift.begin(session)
            if calls.written(event):  # earlier runs are out of date, even if its result is never reported
                session.report("wrote")
    except (Outage, Refused):
        pass  # the gate has answered, and a lost report does not change that
    return _passed(session, event)


def unasked(session: Session, event: Event, problem: str) -> Answer:
    """With no answer from the gate. Given a `problem`, what could write is refused with it."""
    if event.kind != "before":
        return Answer()
    if problem and (event.plan is not None or not (only_reads(event.tool) or calls.plan_files(event))):
        return Answer(block=PREFIX + problem)
    return _passed(session, event)


def _passed(session: Session, event: Event) -> Answer:
    tool, command = own_tool(event.tool), calls.command(event)
    if tool in _STARTS_A_HOLD or ("tidepool" in command and re.search(_STARTS_A_HOLD_BY_SHELL, command)):
        session.hold()
    for path in calls.plan_files(event):
        session.memory["plan_file"] = path
    if tool and session.key:
        return Answer(input={**event.input, "session": session.key})
    return Answer(input=event.input if event.redirected else None)
