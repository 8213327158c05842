"""What only this machine can tell: the file that a path means, and the client's process."""

from __future__ import annotations

import os
import sys


def is_in(path: str, folder: str) -> bool:
    return os.path.join(path, "").startswith(os.path.join(folder, ""))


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
    """Empty if it is not a file that can be read."""
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.readline(8192)).rstrip("\r\n").replace("\0", "")
    except OSError:
        return ""


def own_program() -> str:
    """The `tidepool` command's whole path, since the agent's shell may have another PATH. Empty if none is found."""
    for folder in (os.path.dirname(sys.executable), os.path.expanduser("~/.local/bin"), "/usr/local/bin"):
        if os.access(path := os.path.join(folder, "tidepool"), os.X_OK):
            return path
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
