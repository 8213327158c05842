"""What the hook answered before each write or command, so that one which ran anyway can be told from the rest."""

from __future__ import annotations

import time

from tidepool.hooks.memory import checksum
from tidepool.protocol import quick_json
from tidepool.protocol.failures import Refused

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from tidepool.hooks.events import Event
    from tidepool.hooks.session import Session

PASSED, REFUSED = "passed", "refused"


def note(session: Session, event: Event, verdict: str) -> None:
    if event.command or event.paths_written:
        # Where calls have no id, several that look alike may be under way.
        session.memory[f"{_fact(event, verdict)}-{time.time_ns()}"] = "yes"


def of(session: Session, event: Event) -> str | None:
    """After a call: None if the hook never saw it. Of two that look alike, the one that ran is the one that passed."""
    return next((verdict for verdict in (PASSED, REFUSED) if session.memory.facts(_fact(event, verdict))), None)


def use_up(session: Session, event: Event, verdict: str | None) -> None:
    for fact in session.memory.facts(_fact(event, verdict))[:1] if verdict else ():
        session.memory.drop(fact)


def keep_for_later(session: Session, report: dict[str, Any]) -> None:
    """A refused call has run while the server is away."""
    content = quick_json.dumps(report)
    session.memory[f"unreported-{checksum(content)}"] = content


def report_the_kept(session: Session) -> None:
    for fact in session.memory.facts("unreported-"):
        try:  # noqa: SIM105 (contextlib is one more import)
            session.post("hook", quick_json.loads(session.memory[fact]))
        except (Refused, ValueError):
            pass  # the server will never take it, or another hook has just sent it
        session.memory.drop(fact)


def _fact(event: Event, verdict: str) -> str:
    return f"{verdict}-{checksum(event.call_id or repr((event.tool, event.command, event.paths_written)))}"
