"""Which files a typed path means. History, the API and the file audit all go by this.

It means each path that a plan named or changed and that has the typed text in it. Failing that, it means the file of
that very name under a planned folder or glob, unless the file is known not to have changed.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate

from django.db.models import Q

from workplans.plans.search import tables
from workplans.plans.search.tables import tag
from workplans.plans.search.words import findable, folded, with_short_words
from workplans.plans.trails import Trail
from workplans.support.paths import Patterns, fixed_part, folders_of, is_absolute, is_glob, is_outside, normalised
from workplans.support.text import storable

_PUNCTUATION = " \t\r\n\"'`“”,;:?"
_FULL_STOP = re.compile(r"(?<=[^./\\])\.\Z")
_SCHEME_OR_LINE = re.compile(r"\Afile://(?:/(?=[A-Za-z]:))?|(?:(?::\d+){1,2}|#L\d+(?:-L?\d+)?)\Z")
_MOST_DEPTH = 16
_LONGEST = 4096


class TypedPath:
    def __init__(self, typed: str) -> None:
        typed = storable(typed).strip()[:_LONGEST]
        self.path = normalised(_unwrapped(typed) or typed)
        self._term = findable(folded(self.path))
        # Each checkout that it could be in, with the path from there.
        self._in_roots = {
            folded(root): self.path[len(root) :].lstrip("/")
            for root in _folders_above(self.path)
            if root and is_absolute(self.path)
        }

    def in_index(self) -> Q:
        """The plans for which `paths_in` finds something."""
        wanted = Q(files=self._term) | _under_a_name(self.path)
        for root, path in self._in_roots.items():
            has_it = Q(tags=tag("path", folded(path)))
            wanted |= Q(tags=tag("root", root)) & (has_it | _under_a_name(path))
            wanted |= Q(tags=tag("root", "")) & has_it
        return wanted

    def paths_in(self, trail: Trail) -> list[str]:
        """The very file comes first."""
        inside = [self._in_roots[root] for root in map(folded, trail.roots) if root in self._in_roots]
        # With no checkout on record, the plan's path may be any end of the typed one.
        meant = [folded(path) for path in (inside if trail.roots else self._in_roots.values())]
        whole, folders = {folded(self.path), *meant}, tuple(f"{path}/" for path in meant)
        known = {path: folded(path) for path in trail.paths}
        exact = [path for path, plain in known.items() if plain in whole]
        partly = [path for path, plain in known.items() if plain.startswith(folders) or self._is_in(_line(plain))]
        return list(dict.fromkeys([*(exact or _unseen(trail, inside or [self.path], bool(partly))), *partly]))

    def among(self, paths: Iterable[str]) -> list[str]:
        """Of files in no plan. Their checkout is not on record, so each may be any end of an absolute path."""
        ends = set(map(folded, self._in_roots.values()))
        return [path for path in paths if folded(path) in ends or self._is_in(_line(folded(path)))]

    def _is_in(self, line: str) -> bool:
        return self._term in (with_short_words(line) if self._term.startswith(" ") else line)


def _unwrapped(typed: str) -> str:
    """Without what comes along when a path is copied from a message, an editor, a link or a sentence."""
    path = _FULL_STOP.sub("", typed).strip(_PUNCTUATION)
    if path.startswith("(") and path.endswith(")"):
        path = path[1:-1]
    return _SCHEME_OR_LINE.sub("", path)


def as_indexed(trail: Trail) -> tuple[str, list[str]]:
    """The plan's `files`, and its tags."""
    paths = list(map(folded, trail.paths))
    tags = [tag("root", folded(root)) for root in trail.roots or [""]]
    tags += [tag("path", path) for path in {*paths, *folders_of(paths)}]
    if trail.may_hide_changes:
        tags += [tag("glob", name) if is_glob(name) else tag("folder", folded(name)) for name in trail.named]
    return with_short_words("".join(map(_line, paths))), tags


def _line(path: str) -> str:
    """With a slash before it, so that `/api/limits.py` finds it too."""
    return f"/{path}\n"


def _folders_above(path: str) -> list[str]:
    return list(accumulate(path.split("/")[:-1][:_MOST_DEPTH], "{}/{}".format))


def _under_a_name(path: str) -> Q:
    above = [*_folders_above(folded(path)), *([] if is_outside(path) else ["."])]
    globs = tables.globs_starting_in(["", folded(path), *above])
    tags = [tag("folder", folder or "/") for folder in above] + [
        tag("glob", glob) for glob in globs if _under(glob, path)
    ]
    return Q(*(("tags", each) for each in tags), _connector=Q.OR)


def _unseen(trail: Trail, paths: Iterable[str], has_others: bool) -> Iterator[str]:
    if trail.may_hide_changes:
        for path in paths:
            # A bare name that is part of a known path means that one, and not a file at the root.
            if "/" in path or not has_others:
                yield from list(filter(None, (_under(name, path) for name in trail.named)))[:1]


def _under(name: str, path: str) -> str | None:
    """The typed path in the letter case of the folder or glob, if that covers it."""
    start = [] if name == "." or not fixed_part(name) else fixed_part(name).split("/")
    segments = path.split("/")
    if folded("/".join(segments[: len(start)])) != folded("/".join(start)):
        return None
    rest = segments[len(start) :]
    spellings = ("/".join([*start, *each]) for each in (rest, map(str.lower, rest)))
    return next(filter(Patterns([name]).covers, spellings), None)
