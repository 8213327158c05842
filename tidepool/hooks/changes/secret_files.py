"""Knowing a secret file under another name. Only short checksums of its lines are kept, never its contents."""

from __future__ import annotations

import os
import zlib

from tidepool.hooks.changes.git import read
from tidepool.protocol.secrets import is_secret_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

_READ_BYTES = 64 * 1024


class SecretFiles:
    def __init__(self, top: str, facts: dict[str, Any]) -> None:
        self._top = top
        self._checksums: dict[str, list[int]] = facts.setdefault("secret_lines", {})

    def __contains__(self, path: str) -> bool:
        return path in self._checksums or is_secret_file(path)

    def learn(self, paths: Iterable[str]) -> None:
        """Note what the secret files among these hold now."""
        for path in list(paths):
            if path in self and os.path.isfile(full := os.path.join(self._top, path)):
                self.add(path, read(full, _READ_BYTES))

    def learn_again(self) -> None:
        self.learn(self._checksums)

    def add(self, path: str, content: bytes) -> None:
        self._checksums[path] = sorted(_checksums(content)) or self._checksums.get(path, [])

    def source_of(self, content: bytes, share: float = 0.5) -> str:
        """The secret file that has at least this share of its lines in common with `content`, if any."""
        own = _checksums(content) if self._checksums else set()
        for path, theirs in self._checksums.items() if own else ():
            if len(own.intersection(theirs)) >= share * max(len(own), len(theirs)):
                return path
        return ""


def _checksums(content: bytes) -> set[int]:
    return {zlib.crc32(line.strip()) & 0xFFFFFF for line in content[:_READ_BYTES].splitlines() if line.strip()}
