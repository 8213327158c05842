"""What only this machine can tell: the checkout, its branch, the file that a path means, and the client's process."""

from __future__ import annotations

import os


def top_of(folder: str) -> str:
    """The top of the git checkout that holds this real folder. Empty outside git."""
    while not os.path.exists(os.path.join(folder, ".git")):
        if (parent := os.path.dirname(folder)) == folder:
            return ""
        folder = parent
    return folder


def git_folder(top: str) -> str:
    """In a worktree or a submodule, `.git` is a file that says where it is."""
    return os.path.join(top, first_line(os.path.join(top, ".git")).removeprefix("gitdir: ") or ".git")


def is_in(path: str, folder: str) -> bool:
    return os.path.join(path, "").startswith(os.path.join(folder, ""))


def branch_of(folder: str) -> str:
    """Read from git's files, since starting git is slow. Empty outside git, and with no branch checked out."""
    if not (top := top_of(folder)):
        return ""
    _, found, branch = first_line(os.path.join(git_folder(top), "HEAD")).partition("ref: refs/heads/")
    return branch if found and branch != ".invalid" else ""  # the reftable format leaves only that in HEAD


def links(paths: list[str], cwd: str) -> dict[str, str]:
    """Each path's real path, or empty if that is what its spelling says already."""
    found = {path: real_path(path, cwd) for path in paths}
    return {path: "" if real == os.path.normpath(os.path.join(cwd, path)) else real for path, real in found.items()}


def real_path(path: str, cwd: str = "") -> str:
    try:
        return os.path.realpath(os.path.join(cwd, os.path.expanduser(path)))
    except ValueError:  # no file has such a name
        return os.path.normpath(os.path.join(cwd, path))


def first_line(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return file.readline(4096).decode(errors="replace").strip()
    except (OSError, ValueError):
        return ""


def client_process() -> str:
    """The id of the process that started this hook, past any shells. Empty where there is no /proc, as on macOS."""
    process = str(os.getppid())
    while status := first_line(f"/proc/{process}/stat"):
        name, _, rest = status.partition("(")[2].rpartition(")")
        if name not in ("sh", "bash", "dash", "zsh"):
            return process
        process = rest.split()[1]
    return ""
