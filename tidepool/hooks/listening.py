"""Asking the server again and again until a person acts, for as long as anybody wants the answer."""

from __future__ import annotations

import os
import select
import time

from tidepool.hooks.deadline import Unwanted, unless
from tidepool.protocol import limits
from tidepool.protocol.failures import Outage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Outcome = dict[str, Any]

RESTART_SECONDS = 90  # how long the server may be away before a wait that holds up the client gives up
_PAUSE_SECONDS = 0.5


def longest_wait() -> float:
    asked = os.environ.get("TIDEPOOL_HOOK_WAIT", "").strip()
    return min(int(asked), limits.HOOK_WAIT_SECONDS) if asked.isdecimal() else limits.HOOK_WAIT_SECONDS


def listen(
    ask: Callable[[float], Outcome],
    is_pending: Callable[[Outcome], object],
    unwanted: Callable[[], bool],
    *,
    seconds: float | None = None,
    outage_seconds: float = RESTART_SECONDS,
) -> Outcome:
    """The last answer to `ask`, which is given the seconds that it may wait. Empty if it is no longer wanted."""
    give_up = time.monotonic() + min(longest_wait(), seconds or limits.HOOK_WAIT_SECONDS)

    def is_unwanted() -> bool:
        return unwanted() or client_is_gone()

    def keep_asking() -> Outcome:
        away_since = 0.0
        while not is_unwanted():
            started = time.monotonic()
            try:
                outcome = ask(max(0, min(limits.WAIT_SECONDS, give_up - started)))
                if not is_pending(outcome) or time.monotonic() >= give_up:
                    return outcome
                away_since = 0.0
            except Outage:
                away_since = away_since or time.monotonic()
                if time.monotonic() > min(away_since + outage_seconds, give_up):
                    raise
            if time.monotonic() - started < _PAUSE_SECONDS:
                time.sleep(_PAUSE_SECONDS)
        return {}

    try:
        return unless(is_unwanted, keep_asking)
    except Unwanted:
        return {}


def client_is_gone() -> bool:
    """Whether nobody reads the hook's output any more. Windows has no way to ask."""
    if not hasattr(select, "poll"):
        return False
    output = select.poll()
    output.register(1, select.POLLERR | select.POLLHUP)
    return bool(output.poll(0))
