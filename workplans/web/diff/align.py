"""Lines up two sequences in time proportional to their length."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from rapidfuzz.distance import Indel

# An exact comparison is quadratic, so it is only given pieces of up to this many items a side.
PIECE = 2000

Pair = tuple[int, int]


class Block(NamedTuple):
    same: bool
    old: slice
    new: slice


def align(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Block]:
    """Blocks that cover both sequences in order, equal and different by turns."""
    numbers: dict[Hashable, int] = {}
    before = [numbers.setdefault(item, len(numbers)) for item in old]
    after = [numbers.setdefault(item, len(numbers)) for item in new]
    blocks = []
    for same, group in groupby(_blocks(before, after), key=lambda block: block.same):
        run = list(group)
        first, last = run[0], run[-1]
        blocks.append(Block(same, slice(first.old.start, last.old.stop), slice(first.new.start, last.new.stop)))
    return blocks


def _blocks(old: list[int], new: list[int]) -> Iterator[Block]:
    i = j = 0
    for next_i, next_j in _cuts(old, new):
        for tag, i1, i2, j1, j2 in Indel.opcodes(old[i:next_i], new[j:next_j]).as_list():
            yield Block(tag == "equal", slice(i + i1, i + i2), slice(j + j1, j + j2))
        i, j = next_i, next_j


def _cuts(old: list[int], new: list[int]) -> Iterator[Pair]:
    """Where to cut both into pieces: at items they surely share, or evenly where there are none."""
    anchors = _anchors(old, new) if max(len(old), len(new)) > PIECE else []
    i = j = 0
    for next_i, next_j in [*anchors, (len(old), len(new))]:
        pieces = max(next_i - i, next_j - j) // PIECE + 1
        for piece in range(1, pieces + 1):
            yield i + (next_i - i) * piece // pieces, j + (next_j - j) * piece // pieces
        i, j = next_i, next_j


def _anchors(old: list[int], new: list[int]) -> list[Pair]:
    """Places of the items that occur once on each side and keep their order, as in a patience diff."""
    old_counts, new_counts = Counter(old), Counter(new)
    places = {item: j for j, item in enumerate(new) if new_counts[item] == old_counts[item] == 1}
    return in_order([(i, places[item]) for i, item in enumerate(old) if item in places])


def in_order(pairs: list[Pair]) -> list[Pair]:
    """Of pairs sorted by their first number, the most whose second numbers rise too."""
    ends: list[int] = []  # ends[n] is the pair that ends the best run of n + 1
    previous: list[int] = []
    for index, (_, second) in enumerate(pairs):
        length = bisect_left(ends, second, key=lambda end: pairs[end][1])
        previous.append(ends[length - 1] if length else -1)
        ends[length : length + 1] = [index]
    run = []
    index = ends[-1] if ends else -1
    while index >= 0:
        run.append(pairs[index])
        index = previous[index]
    return run[::-1]
