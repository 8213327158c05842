"""Who has each part of an agent's list, and whether they are still there."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from tidepool.protocol import limits
from workplans.models import Session
from workplans.sessions.tracking import GONE_AFTER
from workplans.todos.items import Todo
from workplans.todos.store import PERSON, SESSIONLESS, StoredList, Writer


class Presence(Enum):
    LIVE = auto()  # its hook has just been heard from
    UNSURE = auto()  # it has no hook, has gone quiet (waiting, or killed), or is only guessed to have been cleared
    GONE = auto()  # it has ended, or has been silent for a day
    NOBODY = auto()  # a person added these, and no session has taken them


@dataclass(frozen=True)
class Owner:
    writer: Writer
    session: Session | None
    presence: Presence
    active_at: float
    left_at: float = 0

    @cached_property
    def label(self) -> str:
        """As in "Claude Code, fix-login (ended)"."""
        if self.writer == PERSON:
            return "Added by a person"
        place = ", ".join(self.session.place) if self.session else ""
        name = place or (f"Session {self.writer.session}" if self.writer.session else "No session")
        notes = ["subagent"] * bool(self.writer.subagent) + ["ended"] * (self.presence is Presence.GONE)
        return f"{name} ({', '.join(notes)})" if notes else name

    def marks(self, todo: Todo) -> Todo:
        """The item as anybody else is shown it."""
        return {**todo, "session": self.writer.session, "owner": self.label}


def sessions_of(lists: Mapping[int, StoredList], also: str | None = None) -> dict[tuple[int, str], Session]:
    """The sessions that wrote these agents' lists, by agent and key, in one query."""
    keys = {writer.session for stored in lists.values() for writer in stored.parts} | {also}
    found = Session.objects.filter(agent__in=list(lists), key__in=keys - {None})
    return {(session.agent_id, session.key): session for session in found}


def of(agent_id: int, stored: StoredList, sessions: Mapping[tuple[int, str], Session]) -> dict[Writer, Owner]:
    written: dict[str | None, float] = {}  # a subagent's list lasts as long as its session's
    for writer, part in stored.parts.items():
        written[writer.session] = max(written.get(writer.session, 0), *part.written_at.values())
    return {
        writer: Owner(writer, None, Presence.NOBODY, written[None])
        if writer.session is None
        else _owner(writer, sessions.get((agent_id, writer.session)), written[writer.session])
        for writer in stored.parts
    }


def whole_lists(lists: Mapping[int, StoredList]) -> dict[int, list[Todo]]:
    """For a person. Each item has the id that its writer gave it, so two sessions' ids may be the same."""
    sessions = sessions_of(lists)
    owners = {agent_id: of(agent_id, stored, sessions) for agent_id, stored in lists.items()}
    return {
        agent_id: [todo if by == SESSIONLESS else owners[agent_id][by].marks(todo) for by, todo in stored.in_order()]
        for agent_id, stored in lists.items()
    }


def _owner(writer: Writer, session: Session | None, written_at: float) -> Owner:
    heard_at = session.seen_at.timestamp() if session and session.seen_at else 0
    active_at, now = max(heard_at, written_at), time.time()
    state = session.state if session else Session.State.OPEN
    # A caller with no hook may go on writing under the name of a session that has ended.
    if state == Session.State.ENDED and heard_at >= written_at:
        return Owner(writer, session, Presence.GONE, active_at, left_at=active_at)
    if now > (given_up_at := active_at + GONE_AFTER.total_seconds()):
        return Owner(writer, session, Presence.GONE, active_at, left_at=given_up_at)
    is_live = state == Session.State.OPEN and writer.session and now - heard_at < limits.STALLED_AFTER_SECONDS
    return Owner(writer, session, Presence.LIVE if is_live else Presence.UNSURE, active_at)
