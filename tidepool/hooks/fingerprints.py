"""What the files that a plan names hold, cheaply enough to look every few seconds. It works outside git too."""

from __future__ import annotations

import os
import stat
import time
import zlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    # By path: its size, when it was modified, when it last changed in any way, and a checksum (-1 if it was not read).
    Files = dict[str, list[float]]
    # The files that are named one by one, those found in folders and by globs, and whether all were found.
    Listing = tuple[list[str], list[str], bool]

MOST_FILES = 2000
_MOST_BYTES_READ = 64 << 20  # in one look; past that, files are compared by size alone
_MOST_WALKED = 20_000
_GIT_SECONDS = 3
_GENERATED = {
    ".git",
    ".hg",
    ".svn",
    ".venv",
    "node_modules",
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
}


def of(root: str, names: list[str], before: Files) -> tuple[Files, bool]:
    """The files that these paths, folders and globs name, with those seen `before`, and whether that is all of them."""
    return of_listed(root, listing(root, names), before)


def listing(root: str, names: list[str]) -> Listing:
    wide = [name for name in names if _fixed_part(name) != name or os.path.isdir(_in(root, name))]
    found, is_whole = _under(root, wide) if wide else ([], True)
    return [name for name in names if name not in wide], found[: MOST_FILES + 1], is_whole


def of_listed(root: str, listed: Listing, before: Files) -> tuple[Files, bool]:
    named, found, is_whole = listed
    paths = list(dict.fromkeys([*named, *before, *found]))
    files: Files = {}
    unread = _MOST_BYTES_READ
    for path in paths[:MOST_FILES]:
        try:
            status = os.stat(_in(root, path))
            if not stat.S_ISREG(status.st_mode) or not path.isprintable():
                continue
            seen: list[float] = [status.st_size, status.st_mtime, status.st_ctime]
            if before.get(path, [])[:3] == seen:
                files[path] = before[path]
            elif status.st_size > unread:
                files[path] = [*seen, -1]
            else:
                unread -= status.st_size
                with open(_in(root, path), "rb") as file:
                    files[path] = [*seen, zlib.crc32(file.read(status.st_size))]
        except PermissionError:
            files |= {path: before[path]} if path in before else {}
        except (OSError, ValueError):
            pass  # it is not there
    return files, is_whole and len(paths) <= MOST_FILES


def landmarks(root: str, names: list[str]) -> dict[str, int] | None:
    """The folders and ignore files that a listing depends on, each with its time. None if there are too many."""
    starts = [_in(root, _fixed_part(name)) for name in names]
    found = [*starts, _in(root, ".gitignore")]
    for folder, folders, files in (each for start in set(starts) for each in os.walk(start)):
        folders[:] = set(folders) - _GENERATED
        found += [folder, os.path.join(folder, ".gitignore")] if ".gitignore" in files else [folder]
        if len(found) > MOST_FILES:
            return None
    return times_of(found)


def times_of(paths: Iterable[str]) -> dict[str, int]:
    times = {}
    for path in paths:
        try:
            times[path] = os.stat(path).st_ctime_ns
        except (OSError, ValueError):
            times[path] = 0
    return times


def changes(root: str, before: Files, now: Files, new_since: float) -> dict[str, float]:
    """The files that are new, deleted or hold something else, each with the latest time at which that happened."""
    changed = {path: _gone_at(_in(root, path)) for path in before if not os.path.exists(_in(root, path))}
    for path, (size, _, changed_at, checksum) in now.items():
        if path not in before:
            differs = changed_at > new_since
        else:
            differs = size != before[path][0] or (checksum != before[path][3] and -1 not in (checksum, before[path][3]))
        if differs:
            changed[path] = changed_at
    return changed


def modified(files: Files, since: float) -> dict[str, float]:
    """With nothing to compare them to: those that were modified after this time."""
    return {path: changed_at for path, (_, at, changed_at, _) in files.items() if since < at <= time.time()}


def _gone_at(path: str) -> float:
    while not os.path.exists(path := os.path.dirname(path)):
        pass
    return os.stat(path).st_ctime


def _under(root: str, names: list[str]) -> tuple[list[str], bool]:
    """Perhaps more than the globs match: the server has the last word on that."""
    from fnmatch import fnmatchcase

    starts = sorted({_fixed_part(name) or "." for name in names})
    found = _known_to_git(root, starts)
    is_whole = found is not None
    if found is None:
        walked = (path for start in starts for path in _walk(root, start))
        found = [path for _, path in zip(range(_MOST_WALKED), walked, strict=False)]
        is_whole = False  # git may list them next time, so only files that changed lately count as new
    globs = [name.replace("**/", "*").replace("[", "[[]").partition("{")[0] + "*" for name in names]
    return [path for path in found if any(fnmatchcase(path, glob) for glob in globs)], is_whole


def _known_to_git(root: str, starts: list[str]) -> list[str] | None:
    """Less what git ignores. None outside git."""
    import subprocess

    inside = [start for start in starts if not (os.path.isabs(start) or start.startswith(("..", "~")))]
    command = [
        "git",
        "--literal-pathspecs",
        "ls-files",
        "-z",
        "--cached",
        "--others",
        "--exclude-standard",
        "--",
        *inside,
    ]
    try:
        listed = subprocess.run(
            command, cwd=root, stdin=subprocess.DEVNULL, capture_output=True, check=True, timeout=_GIT_SECONDS
        )
    except subprocess.TimeoutExpired:
        return []
    except (OSError, ValueError, subprocess.SubprocessError):
        return None
    return [os.fsdecode(path) for path in listed.stdout.split(b"\0") if path]


def _walk(root: str, start: str) -> Iterator[str]:
    top = _in(root, start)
    for folder, folders, files in os.walk(top):
        folders[:] = sorted(set(folders) - _GENERATED)
        place = os.path.join(start, os.path.relpath(folder, top))
        yield from (os.path.normpath(os.path.join(place, file)).replace(os.sep, "/") for file in sorted(files))


def _fixed_part(name: str) -> str:
    start = name.partition("*")[0].partition("?")[0].partition("{")[0]
    return name if start == name else start.rpartition("/")[0]


def _in(root: str, path: str) -> str:
    return os.path.join(root, os.path.expanduser(path))
