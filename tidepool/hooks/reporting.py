"""Telling the server what the agent did: commands, writes and changes in the checkout."""

from __future__ import annotations

import re

from tidepool.hooks import verdicts
from tidepool.hooks.changes import calls, tracking
from tidepool.hooks.events import PREFIX, Answer, Event
from tidepool.hooks.places import is_in, real_path
from tidepool.hooks.session import Session
from tidepool.protocol.commands import NOT_TRIED
from tidepool.protocol.failures import Outage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_TAIL_CHARACTERS = 2000
_COLOUR = r"\x1b\[[\d;]*m"
_FAILED = r"(?m)\b[1-9]\d* (failed|failing|failures?|errors?)\b|\bFAIL(ED)?\b|^# fail [1-9]"
_DOUBTFUL = r"(?i)error|interrupt|traceback|panic|killed|aborted|segmentation|not found"
_PASSED = r"(?m)\b[1-9]\d* (passed|passing)\b|^(OK\b|ok +\t|# fail 0|All checks passed|Success: no issues)"
# `tidepool try` or its sandbox did not start, or it was the sandbox that stopped a write.
_SANDBOX_FAILED = (
    rf"{NOT_TRIED} |\bbwrap: |sandbox-exec: |[Rr]ead-only file system|Value too large for defined data type"
    r"|tidepool'?: (command not found|not found|No such file|Permission denied)|(found|directory): \S*tidepool\b"
    r"|tidepool' is not recognized|No such command 'try'|keeps the project read-only[\s\S]*Operation not permitted"
)


def report_call(session: Session, event: Event) -> Answer:
    if not (event.command or event.paths_written):
        return Answer()
    verdict = verdicts.of(session, event)
    try:
        if event.may_not_have_run and verdict != verdicts.PASSED:
            return Answer()
        return _report_work(session, event, verdict)
    except Outage:
        if verdict == verdicts.REFUSED:
            what = {"event": "ran", "command": event.command} if event.command else {"event": "wrote"}
            paths = [real_path(path, event.cwd) for path in event.paths_written]
            verdicts.keep_for_later(session, {**what, "paths": paths, "verdict": verdict})
        raise
    finally:
        verdicts.use_up(session, event, verdict)  # only now, in case a worker is killed and another takes over


def _report_work(session: Session, event: Event, verdict: str | None) -> Answer:
    # Changes go first, so that the files which a test run leaves behind don't make that run look out of date.
    watched = tracking.after_call(session, event)
    ended = "" if tracking.is_behind(session) else calls.name_of(event)
    facts = {"verdict": verdict, "checkout_watched": watched, "ended": ended}
    if event.command:
        return _report_command(session, event, facts)
    is_inside = all(is_in(real_path(path, event.cwd), session.root) for path in event.paths_written)
    if event.may_not_have_run or (watched and is_inside and verdict == verdicts.PASSED):  # git has said all there is
        session.report("state", ended=ended)
    else:
        session.report("wrote", paths=event.paths_written, **facts)
    return Answer()


def _report_command(session: Session, event: Event, facts: dict[str, Any]) -> Answer:
    result = {
        "succeeded": event.succeeded,
        "output_says_passed": says_passed(event.output),
        "sandbox_failed": "try" in event.command and bool(re.search(_SANDBOX_FAILED, event.output)),
        "outdated": tracking.has_changed_since(session, event),
        "is_away": tracking.is_away(session, event),
    }
    advice = session.report("ran", command=event.command, **result, **facts).get("advice")
    if event.ended_at and advice is not None:  # the model has gone on, so it is told before it completes a step
        session.memory["advice"] = advice
    return Answer(context=f"{PREFIX}{advice}" if advice else "")


def says_passed(output: str) -> bool | None:
    """What a test runner's last lines say, for a run whose exit status is hidden. None if they are unclear."""
    tail = re.sub(_COLOUR, "", output[-_TAIL_CHARACTERS:])
    if re.search(_FAILED, tail):
        return False
    return True if re.search(_PASSED, tail) and not re.search(_DOUBTFUL, tail) else None
