"""A folder's checkout, repository and branch, read from git's own files, since starting git would take too long."""

from __future__ import annotations

import os

from tidepool.hooks.places import first_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


def upwards(folder: str) -> Iterator[str]:
    yield folder
    while (parent := os.path.dirname(folder)) != folder:
        yield (folder := parent)


def top_of(folder: str) -> str:
    """The top of the git checkout that holds this real folder. Empty outside git."""
    return next(filter(git_folder, upwards(folder)), "")


def git_folder(top: str) -> str:
    """Empty if `top` is not the top of a checkout. In a worktree or a submodule, `.git` is a file that names it."""
    path = os.path.join(top, ".git")
    if os.path.isdir(path):
        return path
    line = first_line(path)
    return os.path.join(top, line.removeprefix("gitdir: ")) if line.startswith("gitdir: ") else ""


def shared_git_folder(top: str) -> str:
    """The one that all worktrees of the repository have in common."""
    own = git_folder(top)
    return own and os.path.realpath(os.path.join(own, first_line(os.path.join(own, "commondir"))))


def repository_of(top: str) -> str:
    """What all worktrees of a repository are known by. Empty if `top` is not the top of a checkout."""
    return named(shared_git_folder(top))


def named(folder: str) -> str:
    """A repository is known by its main checkout, or by git's folder if that is bare or kept elsewhere."""
    parent, name = os.path.split(folder)
    return parent if name == ".git" else folder


def branch_of(folder: str) -> str:
    """Empty outside git, and with no branch checked out."""
    if not (top := top_of(folder)):
        return ""
    head = os.fsencode(first_line(os.path.join(git_folder(top), "HEAD"))).decode(errors="replace")
    _, found, branch = head.partition("ref: refs/heads/")
    return branch if found and branch != ".invalid" else ""  # the reftable format leaves only that in HEAD
