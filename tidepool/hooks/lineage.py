"""Which conversation a new one took over from, by a clear or a fork.

No client's event names the earlier one, so the hook notes which conversation each terminal is on. Those notes link
two conversations only when the client itself says that one replaced another.
"""

from __future__ import annotations

import os
import time

from tidepool.hooks import memory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tidepool.hooks.events import Event

# A client starts the next conversation as soon as the hooks of the last one have ended.
_HAND_OVER_SECONDS = 20
_INHERITED = ("held", "executing", "plan_file")


def follow(event: Event, root: str) -> None:
    """Note what this event says of its conversation. It needs no server."""
    own = memory.of_session(event.session)
    here = memory.Memory("checkout", f"{event.client.name} {root}")
    terminal = memory.Memory("terminal", f"{event.client.name} {event.terminal}")
    if (event.continues or event.took_over) and not (own["continues"] or own["cleared"]):
        earlier = event.continues or (terminal["session"] if event.terminal else _just_left(here))
        if earlier and earlier != event.session:
            _inherit(own, earlier)
            here.drop(f"left-{memory.checksum(earlier)}")
        else:
            own["cleared"] = "yes"
            own["held"] = own["held"] or _any_held(here)
    if event.kind == "end":
        here.drop(f"open-{memory.checksum(event.session)}")
        if event.makes_way:
            here[f"left-{memory.checksum(event.session)}"] = event.session
    else:
        here[f"open-{memory.checksum(event.session)}"] = event.session
    if event.terminal:
        terminal["session"] = event.session


def _inherit(own: memory.Memory, earlier: str) -> None:
    theirs = memory.of_session(earlier)
    for fact in _INHERITED:
        own[fact] = own[fact] or theirs[fact]
    own["continues"] = earlier


def _just_left(here: memory.Memory) -> str:
    """The conversation that made way a moment ago. If two did, nothing says which is this terminal's."""
    since = time.time() - _HAND_OVER_SECONDS
    recent = [fact for fact in here.facts("left-") if os.path.getmtime(os.path.join(here.folder, fact)) > since]
    return here[recent[0]] if len(recent) == 1 else ""


def _any_held(here: memory.Memory) -> str:
    return "yes" if any(memory.of_session(here[fact])["held"] for fact in here.facts("")) else ""
