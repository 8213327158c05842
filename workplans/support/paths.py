"""Paths on an agent's machine. They are only text here: the server never sees those files."""

import hashlib
import posixpath
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import takewhile

from tidepool.protocol import limits

_DRIVE = re.compile(r"([A-Za-z]):(?:/|$)")
_CHOICES = re.compile(r"\{([^{}]*,[^{}]*)\}")
MOST_CHOICES = 64
_CATCH_ALL = re.compile(r"(?:(?:\*+|\.\.?|~)?/)*(?:\.\.?|~|\*+(?:\.[^/]*)?)?")


def normalised(path: str) -> str:
    """One spelling for each path: forward slashes, composed letters, no `.` and no inner `..`."""
    path = unicodedata.normalize("NFC", path).replace("\\", "/")
    if drive := _DRIVE.match(path):
        return f"{drive[1].upper()}:{posixpath.normpath('/' + path[drive.end() :].lstrip('/'))}"
    path = posixpath.normpath(path)
    return path[1:] if path.startswith("//") else path


def is_absolute(path: str) -> bool:
    return path.startswith(("/", "~/")) or path == "~" or bool(_DRIVE.match(path))


def is_outside(located: str) -> bool:
    return is_absolute(located) or located.partition("/")[0] == ".."


def path_key(path: str) -> str:
    """Stands for a path in an index, which a long one would not fit."""
    return hashlib.sha256(path.encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Workspace:
    """Where a call was made, and where its project starts. Either may be unknown, and is then empty."""

    cwd: str = ""
    root: str = ""

    def absolute(self, path: str) -> str:
        path, folder = normalised(path), self.cwd or self.root
        return normalised(f"{folder}/{path}") if folder and not is_absolute(path) else path

    def locate(self, path: str) -> str:
        """A call's path, relative to the root if it is inside it."""
        path = self.absolute(path)[: limits.PATH_CHARACTERS]  # no file has a longer one
        root = self.root or self.cwd
        if not root:
            return path
        root = normalised(root)
        return "." if path == root else path.removeprefix(root.rstrip("/") + "/")

    def locate_named(self, path: str) -> str:
        """A normalised path of a plan or a scope, which is relative to the root whatever the cwd."""
        return Workspace(self.root or self.cwd).locate(path) if path.startswith("..") or is_absolute(path) else path

    def patterns(self, named: Iterable[str], but: "Patterns | None" = None) -> "Patterns":
        """What a plan or a scope names."""
        located = [self.locate_named(path) for path in named]
        root = Workspace(self.root or self.cwd).absolute(".")
        if any(root.startswith(path.rstrip("/") + "/") for path in located):
            located.append(".")  # a folder above the root covers all of the project
        return Patterns(located, but)


class Patterns:
    """Normalised files, folders and globs. A folder or a glob covers what is under it."""

    def __init__(self, patterns: Iterable[str], but: "Patterns | None" = None) -> None:
        """What a file or a folder in `but` covers is left out, unless a pattern inside that one covers it too."""
        self._literal, self._but = set(patterns), but
        self._depth = max((pattern.count("/") + 1 for pattern in self._literal), default=0)
        self._globs = [
            (pattern, _segments(choice))
            for pattern in sorted(self._literal)
            if is_glob(pattern)
            for choice in expanded(pattern)
        ]

    def covers(self, path: str) -> bool:
        return self.covering(path) is not None

    def covering(self, path: str) -> str | None:
        """The pattern that covers a located path, the most exact one first."""
        if self._but and (left_out := self._but.covering(path)) and not is_glob(left_out):
            return Patterns(each for each in self._literal if f"{each}/".startswith(f"{left_out}/")).covering(path)
        segments = path.split("/")
        for length in range(min(len(segments), self._depth), 0, -1):
            if (prefix := "/".join(segments[:length]) or "/") in self._literal:
                return prefix
        outside = is_outside(path)
        for pattern, glob in self._globs:
            if (not outside or glob[0] == segments[0]) and _matches(glob, segments):
                return pattern
        return "." if "." in self._literal and not outside else None


def normalised_names(files: Iterable[str]) -> list[str]:
    return [normalised(path.strip()) for path in files if path.strip()]


def is_glob(pattern: str) -> bool:
    return "*" in pattern or "?" in pattern or "{" in pattern


def expanded(pattern: str, most: int = MOST_CHOICES) -> list[str]:
    """`a.{js,css}` as `a.js` and `a.css`."""
    done: list[str] = []
    waiting = [pattern]
    while waiting and len(done) + len(waiting) <= most:
        pattern = waiting.pop()
        if choices := _CHOICES.search(pattern):
            before, after = pattern[: choices.start()], pattern[choices.end() :]
            waiting += [before + choice + after for choice in choices[1].split(",")]
        else:
            done.append(pattern)
    return done


def _segments(glob: str) -> list[str]:
    # Brackets are literal: `app/[id]/*.tsx` is far commoner than a character class.
    segments = glob.replace("[", "[[]").split("/")
    return ["**", *segments] if len(segments) == 1 and "*" in glob else segments


def _matches(glob: list[str], segments: list[str]) -> bool:
    """Whether the glob matches the path or a folder above it, without backtracking."""
    reached = {0}
    for part in glob:
        if part == "**":
            reached = set(range(min(reached), len(segments) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(segments) and fnmatchcase(segments[at], part)}
        if not reached:
            return False
    return True


def folders_of(paths: Sequence[str]) -> set[str]:
    folders = set()
    for path in paths:
        while (path := path.rpartition("/")[0]) and path not in folders:
            folders.add(path)
    return folders


def fixed_part(pattern: str) -> str:
    """The whole of a path, or the folder in which a glob starts. Empty for a glob that starts anywhere."""
    return "/".join(takewhile(lambda segment: not is_glob(segment), pattern.split("/")))


def is_catch_all(located: str) -> bool:
    """Whether a pattern, such as `.`, `..`, `**` or `*.py`, points at no part of the project in particular."""
    return bool(_CATCH_ALL.fullmatch(located))
