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
# get-shit-done's front matter lists them on one line.
_FILES_IN_A_LINE = re.compile(r"(files_modified:\s*)\[(.*)\]\s*")
_TASK = re.compile(r"\s*[-*+] \[.\]")
_WORD = re.compile(r"[\w./@+-]+")


class _Change(NamedTuple):
    start: int
    stop: int
    lines: list[str]


class Strikable:
    """A plan's Markdown, from which steps can be struck."""

    def __init__(self, text: str) -> None:
        self._lines, self._read = text.split("\n"), read_plan(text)
        # A key follows its step's words, so a strike stays on its step while the text around it is edited.
        self.steps: dict[str, ReadStep] = {}
        counts: Counter[str] = Counter()
        for step in self._read.steps:
            counts[step.description] += 1
            self.steps[f"{crc32(step.description.encode()):x}-{counts[step.description]}"] = step

    def files_only_of(self, struck: set[str]) -> set[str]:
        """Those of the plan's files that these steps name, and no other step does."""
        files = {*self._read.files_to_create, *self._read.files_to_modify, *self._read.tests_to_write}
        return (files & self._words_of(struck)) - self._words_of(self.steps.keys() - struck)

    def without(self, struck: set[str]) -> str:
        """Their lines go, and so do their own files' entries in a list of files."""
        files = self.files_only_of(struck)
        entries = set(_entries_for(files, self._lines))
        gone = self._lines_of(struck) | (entries - self._lines_of(self.steps.keys() - struck))
        left: list[str] = []
        for place, line in enumerate(self._lines):
            doubles_a_gap = place - 1 in gone and not line.strip() and not (left and left[-1].strip())
            if place not in gone and not doubles_a_gap:
                left.append(_line_without(files, line))
        text = "\n".join(left)
        return Strikable(text)._without_emptied_groups(self, struck) if struck else text

    def _without_emptied_groups(self, before: "Strikable", struck: set[str]) -> str:
        """A task that only grouped the struck ones would now be read as a step, and bring their work back."""
        earlier = {step.description for step in before.steps.values()}
        new = {key for key, step in self.steps.items() if step.description not in earlier}
        is_read_alike = len(self.steps) - len(new) == len(before.steps) - len(struck)
        return self.without(
            {key for key in new if is_read_alike and _TASK.match(self._lines[self.steps[key].line - 1])}
        )

    def _lines_of(self, keys: set[str]) -> set[int]:
        return {place for key in keys for place in range(self.steps[key].line - 1, self.steps[key].last_line)}

    def _words_of(self, keys: set[str]) -> set[str]:
        text = "\n".join(self._lines[place] for place in self._lines_of(keys))
        return {word.rstrip(".") for word in _WORD.findall(text)}.union(*(self.steps[key].files for key in keys))


def _line_without(paths: Collection[str], line: str) -> str:
    if not (listed := _FILES_IN_A_LINE.fullmatch(line)):
        return line
    entries = listed[2].split(",")
    kept = [entry for entry in entries if entry.strip(" \"'") not in paths]
    return line if kept == entries else f"{listed[1]}[{','.join(kept).strip()}]"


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
