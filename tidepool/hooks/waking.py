"""The waiter: a hook in the background that wakes an idle model when a person has responded.

It delivers nothing. It only sends the model to `plan_status`, so a wake-up that is lost or late loses nothing.
"""

from __future__ import annotations

import os
import time

from tidepool.hooks import dialogs, lineage, listening, memory, watching
from tidepool.hooks.events import PREFIX, Event
from tidepool.hooks.session import Session
from tidepool.protocol import limits, statuses
from tidepool.protocol.failures import Outage, Refused

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tidepool.hooks.listening import Outcome

WAKE_UP = f"{PREFIX}A person has responded in Tidepool. Call plan_status to read what they said, and follow its `next`."
# The main hook starts at the same moment, and may still have to submit the plan or to resume the conversation.
_HEAD_START_SECONDS = 25
# Time for a hook or a tool call that was also waiting to deliver the words, so that the model isn't told twice.
_GRACE_SECONDS = 1.5


def should_wake(event: Event) -> bool:
    """Waits. The newest waiter of a conversation ends the one before it."""
    session = Session.of(event, follows=False)
    if session is None or not event.can_be_woken or (event.kind == "before" and event.plan is None):
        return False
    if listening.client_is_gone():  # one that was given up as it started must not end the one that came after it
        return False
    session.memory["waiter"] = own = f"{os.getpid()} {time.time()}"
    started = time.monotonic()

    def is_early() -> bool:
        is_prepared = event.plan is None and event.kind != "start"
        return not is_prepared and time.monotonic() - started < _HEAD_START_SECONDS

    def conversation() -> str:
        return lineage.on_screen(event.session)

    def is_unwanted() -> bool:
        now = memory.of_session(conversation())
        return now["waiter"] != own or (lineage.has_ended(now) and not is_early())

    def ask(seconds: float) -> Outcome:
        session.key = conversation()
        session.memory = memory.of_session(session.key)
        if lineage.is_gone(session.memory):  # the next conversation is about to take over
            return {"may_be_called": True}
        outcome = _look(session, seconds)
        if outcome.get("wake"):
            time.sleep(_GRACE_SECONDS)
            outcome = _look(session, 0)
        if session.key != conversation() or lineage.is_gone(session.memory):
            return {"may_be_called": True}
        if outcome.get("wake") and _is_left_to_the_dialog(session, event, outcome):
            return {"may_be_called": True}
        return outcome

    def is_pending(outcome: Outcome) -> object:
        return not outcome.get("wake") and (outcome.get("may_be_called") or is_early())

    watching.keep_looking(session)
    try:
        outcome = listening.listen(ask, is_pending, is_unwanted, outage_seconds=limits.HOOK_WAIT_SECONDS)
    except (Outage, Refused):
        return False  # the main hook tells the person
    if not outcome.get("wake") or is_unwanted():
        return False
    session.memory["woken_for"] = outcome["told"]
    return True


def waiting_at(url: object) -> str:
    return f"{PREFIX}Waiting for a person at {url} ."


def _look(session: Session, seconds: float) -> Outcome:
    return session.post("hook", {"event": "wake", "told": session.memory["woken_for"], "wait": seconds})


def _is_left_to_the_dialog(session: Session, event: Event, outcome: Outcome) -> bool:
    """A new turn would close the client's own "implement this plan?", and would still be in plan mode."""
    is_approved = (outcome.get("plan") or {}).get("status") == statuses.EXECUTING
    if not (event.asks_again and is_approved):
        return False
    event.asks_again, session.memory["woken_for"] = False, outcome["told"]
    dialogs.show(session, event, dialogs.second_approval())
    return True
