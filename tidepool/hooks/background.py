"""Reporting the results of edits and commands while the agent goes on.

Each file that is still in the spool after a pause gets a worker, a process that the client does not wait for. A file is
deleted only when it has been dealt with, so if a worker is killed, the conversation's next worker or hook takes over.
Each process reports only for its own conversation, since another's may have other variables, and one does so at a time.
"""

from __future__ import annotations

import os

from tidepool.hooks import core, memory, spool, twins
from tidepool.hooks.changes import calls, tracking
from tidepool.hooks.clients import adapter_for, decoded
from tidepool.hooks.deadline import within
from tidepool.hooks.events import PREFIX, Event
from tidepool.hooks.session import Session
from tidepool.protocol import limits
from tidepool.protocol.clients import describe
from tidepool.protocol.failures import Outage, Refused

_CATCHING_UP_SECONDS = limits.GIT_SECONDS + 2


def work(client: str, path: str) -> None:
    """A worker's whole life. `path` is the file that it was started for."""
    if event := _read(client, path)[1]:
        _report_all(client, event.session)
    else:
        spool.remove(path)


def catch_up(client: str, event: Event) -> None:
    """Before an event that the server must hear of after the earlier calls, see to it that those are reported."""
    must_wait = _must_wait(event)
    if must_wait or (event.kind == "before" and _is_overdue(client, event.session)):
        try:
            within(_CATCHING_UP_SECONDS, lambda: _report_all(client, event.session, waiting=must_wait))
        except OSError:
            event.overtakes_reports = True


def settle(conversation: str) -> None:
    """For `tidepool call`, which may complete a step in the middle of a command that has changed files."""
    client, _, root = [*memory.of_session(conversation)["place"].split(" ", 2), "", ""][:3]
    if root and (session := Session.of(Event(describe(client), "before", conversation, root), follows=False)):
        try:
            _report_all(client, conversation)  # in a sandbox that keeps the memory read-only, this fails first
            tracking.settle(session, all_reported=True)
        except (OSError, Outage, Refused):
            pass  # the server knows which calls it has not heard of


def _must_wait(event: Event) -> bool:
    if event.kind == "before":
        return _concerns_the_plan(event) or calls.moves_contents(event.command) or _could_hide_a_change(event)
    if event.kind == "after":  # a result that could not be saved for a worker
        return bool(event.command)
    return event.kind in ("start", "prompt", "stop", "end")


def _concerns_the_plan(event: Event) -> bool:
    by_shell = "tidepool" in event.command or core.closes_work(event)
    return by_shell or event.own_tool.startswith("plan_") or event.plan is not None


def _could_hide_a_change(event: Event) -> bool:
    """With no plan, protected files are compared before and after each command. No other call may come between."""
    return bool(calls.name_of(event) and memory.of_session(event.session).facts("protected-"))


def _is_overdue(client: str, conversation: str) -> bool:
    events = (_read(client, path)[1] for path in spool.overdue(client))
    return any(event and event.session == conversation for event in events)


def _report_all(client: str, conversation: str, *, waiting: bool = True) -> None:
    if os.name == "nt":  # it has no spool
        return
    import fcntl

    remembered = memory.of_session(conversation)
    os.makedirs(remembered.folder, mode=0o700, exist_ok=True)
    with open(os.path.join(remembered.folder, "reporting.lock"), "ab") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | (0 if waiting else fcntl.LOCK_NB))
        except BlockingIOError:
            return
        events = _unreported(client, conversation)
        for event in events.values():  # all first, so that one look at the checkout serves them all
            _note_end(event)
        for path, event in events.items():
            _report(event)
            spool.remove(path)


def _unreported(client: str, conversation: str) -> dict[str, Event]:
    events = {}
    for path, saved_at in spool.files(client).items():
        raw, event = _read(client, path)
        if event is None or event.session != conversation:
            continue
        if twins.is_answered(client, raw, "user"):
            spool.remove(path)
        else:
            event.ended_at, events[path] = saved_at, event
    return events


def _read(client: str, path: str) -> tuple[bytes, Event | None]:
    """There is no event if the file is gone, is still being written, can't be understood or needs no report."""
    try:
        with open(path, "rb") as file:
            return (raw := file.read()), adapter_for(client, decoded(raw)).event()
    except Exception:
        return b"", None


def _note_end(event: Event) -> None:
    try:
        if (session := Session.of(event, follows=False)) and session.tracked and not event.plan_files:
            tracking.end_call(session, event)
    except Exception:
        pass  # `_report` meets the same fault, and tells of it


def _report(event: Event) -> None:
    """Nobody reads the answer now, so it is left for a later hook."""
    try:
        notice = core.handle(event).notice
    except Exception as error:  # one bad event must not keep back the others
        notice = f"{PREFIX}A call could not be reported ({type(error).__name__}: {str(error)[:300]})."
    if notice:
        memory.of_session(event.session)["notice"] = notice
