"""Finding a folder's repository from git's own files, since starting git would take too long."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


def upwards(folder: str) -> Iterator[str]:
    yield folder
    while (parent := os.path.dirname(folder)) != folder:
        yield (folder := parent)


def repository_of(top: str) -> str:
    """What all worktrees of a repository are known by. Empty if `top` is not the top of a checkout."""
    own = _git_folder(top)
    return own and named(os.path.realpath(os.path.join(own, _first_line(os.path.join(own, "commondir")))))


def named(git_folder: str) -> str:
    """A repository is known by its main checkout, or by git's folder if that is bare or kept elsewhere."""
    parent, name = os.path.split(git_folder)
    return parent if name == ".git" else git_folder


def _git_folder(top: str) -> str:
    path = os.path.join(top, ".git")
    if os.path.isdir(path):
        return path
    line = _first_line(path)
    return os.path.join(top, line.removeprefix("gitdir: ")) if line.startswith("gitdir: ") else ""


def _first_line(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.readline(8192)).rstrip("\r\n").replace("\0", "")
    except OSError:
        return ""
