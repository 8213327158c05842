"""Making one version's edits in another version of the same file, as a rebase does. Versions are known by git's ids."""

import io
from collections.abc import Callable
from functools import cache

from rapidfuzz.distance import Indel, Levenshtein, Opcodes

from tidepool.protocol.acceptance import HunkRecord

# Indel pairs up the most lines, but needs a bit for each pair of them. Levenshtein needs little memory.
_MOST_PAIRS = 2**30


class Texts:
    """The versions of one file that can be read."""

    def __init__(self, id_of: Callable[[bytes], str], texts: dict[str, bytes]) -> None:
        self._id_of = id_of
        self._lines: dict[str, list[bytes]] = {}
        self._numbers: dict[bytes, int] = {}
        self._compared = cache(self._compare)
        self._places = cache(self._find_places)
        self.add(texts)

    def add(self, texts: dict[str, bytes]) -> None:
        self._lines |= {name: _lines(text) for name, text in texts.items() if name not in self._lines}

    def __contains__(self, name: str) -> bool:
        return name in self._lines

    def carried(self, old: str, new: str, onto: str) -> str:
        """The id of `onto` with every edit from `old` to `new` made in it. Empty if one of them has no place there."""
        if (lines := self._carry(old, new, onto)) is None:
            return ""
        return self._id_of(b"".join(lines))

    def keep_carried(self, old: str, new: str, onto: str) -> str:
        """The same, and that version can be read from now on."""
        if name := self.carried(old, new, onto):
            self._lines[name] = self._carry(old, new, onto) or []
        return name

    def holds(self, version: str, old: str, new: str) -> bool:
        """Whether `version` already has all of the change from `old` to `new`."""
        return self._distance(old, new) + self._distance(new, version) == self._distance(old, version)

    def _carry(self, old: str, new: str, onto: str) -> list[bytes] | None:
        if not (old in self and new in self and onto in self):
            return None
        places, result, done = self._places(old, onto), [], 0
        for start, end, first, last in self._edits(old, new):
            place = _place(places, start, end)
            if place is None or place < done:
                return None
            result += self._lines[onto][done:place] + self._lines[new][first:last]
            done = place + end - start
        result += self._lines[onto][done:]
        return result if all(line.endswith(b"\n") for line in result[:-1]) else None  # or two lines would become one

    def _edits(self, old: str, new: str) -> list[tuple[int, int, int, int]]:
        """Each stretch of old lines that is replaced, and the stretch of new lines that replaces it."""
        edits: list[tuple[int, int, int, int]] = []
        for tag, start, end, first, last in self._compared(old, new).as_list():
            if tag != "equal":
                if edits and edits[-1][1] == start:
                    start, _, first, _ = edits.pop()
                edits.append((start, end, first, last))
        return edits

    def _find_places(self, old: str, onto: str) -> dict[int, int]:
        """Where each line of `old` is in `onto`. The file's two ends count as lines."""
        places = {-1: -1, len(self._lines[old]): len(self._lines[onto])}
        for block in self._compared(old, onto).as_matching_blocks():
            places.update(zip(range(block.a, block.a + block.size), range(block.b, block.b + block.size), strict=True))
        return places

    def _compare(self, old: str, new: str) -> Opcodes:
        one, other = self._numbered(old), self._numbered(new)
        return Indel.opcodes(one, other) if len(one) * len(other) <= _MOST_PAIRS else Levenshtein.opcodes(one, other)

    def _distance(self, old: str, new: str) -> int:
        return Indel.distance(self._numbered(old), self._numbered(new))

    def _numbered(self, name: str) -> list[int]:
        return [self._numbers.setdefault(line, len(self._numbers)) for line in self._lines[name]]


def _place(places: dict[int, int], start: int, end: int) -> int | None:
    """Lines that go must all be there, together. Lines that only come need one of their two neighbours."""
    if start == end:
        return places[start - 1] + 1 if start - 1 in places else places.get(start)
    place = places.get(start)
    if place is None or any(places.get(line) != place + line - start for line in range(start, end)):
        return None
    return place


def patched(text: bytes, hunks: list[HunkRecord]) -> bytes | None:
    """None unless each hunk's old lines are exactly where it says."""
    lines, result, done = _lines(text), [], 0
    for hunk in hunks:
        start, old = hunk["start"], _lines(hunk["old"].encode())
        if not done <= start <= len(lines) or lines[start : start + len(old)] != old:
            return None
        result += [*lines[done:start], hunk["new"].encode()]
        done = start + len(old)
    return b"".join(result + lines[done:])


def _lines(text: bytes) -> list[bytes]:
    """As for git, only a line feed ends one."""
    return io.BytesIO(text).readlines()
