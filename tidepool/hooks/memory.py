"""What the hook remembers between events, in the user's config folder.

Each fact is a file of its own, replaced whole, so hooks that run at once cannot undo each other's.
"""

from __future__ import annotations

import os
import time
import zlib

from tidepool.hooks.credentials import config_folder

KEPT_SECONDS = 30 * 24 * 3600


class Memory:
    def __init__(self, kind: str, owner: str, *, folder: str = "") -> None:
        """`owner` can be any text, a token too: only checksums of it reach the disk."""
        self.folder = folder or os.path.join(root(), f"{kind}-{checksum(owner)}")

    def __getitem__(self, fact: str) -> str:
        try:
            with open(os.path.join(self.folder, fact), "rb") as file:
                return file.read().decode()
        except FileNotFoundError:
            return ""

    def __setitem__(self, fact: str, value: str) -> None:
        if self[fact] == value:
            return
        os.makedirs(self.folder, mode=0o700, exist_ok=True)
        path = os.path.join(self.folder, fact)
        with open(draft := f"{path}.{os.getpid()}", "wb") as file:
            file.write(value.encode(errors="replace"))
        os.replace(draft, path)

    def time_of(self, fact: str) -> float:
        """When the fact last changed, or 0 if it is not there."""
        try:
            return os.path.getmtime(os.path.join(self.folder, fact))
        except FileNotFoundError:
            return 0

    def take(self, fact: str) -> str:
        """For what is to be used once."""
        if value := self[fact]:
            self.drop(fact)
        return value

    def facts(self, prefix: str) -> list[str]:
        try:
            return [fact for fact in os.listdir(self.folder) if fact.startswith(prefix) and "." not in fact]
        except FileNotFoundError:
            return []

    def drop(self, fact: str) -> None:
        try:  # noqa: SIM105 (contextlib is one more import)
            os.remove(os.path.join(self.folder, fact))
        except FileNotFoundError:
            pass

    def forget(self) -> None:
        _remove(self.folder)


def of_session(session: str) -> Memory:
    return Memory("session", session)


def of_all_sessions() -> list[Memory]:
    entries = os.scandir(root()) if os.path.isdir(root()) else ()
    return [Memory("session", "", folder=entry.path) for entry in entries if entry.name.startswith("session-")]


def checksum(text: str) -> str:
    raw = ascii(text).encode()
    return f"{zlib.crc32(raw):08x}{zlib.crc32(raw[::-1]):08x}"


def forget_the_old() -> None:
    """Delete old sessions and plans. Agents are kept, because a strict one must stay held in any later outage."""
    if os.path.isdir(root()):
        for entry in os.scandir(root()):
            is_old = not entry.name.startswith("agent-") and time.time() - entry.stat().st_mtime > KEPT_SECONDS
            # Version 0.1.0 kept snapshots with each plan. Nothing reads them, and they may hold secret files.
            if is_old or (entry.name.startswith("plan-") and os.path.isdir(os.path.join(entry.path, "objects"))):
                _remove(entry.path)


def root() -> str:
    return os.path.join(config_folder(), "memory")


def _remove(folder: str) -> None:
    import shutil

    shutil.rmtree(folder, ignore_errors=True)
