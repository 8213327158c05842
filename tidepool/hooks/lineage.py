"""Which conversation a new one took over from, by a clear or a fork. None of this needs the server.

No client's event names the earlier conversation, so the hook notes where each one runs. Those notes link two
conversations only when the client itself says that one has replaced another.
"""

from __future__ import annotations

import time

from tidepool.hooks import memory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tidepool.hooks.events import Event
    from tidepool.hooks.memory import Memory

# The values of a conversation's "left" fact, which is empty while it is on a screen.
_MADE_WAY, _REPLACED, _ENDED = "made way", "replaced", "ended"
# A client starts the next conversation as soon as the hooks of the last one have ended.
_HAND_OVER_SECONDS = 30
_INHERITED = ("held", "executing", "revision", "handed_plan", "handed_file", "handed_text", "before_edit")


def follow(event: Event, machine: str, root: str) -> list[str]:
    """Note what this event says of its conversation. Returns those that the person has left to resume this one."""
    own = memory.of_session(event.session)
    place = f"{event.client.name} {machine} {root}"
    terminal = event.terminal and f"{event.client.name} {machine} {event.terminal}"
    is_linked = own["continues"] or own["cleared_at"]
    is_new, own["id"] = not own["id"], event.session
    left_behind = []
    if not is_linked and (event.continues or event.took_over):
        _link(own, event, place, terminal)
    elif terminal and event.kind == "start":
        left_behind = _that_made_way(_others(own, "terminal", terminal))
    elif terminal and is_new and len(found := _that_made_way(_others(own, "terminal", terminal))) == 1:
        _take_over(own, found[0])  # the hook missed this conversation's start, but saw the last one make way
    for other in left_behind:
        other["left"] = _ENDED

    own["place"] = place
    if terminal:
        own["terminal"] = terminal
    if event.kind == "end" and own["left"] != _REPLACED:
        own["left"] = _MADE_WAY if event.makes_way else _ENDED
    elif event.kind in ("start", "prompt") and not event.subagent:  # it has been resumed, if it had left
        own["left"] = ""
    return [other["id"] for other in left_behind]


def is_gone(conversation: Memory) -> bool:
    return bool(conversation["left"])


def has_ended(conversation: Memory) -> bool:
    """It is gone, and no other is about to take over."""
    left = conversation["left"]
    return left == _ENDED or (bool(left) and time.time() - conversation.time_of("left") > _HAND_OVER_SECONDS)


def on_screen(session: str) -> str:
    """The conversation that has this one's terminal by now."""
    passed = {session}
    while (own := memory.of_session(session))["left"] == _REPLACED and own["successor"] not in ("", *passed):
        passed.add(session := own["successor"])
    return session


def _link(own: Memory, event: Event, place: str, terminal: str) -> None:
    if event.continues:
        earlier = memory.of_session(event.continues)
        earlier["id"] = event.continues
        if event.took_over or earlier["left"] == _MADE_WAY:
            _take_over(own, earlier)
        else:  # a fork, whose original may go on in another terminal
            _inherit(own, earlier)
    elif len(found := _could_be_replaced(own, place, terminal)) == 1:
        _take_over(own, found[0])
    elif found or not event.may_be_first:
        cleared_at = event.began_at or time.time()
        own["cleared_at"] = str(cleared_at)
        others = _others(own, "place", place)
        if any(other["held"] for other in others if _was_open(other, cleared_at)):
            own["held"] = "yes"


def _could_be_replaced(own: Memory, place: str, terminal: str) -> list[Memory]:
    if terminal and (here := _others(own, "terminal", terminal)):
        return _that_made_way(here) or [other for other in here if not other["left"]]
    # Without a terminal to go by, only the moment tells. If two made way at once, either could be this one's.
    unplaced = [other for other in _others(own, "place", place) if not (terminal and other["terminal"])]
    return [other for other in _that_made_way(unplaced) if time.time() - other.time_of("left") < _HAND_OVER_SECONDS]


def _take_over(own: Memory, earlier: Memory) -> None:
    _inherit(own, earlier)
    own["waiter"] = own["waiter"] or earlier["waiter"]
    earlier["successor"], earlier["left"] = own["id"], _REPLACED


def _inherit(own: Memory, earlier: Memory) -> None:
    for fact in _INHERITED:
        own[fact] = own[fact] or earlier[fact]
    if not earlier["heard"] and (earlier["continues"] or earlier["cleared_at"]):
        # It came and went during an outage, so the server can only follow the link that it had.
        own["continues"], own["cleared_at"] = earlier["continues"], earlier["cleared_at"]
    else:
        own["continues"] = earlier["id"]


def _others(own: Memory, fact: str, value: str) -> list[Memory]:
    return [other for other in memory.of_all_sessions() if other[fact] == value and other.folder != own.folder]


def _that_made_way(conversations: list[Memory]) -> list[Memory]:
    return [conversation for conversation in conversations if conversation["left"] == _MADE_WAY]


def _was_open(conversation: Memory, moment: float) -> bool:
    left = conversation["left"]
    return left in ("", _MADE_WAY) or (left == _ENDED and conversation.time_of("left") > moment)
