"""A reviewer's changes to a plan's Markdown: striking steps, and carrying changes over to a later revision."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple
from zlib import crc32

from workplans.markdown.reader import ReadStep, read_plan
from workplans.support.matching import align

# A list item or a table row that starts with a path, perhaps after a label such as "Modify:".
_FILE_ENTRY = re.compile(r"\s*(?:[-*+|]|\d+[.)])\s+(?:\*{0,2}\w+\*{0,2}(?::\*{0,2}| \|)\s+)?[*`\[]*([^\s*`\]|:,]+)")


class _Change(NamedTuple):
    start: int
    stop: int
    lines: list[str]


def steps_by_key(text: str) -> dict[str, ReadStep]:
    """A key follows its step's words, so a strike stays on its step while the text around it is edited."""
    counts: Counter[str] = Counter()
    keyed = {}
    for step in read_plan(text).steps:
        counts[step.description] += 1
        keyed[f"{crc32(step.description.encode()):x}-{counts[step.description]}"] = step
    return keyed


def without_steps(text: str, struck: Collection[ReadStep], kept: Collection[ReadStep]) -> str:
    """Their lines go, and so do the entries in a list of files for those that only they name."""
    lines = text.split("\n")
    needed = {path for step in kept for path in step.files}
    unneeded = {path for step in struck for path in step.files} - needed
    gone = _lines_of(struck) | (set(_entries_for(unneeded, lines)) - _lines_of(kept))
    left: list[str] = []
    for place, line in enumerate(lines):
        doubles_a_gap = place - 1 in gone and not line.strip() and not (left and left[-1].strip())
        if place not in gone and not doubles_a_gap:
            left.append(line)
    return "\n".join(left)


def _lines_of(steps: Collection[ReadStep]) -> set[int]:
    return {place for step in steps for place in range(step.line - 1, step.last_line)}


def _entries_for(paths: Collection[str], lines: list[str]) -> Iterator[int]:
    """Each with the lines that are indented under it."""
    depth = None
    for place, line in enumerate(lines):
        indent = len(line) - len(line.lstrip())
        if depth is None or indent <= depth:
            entry = _FILE_ENTRY.match(line)
            depth = indent if entry and entry[1] in paths else None
        if depth is not None:
            yield place


def merged(base: str, mine: str, theirs: str) -> tuple[str, bool]:
    """Both sides' changes to `base`, and whether they clash. Where both changed the same lines, mine are taken."""
    lines = base.split("\n")
    my_changes, their_changes = _changes(lines, mine), _changes(lines, theirs)
    taken = {place for change in my_changes for place in range(change.start, change.stop)}
    others = [change for change in their_changes if change not in my_changes]
    apart = [change for change in others if taken.isdisjoint(range(change.start, change.stop))]
    result: list[str] = []
    reached = 0
    for start, stop, new in sorted([*my_changes, *apart]):
        result += [*lines[reached:start], *new]
        reached = max(reached, stop)
    return "\n".join([*result, *lines[reached:]]), len(apart) < len(others)


def _changes(lines: list[str], text: str) -> list[_Change]:
    """Line by line where lines were only reworded, so that changes to neighbouring lines don't clash."""
    new = text.split("\n")
    changes = []
    for same, before, after in align(lines, new):
        if same:
            continue
        if before.stop - before.start == after.stop - after.start:
            changes += [_Change(place, place + 1, [line]) for place, line in enumerate(new[after], before.start)]
        else:
            changes.append(_Change(before.start, before.stop, new[after]))
    return changes
