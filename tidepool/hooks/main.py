"""`tidepool hook CLIENT`: one event on stdin, one answer on stdout, whatever goes wrong.

The clients let a call through when its hook crashes or hangs, so neither may escape from here.
"""

from __future__ import annotations

import os
import sys

from tidepool.hooks import credentials, lineage, spool, twins
from tidepool.hooks.clients import Adapter, adapter_for, decoded
from tidepool.hooks.deadline import within
from tidepool.hooks.events import PREFIX, Answer
from tidepool.protocol import quick_json
from tidepool.protocol.clients import NAMES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

READING_SECONDS = 5


def main(argv: list[str]) -> int:
    if not argv or argv[0] not in NAMES:
        usage = f"Usage: tidepool hook {'|'.join(NAMES)}, with one of that client's events on stdin."
        asked = argv == ["--help"]
        print(usage, file=sys.stdout if asked else sys.stderr, flush=True)
        return 0 if asked else 2
    if "--visiting" in argv or ("--if-connected" in argv and not _is_connected()):
        print(quick_json.dumps(_reply_to_a_visitor(argv[0])), flush=True)
        return 0
    if "--waiter" in argv:
        return _wait_in_the_background(argv[0])
    if "--worker" in argv:
        os.setsid()  # out of the hook's process group, which a client may end
        from tidepool.hooks import background

        background.work(argv[0], argv[-1])
        return 0
    source = "user" if "--user" in argv else "project"
    reply, answer = respond(argv[0], _read_stdin, source, has_waiter="--with-waiter" in argv)
    try:
        print(output := quick_json.dumps(reply), flush=True)
    except BrokenPipeError:
        return 0  # the client has gone, so nothing was delivered
    if answer.once_printed:
        answer.once_printed(output)
    return 0


def _wait_in_the_background(client: str) -> int:
    """A waiter guards nothing, and the main hook tells the person whatever is wrong."""
    from tidepool.hooks import waking

    try:
        adapter = adapter_for(client, decoded(within(READING_SECONDS, _read_stdin)))
        event = adapter.event()
        if event and not event.subagent and waking.should_wake(event):
            return adapter.wake(lineage.on_screen(event.session), waking.WAKE_UP)
    except Exception as error:
        print(f"{PREFIX}{type(error).__name__}: {error}", file=sys.stderr, flush=True)
        return 1
    return 0


def _is_connected() -> bool:
    """Only Windows asks here. Elsewhere a shell script has, before Python starts."""
    return any(credentials.locate(folder)[0] for folder in (".", os.environ.get("CLAUDE_PROJECT_DIR", ".")))


def _reply_to_a_visitor(client: str) -> dict[str, Any]:
    """In a folder that is not connected, only a gate's refusal blocks a call, and never a fault of the hook's."""
    from tidepool.hooks import visits

    try:
        adapter = adapter_for(client, decoded(within(READING_SECONDS, _read_stdin)))
        event = adapter.event() if adapter.kind == "before" else None
        return adapter.reply(Answer(block=visits.objection(event, None))) if event else {}
    except Exception:
        return {}


def respond(
    client: str, read: Callable[[], bytes], source: str = "project", *, has_waiter: bool = False
) -> tuple[dict[str, Any], Answer]:
    """The reply in the client's format, and what it says."""
    try:
        raw = within(READING_SECONDS, read)
        if twins.is_answered(client, raw, source):
            return {}, Answer()
        adapter = adapter_for(client, decoded(raw))
    except Exception as error:
        if client == "copilot":
            return {"permissionDecision": "deny", "permissionDecisionReason": _crashed(error)}, Answer()
        return {"decision": "block", "reason": _crashed(error)}, Answer()  # all the others accept this
    try:
        answer = _answer(client, adapter, has_waiter)
        return adapter.reply(answer), answer
    except Exception as error:
        harmless = adapter.kind != "before" or adapter.client.only_reads(adapter.tool)
        return adapter.reply(Answer(notice=_crashed(error)) if harmless else Answer(block=_crashed(error))), Answer()


def _answer(client: str, adapter: Adapter, has_waiter: bool) -> Answer:
    event = within(READING_SECONDS, adapter.event)
    if event is None:
        return Answer()
    event.has_waiter |= has_waiter
    if event.awaits_answers:  # this is all that Claude Code does when the person dismisses the dialog
        import signal

        signal.signal(signal.SIGTERM, lambda *_: setattr(event, "is_interrupted", lambda: True))
    if event.kind == "start" and (connection := credentials.locate(event.project or event.cwd)[1]).get("local"):
        from tidepool.hooks import local_server

        local_server.bring_up(connection)
    if spool.files(client):
        from tidepool.hooks import background

        background.catch_up(client, event)
    from tidepool.hooks import core

    return core.handle(event)


def _crashed(error: Exception) -> str:
    return (
        f"{PREFIX}The hook failed ({type(error).__name__}: {str(error)[:300]}), so writes are refused. "
        "Ask the user to run `tidepool doctor` in the project's folder; it names the cure."
    )


def _read_stdin() -> bytes:
    # Unbuffered, because Python cannot exit while a thread holds the lock of sys.stdin.
    return b"".join(iter(lambda: os.read(0, 1 << 20), b""))
