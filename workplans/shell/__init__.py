"""What a shell command would do, worked out without running it. docs/shell.md is the guide.

`syntax` reads a script and tells a listener each thing that it does. There are two listeners: `judge` refuses
whatever `programs` doesn't allow, and `writes` collects paths. What they know of each program is in tables/.
"""

import re
from contextlib import suppress

from workplans.shell.judge import Judge
from workplans.shell.refusal import Refusal
from workplans.shell.syntax.script import Script
from workplans.shell.syntax.variables import Variables
from workplans.shell.writes import WriteFinder

__all__ = ["why_not_read_only", "written_paths"]

MARKS = re.compile("[\ufdd0-\ufdef]")


def why_not_read_only(command: str) -> str | None:
    """None if the command provably only reads; otherwise one sentence for the model."""
    if "\0" in command:
        return "The command holds a NUL character, which shells drop or stop at."
    try:
        Script(MARKS.sub("\ufffd", command), Judge(), Variables()).read_all()
    except Refusal as refusal:
        return str(refusal)
    return None


def written_paths(command: str) -> list[str]:
    """The paths that the command evidently writes, moves or removes, with any `cd` before them joined in.

    A path may be a folder or a glob, and may start with `~`. What a script or a build does is not seen.
    """
    finder = WriteFinder()
    with suppress(Refusal):
        Script(MARKS.sub("\ufffd", command), finder, Variables()).read_all()
    return list(finder.paths)
