"""What Copilot CLI leaves out of its events, and keeps in a session's folder: its mode, its origin and its todos."""

from __future__ import annotations

import os

from tidepool.hooks import memory
from tidepool.hooks.clients import mapping, text, todo_list
from tidepool.protocol import quick_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from tidepool.protocol.clients import Description


class State:
    def __init__(self, client: Description, session: str) -> None:
        self.session = session
        home = os.path.dirname(client.user_settings_file())
        self.folder = os.path.join(home, "session-state", os.path.basename(session))
        self._log = os.path.join(self.folder, "events.jsonl")
        self._memory = memory.of_session(session)

    def note_mode(self, *, planning: bool) -> None:
        """The log is written a moment late, so what an event says of the mode counts until the log says more."""
        self._memory["mode"] = f"{'plan' if planning else 'other'} {self._log_size()}"

    def is_planning(self) -> bool:
        mode, _, noted_at = self._memory["mode"].partition(" ")
        for entry in self._entries(b"session.mode_changed", start=int(noted_at or 0)):
            if not entry.get("agentId"):
                mode = text(mapping(entry, "data"), "newMode")
        return mode == "plan"

    def is_interrupted(self) -> bool:
        """Whether the person has stopped this turn. Copilot CLI waits for a running hook even then."""
        start = int(self._memory["mode"].partition(" ")[2] or 0)
        types = [entry["type"] for entry in self._entries(b"abort", b"assistant.turn_start", start=start)]
        return types[-1:] == ["abort"]

    def last_words(self) -> str:
        start = int(self._memory["mode"].partition(" ")[2] or 0)
        said = [entry for entry in self._entries(b"assistant.message", start=start) if not entry.get("agentId")]
        return text(mapping(said[-1], "data"), "content") if said else ""

    def origin(self) -> tuple[bool, str]:
        """Whether the session had a life before this process met it, and the session that it was forked from."""
        resumed, original = False, ""
        for entry in self._entries(b"session.resume", b"session.info"):
            resumed = resumed or entry["type"] == "session.resume"
            data = mapping(entry, "data")
            # Forked from "NAME" (ID) as "NAME" (ID). A fork's log also has its original's older entries.
            message = text(data, "message")
            if data.get("infoType") == "fork" and message.startswith("Forked from") and self.session in message:
                original = message.partition(') as "')[0].rpartition("(")[2]
        return resumed, original

    def todos(self) -> list[dict[str, Any]] | None:
        import sqlite3
        from contextlib import closing
        from urllib.parse import quote

        query = "SELECT title, replace(status, 'done', 'completed') FROM todos ORDER BY rowid"
        try:
            with closing(sqlite3.connect(f"file:{quote(self.folder)}/session.db?mode=ro", uri=True, timeout=1)) as db:
                items = [{"title": title, "status": status} for title, status in db.execute(query)]
        except sqlite3.Error:
            return None
        return todo_list({"todos": items}, "todos", "title")

    def _log_size(self) -> int:
        return os.path.getsize(self._log) if os.path.exists(self._log) else 0

    def _entries(self, *types: bytes, start: int = 0) -> Iterator[dict[str, Any]]:
        beginnings = tuple(b'{"type":"%s"' % name for name in types)
        try:
            with open(self._log, "rb") as file:
                file.seek(start)
                for line in file:
                    if line.startswith(beginnings) and line.endswith(b"\n"):
                        yield quick_json.loads(line)
        except (OSError, ValueError):
            return
