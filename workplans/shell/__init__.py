"""What a shell command would do, worked out without running it. docs/shell-reader.md describes the parts."""

import shlex
from collections.abc import Sequence

from workplans.shell.effects import Effect
from workplans.shell.judge import Objection, Pattern, first_objection
from workplans.shell.programs import RULES
from workplans.shell.walk import effects_of
from workplans.shell.writes import paths_written

__all__ = ["Objection", "Pattern", "as_bash", "effects_of", "own_patterns", "why_not_read_only", "written_paths"]


def as_bash(command: str, shell: str) -> str:
    """A bash line that does what the command does in this shell. The other functions take only bash."""
    return f"pwsh -Command {shlex.quote(command)}" if shell == "powershell" and command.strip() else command


def own_patterns(program: str) -> list[Pattern]:
    """What `tidepool` may do on the allow-list, for the one that is installed at this path."""
    names = [name.split()[1] for name in RULES if name.startswith("tidepool ")] if program.endswith("/tidepool") else []
    return [Pattern((program, name), is_open=True) for name in names]


def why_not_read_only(
    command: str, effects: list[Effect] | None = None, allowed: Sequence[Pattern] = ()
) -> Objection | None:
    """None if the command provably only reads; otherwise one sentence for the model.

    `effects` saves parsing it again, unless it has a `$`: they may rest on assumed variables, and a proof must not.
    """
    if "\0" in command:
        return Objection("The command holds a NUL character, which shells drop or stop at.")
    return first_objection(effects if effects and "$" not in command else effects_of(command), allowed)


def written_paths(command: str) -> list[str]:
    """The paths that the command evidently writes, moves or removes, with any `cd` before them joined in.

    A path may be a folder or a glob, and may start with `~`. What a script or a build does is not seen.
    """
    return paths_written(effects_of(command, HOME="~", PWD="."))
