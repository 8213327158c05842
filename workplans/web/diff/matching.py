"""Finds which new text each old text became, wherever it moved to."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence

from workplans.web.diff.words import WORDS

ALIKE = 0.5  # The share of their words that two texts have in common when one is an edit of the other.
# Each text is compared with a few others only, found through its rarest words. That keeps the work linear.
CANDIDATES = 8
RARE_WORDS = 6
LONGEST = 4000  # A text is known by its start.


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
    return set(WORDS.findall(text[:LONGEST].casefold()))
