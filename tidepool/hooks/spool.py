"""The results of edits and commands that have not been reported yet.

The launcher saves each as a file named CLIENT.PID, whose time says when the call ended. `background.py` reports it.
"""

from __future__ import annotations

import os
import time

from tidepool.hooks import memory

# A worker has started on its file long before this.
_START_SECONDS = 2
# A file holds a call's output, so it must not lie about for as long as the rest of the memory.
_KEPT_SECONDS = 24 * 3600


def folder() -> str:
    return os.path.join(memory.root(), "spool")


def prepare() -> None:
    """Before a call, since the launcher would need one more process to make the folder."""
    os.makedirs(folder(), mode=0o700, exist_ok=True)


def files(client: str = "") -> dict[str, float]:
    """Each one's path and time, the oldest first."""
    found = []
    for entry in os.scandir(folder()) if os.path.isdir(folder()) else ():
        try:
            if entry.name.startswith(client):
                found.append((entry.stat().st_mtime, entry.path))
        except FileNotFoundError:
            pass  # it has just been reported
    return {path: saved_at for saved_at, path in sorted(found)}


def overdue(client: str) -> list[str]:
    return [path for path, saved_at in files(client).items() if time.time() - saved_at > _START_SECONDS]


def remove(path: str) -> None:
    memory.Memory("", "", folder=folder()).drop(os.path.basename(path))


def forget_the_old() -> None:
    for path, saved_at in files().items():
        if time.time() - saved_at > _KEPT_SECONDS:
            remove(path)
