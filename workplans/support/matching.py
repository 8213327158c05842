"""Lines up two sequences, and finds which new text each old text became, in time proportional to their length."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from rapidfuzz.distance import Indel

# An exact comparison is quadratic, so it is only given pieces of up to this many items a side.
PIECE = 2000

Pair = tuple[int, int]

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # In Chinese and Japanese each character counts as a word.
# Defined by what ends a word, so that vowel signs, joiners and emoji sequences stay whole.
WORD = f"[^\\s!-/:-@\\[-^`{{-~،؛؟۔、。，{_UNSPACED}]+"
_WORDS = re.compile(f"{WORD}|[{_UNSPACED}]")
ALIKE = 0.5  # The share of their words that two texts have in common when one is an edit of the other.
# Each text is compared with a few others only, found through its rarest words. That keeps the work linear.
CANDIDATES = 8
RARE_WORDS = 6
LONGEST = 4000  # Only this many characters of a text are compared.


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


def match_equal(old: Sequence[Hashable], new: Sequence[Hashable], found: dict[int, int]) -> None:
    """Add to `found` (old place → new place) the items left over that are equal."""
    taken = set(found.values())
    places: dict[Hashable, deque[int]] = defaultdict(deque)
    for j, item in enumerate(new):
        if j not in taken:
            places[item].append(j)
    for i, item in enumerate(old):
        if i not in found and places.get(item):
            found[i] = places[item].popleft()


def match_alike(old: Sequence[str], new: Sequence[str], found: dict[int, int]) -> None:
    """Add to `found` the texts left over that are alike, the most alike first."""
    taken = set(found.values())
    old_words = {i: _words(text) for i, text in enumerate(old) if i not in found}
    new_words = {j: _words(text) for j, text in enumerate(new) if j not in taken}
    scored = [(-_likeness(old_words[i], new_words[j]), abs(i - j), i, j) for i, j in _candidates(old_words, new_words)]
    for score, _, i, j in sorted(scored):
        if -score >= ALIKE and i not in found and j not in taken:
            found[i] = j
            taken.add(j)


def _candidates(old: dict[int, set[str]], new: dict[int, set[str]]) -> Iterator[tuple[int, int]]:
    holders: dict[str, list[int]] = defaultdict(list)
    for j, words in new.items():
        for word in words:
            holders[word].append(j)
    for i, words in old.items():
        shared = sorted((len(holders[word]), word) for word in words if word in holders)
        votes: dict[int, float] = defaultdict(float)
        for count, word in shared[:RARE_WORDS]:
            for j in _nearest(holders[word], i):
                votes[j] += 1 / count
        yield from ((i, j) for j in sorted(votes, key=votes.__getitem__, reverse=True)[:CANDIDATES])


def _nearest(places: list[int], place: int) -> list[int]:
    start = max(0, min(bisect_left(places, place) - CANDIDATES // 2, len(places) - CANDIDATES))
    return places[start : start + CANDIDATES]


def _likeness(old: set[str], new: set[str]) -> float:
    """Halfway between the share of the shorter text and of both, so that a text that only grew matches."""
    shared = len(old & new)
    return shared / (len(old) + len(new)) + shared / min(len(old), len(new)) / 2


def _words(text: str) -> set[str]:
    return set(_WORDS.findall(text[:LONGEST].casefold()))
