"""One file's unified hunks: reading them, and the difference between two patches of the same base."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

_HEADER = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")
_FIRST_HEADER = re.compile(rf"(?m)^{_HEADER.pattern}")
_NO_NEWLINE = "\n\\ No newline at end of file"


class Hunk(NamedTuple):
    """Each side's lines, and how many lines of that side come before them."""

    old_start: int
    old: list[str]
    new_start: int
    new: list[str]

    @property
    def old_end(self) -> int:
        return self.old_start + len(self.old)


def only_hunks(patch: str) -> str:
    """Without the lines that name the file."""
    first = _FIRST_HEADER.search(patch)
    return patch[first.start() :].removesuffix("\n") + "\n" if first else ""


def counts(patch: str) -> tuple[int, int]:
    """Lines added and removed."""
    return patch.count("\n+"), patch.count("\n-")


def hunks(patch: str) -> list[Hunk]:
    """A last line with no newline carries git's note about that, so that it differs from one that has it."""
    found: list[Hunk] = []
    sides: list[list[str]] = []
    for line in patch.removesuffix("\n").split("\n"):
        if header := _HEADER.match(line):
            old_start, new_start = (max(int(header[at]) - (header[at + 1] != "0"), 0) for at in (1, 3))
            found.append(Hunk(old_start, [], new_start, []))
        elif line.startswith("\\"):
            for side in sides:
                side[-1] += _NO_NEWLINE
        elif found:
            hunk = found[-1]
            sides = {"+": [hunk.new], "-": [hunk.old]}.get(line[:1], [hunk.old, hunk.new])
            for side in sides:
                side.append(line[1:])
    return found


def as_text(lines: list[str]) -> str:
    """One side of a hunk, as it is in the file."""
    return "".join(line.removesuffix(_NO_NEWLINE) if line.endswith(_NO_NEWLINE) else f"{line}\n" for line in lines)


def rows(patch: str) -> Iterator[tuple[str, int, int, str]]:
    """Each row's first character, its numbers in the old and the new file, and its text.

    A hunk's header has the numbers of the line after it, and as its text the heading that git found.
    """
    old = new = 0
    for row in patch.removesuffix("\n").split("\n"):
        sign = row[:1] or " "
        if header := sign == "@" and _HEADER.match(row):
            old, new = (int(header[at]) + (header[at + 1] == "0") for at in (1, 3))
            yield sign, old, new, row[header.end() :].strip()
        elif sign in " +-\\" and (old or new):
            yield sign, old, new, row[1:]
            old += sign in " -"
            new += sign in " +"


def line_text(patch: str, number: int, *, old: bool = False) -> str | None:
    """None if the patch does not show that line."""
    for hunk in hunks(patch):
        start, lines = (hunk.old_start, hunk.old) if old else (hunk.new_start, hunk.new)
        if start < number <= start + len(lines):
            return lines[number - start - 1].removesuffix(_NO_NEWLINE).removesuffix("\r")
    return None


def between(earlier: str, later: str) -> str | None:
    """The patch from one's result to the other's. None if they disagree about their base.

    The base is known only where one of them shows it, but the two results can differ nowhere else.
    """
    both = hunks(earlier), hunks(later)
    base: dict[int, str] = {}
    for hunk in (*both[0], *both[1]):
        for place, line in enumerate(hunk.old, hunk.old_start):
            if base.setdefault(place, line) != line:
                return None
    written: list[str] = []
    shifts = [0, 0]
    for start, end, inside in _regions(*both):
        old, new = (_applied(base, start, end, side) for side in inside)
        written += _compared(old, start + shifts[0], new, start + shifts[1])
        shifts = [shift + len(lines) - (end - start) for shift, lines in zip(shifts, (old, new), strict=True)]
    return "".join(f"{line}\n" for line in written)


def _regions(earlier: list[Hunk], later: list[Hunk]) -> Iterator[tuple[int, int, tuple[list[Hunk], list[Hunk]]]]:
    """Stretches of the base that hunks cover without a gap, each with its hunks of either patch."""
    waiting = sorted([(hunk, 0) for hunk in earlier] + [(hunk, 1) for hunk in later], reverse=True)
    while waiting:
        start = end = waiting[-1][0].old_start
        inside: tuple[list[Hunk], list[Hunk]] = [], []
        while waiting and waiting[-1][0].old_start <= end:
            hunk, side = waiting.pop()
            inside[side].append(hunk)
            end = max(end, hunk.old_end)
        yield start, end, inside


def _applied(base: dict[int, str], start: int, end: int, inside: list[Hunk]) -> list[str]:
    lines: list[str] = []
    for hunk in inside:
        lines += [*(base[place] for place in range(start, hunk.old_start)), *hunk.new]
        start = hunk.old_end
    return lines + [base[place] for place in range(start, end)]


def _compared(old: list[str], old_start: int, new: list[str], new_start: int) -> Iterator[str]:
    for group in SequenceMatcher(None, old, new).get_grouped_opcodes():
        first, last = group[0], group[-1]
        old_range = _range(old_start + first[1], last[2] - first[1])
        yield f"@@ -{old_range} +{_range(new_start + first[3], last[4] - first[3])} @@"
        for kind, old_from, old_to, new_from, new_to in group:
            yield from ((" " if kind == "equal" else "-") + line for line in old[old_from:old_to])
            if kind != "equal":
                yield from (f"+{line}" for line in new[new_from:new_to])


def _range(before: int, length: int) -> str:
    return f"{before + bool(length)},{length}"
