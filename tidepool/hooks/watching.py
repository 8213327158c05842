"""Noticing that a file changes while the plan that names it waits for a person."""

from __future__ import annotations

import _thread
import os
import time

from tidepool.hooks import running
from tidepool.hooks.memory import Memory, checksum
from tidepool.protocol import quick_json
from tidepool.protocol.failures import Outage, Refused

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from tidepool.hooks.session import Session

    Watch = dict[str, Any]  # as the server gives it; a baseline also has `since` and `files`

LOOK_SECONDS = 3
_MOST_REPORTED = 200
_looking = _thread.allocate_lock()


def look(session: Session, watch: list[Watch] | None) -> None:
    """After a report, whose answer lists the plans that wait in this checkout. Any other gets its last look."""
    baselines = _baselines(session)
    if not isinstance(watch, list) or not (watch or baselines.facts("")):
        return
    waiting = {checksum(plan["plan_id"]): plan for plan in watch}
    with _looking:
        for name in {*baselines.facts(""), *waiting}:
            _look_at(session, name, waiting.get(name))


def before_writing(session: Session) -> None:
    """The gate's answer has no list of waiting plans, so ask for one if this session's plan is still watched."""
    if checksum(session.executing) in _baselines(session).facts(""):
        session.report("state")


def keep_looking(session: Session) -> None:
    """While this process waits for a person, so that they see a change before they decide."""

    def again() -> None:
        while True:
            time.sleep(LOOK_SECONDS)
            with _looking:
                for name in _baselines(session).facts(""):
                    if text := _baselines(session)[name]:
                        _look_at(session, name, quick_json.loads(text))

    _thread.start_new_thread(again, ())


def submitted(plan_id: str) -> Memory:
    """What `tidepool submit` notes of a plan: the `file` that it read, and `from` which revision and checkout."""
    return Memory("submitted", plan_id)


def _baselines(session: Session) -> Memory:
    return Memory("watch", f"{session.token} {session.root}")


def _look_at(session: Session, name: str, plan: Watch | None) -> None:
    baselines = _baselines(session)
    baseline = quick_json.loads(baselines[name] or "null")
    try:
        if baseline and not (plan and plan["hold"] == baseline["hold"]):
            if not (plan and plan["paused"]):  # otherwise it has run in between, and its files were free
                _compare(session, baseline)
            baselines.drop(name)
            baseline = None
        if plan:
            fresh = {**plan, "since": time.time() - plan["seconds_ago"], "files": None}
            baselines[name] = quick_json.dumps(_compare(session, baseline or fresh))
    except (Outage, Refused):
        pass  # the baseline stays, so a later look reports the same changes


def _compare(session: Session, baseline: Watch) -> Watch:
    """Report what differs from the baseline. Returns the next one."""
    from tidepool.hooks import fingerprints

    allowed = _allowed_before(session, baseline)  # asked first, since such a call may end during the look
    before, since = baseline["files"], baseline["since"]
    files, is_whole = fingerprints.of(session.root, baseline["paths"], before or {})
    if before is not None:
        changed = fingerprints.changes(session.root, before, files, new_since=0 if is_whole else since)
    else:  # A paused plan's files were rightly being written until just now.
        changed = {} if baseline["paused"] else fingerprints.modified(files, since)
    if allowed is not None:
        allowed |= {os.path.realpath(submitted(baseline["plan_id"])["file"]), *_plan_files(session, list(changed))}
        disturbed = [
            {"path": path, "seconds_ago": max(0.0, time.time() - at)}
            for path, at in changed.items()
            if os.path.realpath(os.path.join(session.root, path)) not in allowed
        ]
        if disturbed:
            report = {"event": "disturbed", "plan_id": baseline["plan_id"], "disturbed": disturbed[:_MOST_REPORTED]}
            session.post("hook", report)
    return {**baseline, "files": files}


def _allowed_before(session: Session, baseline: Watch) -> set[str] | None:
    """The files of calls that were passed before the wait began, and still run. None if that could be any file."""
    earlier = [call for call in running.calls() if call["root"] == session.root and call["at"] < baseline["since"] + 1]
    if baseline["paused"] and any(call["shell"] and call["plan"] == baseline["plan_id"] for call in earlier):
        return None
    return {path for call in earlier for path in call["paths"]}


def _plan_files(session: Session, paths: list[str]) -> list[str]:
    """Some clients keep their own plan in the project."""
    if not paths:
        return []
    from tidepool.protocol.toolnames import ANY_CLIENT

    real = [os.path.realpath(os.path.join(session.root, path)) for path in paths]
    own = os.path.realpath(session.memory["plan_file"])
    return [path for path in real if path == own or ANY_CLIENT.is_plan_file(path.replace(os.sep, "/"))]
