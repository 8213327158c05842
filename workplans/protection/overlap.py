"""Whether a file, folder or glob could mean a file that a rule protects. Both are only text here."""

import re
from fnmatch import fnmatchcase
from functools import lru_cache

from workplans.markdown.file_names import is_known_name
from workplans.support.paths import expanded, is_outside

_EXTENSION = re.compile(r".\.[^.*]+$")
_ANY_DEPTH = "**"


@lru_cache(maxsize=2**14)
def overlaps(name: str, pattern: str) -> bool:
    """For a plan's name, which covers all that is under it. One that looks like a file's is not taken for a folder."""
    return not is_outside(name) and any(
        _meet(ours, theirs, ours_is_folder=may_be_folder(ours[-1]))
        for ours in _alternatives(name)
        for theirs in _alternatives(pattern)
    )


def holds(folder: str, pattern: str) -> bool:
    """Whether a folder, or a glob of a shell, evidently has protected files in it.

    `build` may hold a file that `*.pem` protects, but nothing says so.
    """
    return not is_outside(folder) and any(
        _meet(ours, theirs, ours_is_folder=False) or _leads_into(ours, theirs)
        for ours in _alternatives(folder, floating=False)
        for theirs in _alternatives(pattern)
    )


def _alternatives(pattern: str, *, floating: bool = True) -> list[list[str]]:
    """Each as its segments. As in a plan, a lone `*.sql` stands for any folder's."""
    if pattern == ".":
        return [[_ANY_DEPTH]]
    return [
        [_ANY_DEPTH, choice] if floating and "/" not in choice and "*" in choice else choice.split("/")
        for choice in expanded(pattern)
    ]


def may_be_folder(name: str) -> bool:
    return not (_EXTENSION.search(name) or is_known_name(name))


def _leads_into(ours: list[str], theirs: list[str]) -> bool:
    start = theirs[: len(ours)]
    return len(theirs) > len(ours) and _ANY_DEPTH not in start and all(map(_segments_meet, ours, start))


def _meet(ours: list[str], theirs: list[str], *, ours_is_folder: bool) -> bool:
    """Walks both at once. A state is how many segments of each have been matched."""
    our_last, their_last = len(ours) - 1, len(theirs) - 1
    ours = [*ours, _ANY_DEPTH] if ours_is_folder else ours
    theirs = [*theirs, _ANY_DEPTH] if may_be_folder(theirs[-1]) else theirs
    waiting, seen = [(0, 0)], set()
    while waiting:
        i, j = state = waiting.pop()
        if state in seen or i > len(ours) or j > len(theirs):
            continue
        seen.add(state)
        a, b = "".join(ours[i : i + 1]), "".join(theirs[j : j + 1])
        if not (a or b):
            return True
        if _ANY_DEPTH in (a, b):
            waiting += [(i + 1, j), (i, j + 1)]
        elif a and b and _segments_meet(a, b):
            # What looks like a file, as `conf.d` does, is a folder if the other side goes on below that very name.
            if (i == our_last and not _is_wild(b)) or (j == their_last and not _is_wild(a)):
                return True
            waiting.append((i + 1, j + 1))
    return False


def _is_wild(segment: str) -> bool:
    return "*" in segment or "?" in segment


def _segments_meet(a: str, b: str) -> bool:
    """Whether one name fits both."""
    a, b = a.casefold(), b.casefold()
    if not (_is_wild(a) and _is_wild(b)):
        name, glob = (b, a) if _is_wild(a) else (a, b)
        return fnmatchcase(name, glob.replace("[", "[[]"))
    a, b = (each if "*" in each else f"{each}*{each}" for each in (a, b))  # errs towards yes
    starts = zip(a.partition("*")[0], b.partition("*")[0], strict=False)
    ends = zip(a.rpartition("*")[2][::-1], b.rpartition("*")[2][::-1], strict=False)
    return all(x == y or "?" in (x, y) for x, y in (*starts, *ends))
