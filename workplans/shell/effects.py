"""What a command line would do, as a flat list. The judge, the write finder and the evidence read only this."""

import posixpath
import re
from enum import IntEnum
from typing import NamedTuple

from workplans.shell.values import is_known

DRIVE = re.compile(r"[A-Za-z]:[/\\]")


class Status(IntEnum):
    """What the line's exit status says about one program in it."""

    SHOWN = 0  # If the line succeeded, so did the program.
    PIPED = 1  # It would be shown, but for a pipe after it.
    HIDDEN = 2  # As in `a || true`, `a; b` and `a &`.
    INDIRECT = 3  # It runs for another command: in `$(…)`, a function's body, `xargs` or `find -exec`.


class Context(NamedTuple):
    """Where a command stands in its line."""

    stdin: str  # What is known of its input.
    status: Status = Status.SHOWN
    document: str = ""  # The here-document that it is given.
    input: str = ""  # The redirect of its input, as it was written.
    after_pipe: bool = False
    captured: bool = False  # Its output goes to a pipe or a substitution.
    negated: bool = False
    tested: bool = False  # Its failure is looked at, so `set -e` ignores it.
    via: tuple[tuple[str, ...], ...] = ()  # The wrappers round it, outermost first, each with its own arguments.
    launched: bool = False  # By `python -m` or the like, whose own rule on the allow-list covers it.
    unknown: tuple[str, ...] = ()  # The words that are only known when it runs, as they were written.


class Run(NamedTuple):
    words: list[str]
    folder: str  # Relative to where the line starts, unless it starts with `/` or `~`.
    variables: dict[str, str]  # Those that the line exports to it.
    context: Context
    role: str = "program"  # Or "builtin" if the shell does it itself, or "wrapper" if the runs after it do its work.


class Write(NamedTuple):
    """A redirect opens a file for writing."""

    target: str
    folder: str


class Read(NamedTuple):
    """A redirect opens a file for reading."""

    source: str
    folder: str


class Setting(NamedTuple):
    name: str
    value: str
    exported: bool = False


class Function(NamedTuple):
    name: str


class Doubt(NamedTuple):
    """Something may run that is not in the list."""

    reason: str
    unread: bool = False  # Part of the text was passed over.
    writes: bool = False  # It is known to write.


Effect = Run | Write | Read | Setting | Function | Doubt


def locate(folder: str, path: str) -> str:
    joined = path if path.startswith("~") or DRIVE.match(path) else posixpath.join(folder, path)
    # `..` after `~` or an unknown folder must not cancel it.
    return posixpath.normpath(joined) if is_known(joined) and not joined.startswith("~") else joined
