"""Answering an event once, where a client runs both the user's hook and one that version 0.1.0 left in the project.

Neither can simply stand back, since the other may be untrusted or not loaded. So the first to arrive answers.
"""

from __future__ import annotations

import os
import time

from tidepool.hooks.credentials import config_folder
from tidepool.hooks.repositories import upwards

PROJECT_HOOKS = {"claude": ".claude/settings.json", "codex": ".codex/hooks.json", "gemini": ".gemini/settings.json"}
_CLAIM_SECONDS = 30


def is_answered(client: str, event: bytes, source: str) -> bool:
    """Whether the hook of the other `source` has taken this very event. In doubt, both answer."""
    try:
        return client in PROJECT_HOOKS and _has_project_hook(client) and _claimant(event, source) != source
    except OSError:
        return False


def _has_project_hook(client: str) -> bool:
    for folder in upwards(os.environ.get("CLAUDE_PROJECT_DIR") or os.getcwd()):
        if os.path.isfile(path := os.path.join(folder, PROJECT_HOOKS[client])):
            with open(path, "rb") as file:
                if b"sh -c '[ ! -f ~/.config/tidepool/launch ]" in file.read():
                    return True
    return False


def _claimant(event: bytes, source: str) -> str:
    import zlib

    folder = os.path.join(config_folder(), "memory", "claims")
    os.makedirs(folder, mode=0o700, exist_ok=True)
    for old in os.scandir(folder):
        if time.time() - old.stat(follow_symlinks=False).st_mtime > _CLAIM_SECONDS:
            os.unlink(old.path)
    claim = os.path.join(folder, f"{zlib.crc32(event):08x}{zlib.crc32(event[::-1]):08x}")
    try:
        os.symlink(source, claim)  # made with its content in one step
        return source
    except FileExistsError:
        claimant = os.readlink(claim)
    if claimant != source:
        os.unlink(claim)
    return claimant
