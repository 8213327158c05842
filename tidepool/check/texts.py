"""Making one version's edits in another version of the same file, as a rebase does. Versions are known by git's ids."""

import io
from collections.abc import Callable
from functools import cache
from itertools import combinations, islice

from rapidfuzz.distance import Indel, Levenshtein, Opcodes

from tidepool.protocol.acceptance import HunkRecord

# Indel pairs up the most lines, but needs a bit for each pair of them. Levenshtein needs little memory.
_MOST_PAIRS = 2**30
# The choices among a file's edits double with each edit, so only so many lines are put together in all.
_MOST_LINES_TRIED = 2_000_000

Edit = tuple[int, int, int, int]


class Texts:
    """The versions of one file that can be read."""

    def __init__(self, id_of: Callable[[bytes], str], texts: dict[str, bytes]) -> None:
        self._id_of = id_of
        self._lines: dict[str, list[bytes]] = {}
        self._numbers: dict[bytes, int] = {}
        # A search asks the same many times.
        self._numbered, self._compared = cache(self._number), cache(self._compare)
        self._places, self._carried_id = cache(self._find_places), cache(self._carry_and_hash)
        self.add(texts)

    def add(self, texts: dict[str, bytes]) -> None:
        self._lines |= {name: _lines(text) for name, text in texts.items() if name not in self._lines}

    def __contains__(self, name: str) -> bool:
        return name in self._lines

    def carried(self, old: str, new: str, onto: str) -> str:
        """The id of `onto` with every edit from `old` to `new` made in it. Empty if one of them has no place there."""
        return self._carried_id(old, new, onto) if old in self and new in self and onto in self else ""

    def keep_carried(self, old: str, new: str, onto: str) -> str:
        """The same, and that version can be read from now on."""
        if name := self.carried(old, new, onto):
            self._lines[name] = self._carry(old, new, onto) or []
        return name

    def keep_parts(self, old: str, new: str, wanted: set[str]) -> set[str]:
        """The `wanted` versions that have only some of the edits from `old` to `new`, and those with the rest."""
        if old not in self or new not in self:
            return set()
        edits, found = self._edits(old, new), set[str]()
        choices = (set(some) for size in range(1, len(edits) // 2 + 1) for some in combinations(edits, size))
        for some in islice(choices, _MOST_LINES_TRIED // (len(self._lines[old]) + len(self._lines[new]) + 100)):
            halves = (self._with(old, new, sorted(half)) for half in (some, set(edits) - some))
            parts = {self._id_of(b"".join(lines)): lines for lines in halves}
            if not wanted.isdisjoint(parts):
                self._lines |= parts
                found.update(parts)
                if wanted <= found:
                    break
        return found

    def _with(self, old: str, new: str, edits: list[Edit]) -> list[bytes]:
        result, done = [], 0
        for start, end, first, last in edits:
            result += self._lines[old][done:start] + self._lines[new][first:last]
            done = end
        return result + self._lines[old][done:]

    def holds(self, version: str, old: str, new: str) -> bool:
        """Whether `version` already has all of the change from `old` to `new`."""
        return self._distance(old, new) + self._distance(new, version) == self._distance(old, version)

    def _carry_and_hash(self, old: str, new: str, onto: str) -> str:
        lines = self._carry(old, new, onto)
        text = b"".join(lines or ())
        # A last line with no end must not run into one that follows it now.
        return "" if lines is None or text.count(b"\n", 0, -1) < len(lines) - 1 else self._id_of(text)

    def _carry(self, old: str, new: str, onto: str) -> list[bytes] | None:
        places, result, done = self._places(old, onto), [], 0
        for start, end, first, last in self._edits(old, new):
            place = _place(places, start, end)
            if place is None or place < done:
                return None
            result += self._lines[onto][done:place] + self._lines[new][first:last]
            done = place + end - start
        return result + self._lines[onto][done:]

    def _edits(self, old: str, new: str) -> list[Edit]:
        """Each stretch of old lines that is replaced, and the stretch of new lines that replaces it."""
        edits: list[Edit] = []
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

    def _number(self, name: str) -> list[int]:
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
