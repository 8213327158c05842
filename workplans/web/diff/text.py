"""What changed in a text, as safe HTML: word by word, or line by line with unchanged stretches folded."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Literal

from django.utils.safestring import SafeString

from workplans.markdown.budget import MAX_LINES
from workplans.markdown.escaping import reveal
from workplans.markdown.parsing import normalise_newlines
from workplans.support.matching import WORD, Block, align, in_order, match_alike

_TOKENS = re.compile(f"{WORD}|\\s+|.")
# Longer texts are compared in pieces that end at a sentence or a line.
MAX_BY_WORD = 200_000
_PHRASES = re.compile(r".{1,40}[^.\n]{0,2000}+[.\n]?", re.DOTALL)

CONTEXT = 3
MAX_ROWS = 20_000  # Past this, one row holds the whole text with its changes.


def word_diff(before: str, after: str) -> SafeString:
    """Both texts in one, with <del> and <ins>. Line breaks stay newlines: show it with `pre-wrap`."""
    if before == after:
        return reveal(after)
    return SafeString(
        "".join(
            reveal(new) if old == new else _wrap("del", old) + _wrap("ins", new) for old, new in passages(before, after)
        )
    )


def passages(before: str, after: str) -> Iterator[tuple[str, str]]:
    """The texts cut into (old, new) pairs. Changes with only a space between them are one change."""
    tokens = _TOKENS if len(before) + len(after) <= MAX_BY_WORD else _PHRASES
    old, new = tokens.findall(before), tokens.findall(after)
    blocks = align(old, new)
    removed: list[str] = []
    added: list[str] = []
    for index, block in enumerate(blocks):
        old_text, new_text = "".join(old[block.old]), "".join(new[block.new])
        if block.same and not (old_text == " " and 0 < index < len(blocks) - 1):
            yield "".join(removed), "".join(added)
            yield old_text, new_text
            removed, added = [], []
        else:
            removed.append(old_text)
            added.append(new_text)
    yield "".join(removed), "".join(added)


def _wrap(tag: str, text: str) -> str:
    return f"<{tag}>{reveal(text)}</{tag}>" if text else ""


@dataclass(frozen=True, slots=True)
class LineChange:
    status: Literal["same", "added", "removed", "changed", "folded"]
    old_line: int | None
    new_line: int | None
    html: SafeString
    count: int = 1


def line_diff(before: str, after: str) -> list[LineChange]:
    """Rows in reading order; none when the texts differ only in line endings or a byte order mark."""
    old, new = _lines(before), _lines(after)
    if old == new:
        return []
    if max(len(old), len(new)) <= MAX_LINES:
        parts = (_context(block, new) if block.same else _edits(block, old, new) for block in align(old, new))
        rows = list(islice(chain.from_iterable(parts), MAX_ROWS + 1))
        if len(rows) <= MAX_ROWS:
            return rows
    return [LineChange("changed", 1, 1, word_diff("\n".join(old), "\n".join(new)))]


def _lines(text: str) -> list[str]:
    text = normalise_newlines(text).rstrip("\n")
    return text.split("\n") if text else []


def _context(block: Block, new: list[str]) -> Iterator[LineChange]:
    lines = new[block.new]
    head = CONTEXT if block.old.start or block.new.start else 0
    tail = CONTEXT if block.new.stop < len(new) else 0
    folded = range(head, len(lines) - tail)
    for offset, line in enumerate(lines):
        numbers = block.old.start + offset + 1, block.new.start + offset + 1
        if len(folded) < 2 or offset not in folded:
            yield LineChange("same", *numbers, reveal(line))
        elif offset == head:
            yield LineChange("folded", *numbers, SafeString(), len(folded))


def _edits(block: Block, old: list[str], new: list[str]) -> Iterator[LineChange]:
    found: dict[int, int] = {}
    match_alike(old[block.old], new[block.new], found)
    pairs = [(block.old.start + i, block.new.start + j) for i, j in in_order(sorted(found.items()))]
    i, j = block.old.start, block.new.start
    for next_i, next_j in [*pairs, (block.old.stop, block.new.stop)]:
        yield from (LineChange("removed", n + 1, None, word_diff(old[n], "")) for n in range(i, next_i))
        yield from (LineChange("added", None, n + 1, word_diff("", new[n])) for n in range(j, next_j))
        if next_i < block.old.stop:
            yield LineChange("changed", next_i + 1, next_j + 1, word_diff(old[next_i], new[next_j]))
        i, j = next_i + 1, next_j + 1
