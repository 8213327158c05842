"""A tool call, as the gate reads it."""

import posixpath
import shlex
from enum import Enum
from functools import cached_property
from itertools import pairwise
from typing import Annotated, Any

from pydantic import Field

from tidepool.protocol import controls, limits, toolnames
from tidepool.protocol.clients import FOLDER_FIELDS, Description, patch_paths
from tidepool.protocol.secrets import mask_secrets
from workplans.sessions.origins import Origin
from workplans.shell import as_bash, effects_of
from workplans.shell.effects import Effect, Run, locate
from workplans.shell.operands import paths_removed
from workplans.shell.outline import outline
from workplans.shell.programs import base_name
from workplans.shell.values import ANY, is_known
from workplans.shell.writes import paths_written
from workplans.support.arguments import Arguments, FilePath, FilePaths, Id, Text, Unpacked
from workplans.support.paths import is_absolute, is_outside, normalised
from workplans.support.text import shortened


class Kind(Enum):
    HARMLESS = "harmless"
    READ = "read"
    WRITE = "write"
    SHELL = "shell"
    UNKNOWN = "unknown"


_SCRATCH_FOLDERS = ("/tmp/", "/dev/", "/var/folders/", "/private/tmp/", "/private/var/folders/")
# Unless the caller says what one of these holds, it is some unknown folder that ends in the usual way.
_USUAL_VARIABLES = {name: f"{ANY}/{usual}" for name, usual in controls.FOLDER_VARIABLES.items()}


class OwnPlaces(Arguments):
    """Where Tidepool's own controls are on the caller's machine. The usual places are guarded in any case."""

    home: FilePath = ""
    folders: FilePaths = Field([], description="Its config and data folders.")
    settings: FilePaths = Field([], description="The user-level files that set up the hook.")
    sources: FilePaths = Field([], description="Folders that the command may mean, whose manage.py is Tidepool's.")
    variables: dict[str, FilePath] = Field({}, description="Those that move such places, such as XDG_DATA_HOME.")


class Call(Origin):
    tool: Annotated[Text, Field(max_length=limits.ID_CHARACTERS)] = Field(description="The tool's name.")
    input: Annotated[dict[str, Any], Unpacked] = Field({}, description="Its arguments: only paths and commands matter.")
    own_places: OwnPlaces = OwnPlaces()
    call: Id = Field("", description="A hook's name for the call, if it will report the call's end as `ended`.")
    unwatched: bool = Field(False, description="Git won't show this call's changes, as in a folder outside git.")
    checkouts: FilePaths = Field([], description="The roots of the project's other worktrees that it may reach into.")
    visiting: bool = Field(False, description="The session was started elsewhere. Only what it does in `root` counts.")

    @property
    def tools(self) -> Description:
        return toolnames.tools_of(self.client)

    @cached_property
    def kind(self) -> Kind:
        tools, tool = self.tools, self.tool
        if tool in tools.shells:
            return Kind.SHELL
        if tools.only_reads(tool, self.input):
            return Kind.READ if tool in tools.reads else Kind.HARMLESS
        return (
            Kind.WRITE if tool in tools.writes or tool in tools.patches or tool in tools.writes_unless else Kind.UNKNOWN
        )

    @cached_property
    def commands(self) -> list[str]:
        """Each as a line of bash."""
        shell = "powershell" if self.in_powershell else "bash"
        # An argument list is run as it is, by no shell.
        return [as_bash(_command_line(each), shell if isinstance(each, str) else "bash") for each in self._given]

    @property
    def in_powershell(self) -> bool:
        return self.tool in self.tools.powershell_tools or self.shell == "powershell"

    @property
    def _given(self) -> list[Any]:
        return [self.input[name] for name in self.tools.shells.get(self.tool, ()) if name in self.input]

    @cached_property
    def effects(self) -> list[list[Effect]]:
        """Of each command. Every rule reads these, so that it is parsed once."""
        given = {name: value for name, value in self.own_places.variables.items() if is_absolute(value)}
        return [
            effects_of(command, **_USUAL_VARIABLES | given | {"HOME": "~", "PWD": "."}) for command in self.commands
        ]

    def in_shell(self, path: str) -> str:
        """A command's path, from the call's `cwd`: some shell tools take a folder to run in."""
        folder = "".join(f"{folder}/" for folder in self._strings(FOLDER_FIELDS)[:1])
        return path if is_absolute(path) else folder + path

    @cached_property
    def paths_removed(self) -> dict[str, bool]:
        """What a command removes, moves or restores with all that is in it, and whether a link there is followed."""
        found = (each for effects in self.effects for each in paths_removed(effects).items())
        return {self.in_shell(normalised(path)): follows for path, follows in found}

    @cached_property
    def paths_written(self) -> list[str]:
        """For a shell command, only the evident ones."""
        if self.kind is Kind.SHELL:
            return [self.in_shell(normalised(path)) for effects in self.effects for path in paths_written(effects)]
        patches = self._strings(self.tools.patches.get(self.tool, ()))
        patched = [path for patch in patches for path in patch_paths(patch)]
        return self._strings(self.tools.writes.get(self.tool, ())) + patched

    @cached_property
    def files_written(self) -> list[str]:
        """The real, absolute paths that it would change, less the client's own plan files."""
        return [path for path in dict.fromkeys(self.meanings.values()) if not self.tools.is_plan_file(path)]

    @cached_property
    def meanings(self) -> dict[str, str]:
        """The real, absolute path of each of `paths_written`. `rm link` means the link, and not its target."""
        # The hook sends a command's words as absolute paths, which saves asking for them.
        is_shell = self.kind is Kind.SHELL
        parts = {path: (self.workspace.absolute(path) if is_shell else path, "") for path in self.paths_written}
        for path, follows in self.paths_removed.items():
            if not follows:
                parts[path] = posixpath.split(self.workspace.absolute(path))
        real = self.real_paths(start or "." for start, _ in parts.values())
        return {
            path: normalised(posixpath.join(start, parts[path][1])) for path, start in zip(parts, real, strict=True)
        }

    @property
    def reaches_the_checkout(self) -> bool:
        """Whether it evidently writes there, or runs a program there."""
        runs = [effect for effects in self.effects for effect in effects if isinstance(effect, Run)]
        named = [folder for run in runs for folder in _folders_of(run) if is_known(folder)]
        folders = [self.workspace.absolute(self.in_shell(folder or ".")) for folder in named]
        return not all(
            is_outside(self.workspace.locate(path)) for path in self.files_written + self.real_paths(folders)
        )

    def is_scratch(self, located: str) -> bool:
        """A command's output, sent to a temporary file outside the project."""
        return self.kind is Kind.SHELL and located.startswith(_SCRATCH_FOLDERS)

    @property
    def paths_read(self) -> list[str]:
        """A tool that takes a path and is given none reads the current folder."""
        fields = self.tools.reads.get(self.tool, ())
        if not fields:
            return []
        paths = self._strings(tuple(name for name in fields if name != "pattern")) or ["."]
        if "pattern" in fields and (patterns := self._strings(("pattern",))):
            return [glob if is_absolute(glob) else f"{path}/{glob}" for path in paths for glob in patterns]
        return paths

    @property
    def target(self) -> str:
        """What the call is aimed at, for the record: its files, or the outline of its command."""
        if self.kind is Kind.SHELL:
            return outline(effect for effects in self.effects for effect in effects)
        paths = self.paths_read if self.kind is Kind.READ else self.paths_written
        return shortened(mask_secrets(", ".join(self.workspace.locate(path) for path in paths)), 2000)

    @property
    def as_typed(self) -> str:
        """Its command, which may hold secrets."""
        return "\n".join(map(_command_line, self._given))

    def only_plan_files(self, paths: list[str]) -> bool:
        return bool(paths) and all(self.tools.is_plan_file(self.workspace.absolute(path)) for path in paths)

    def _strings(self, fields: tuple[str, ...]) -> list[str]:
        values = [self.input.get(name) for name in fields]
        flat = [item for value in values for item in (value if isinstance(value, list) else [value])]
        return [item for item in flat if isinstance(item, str) and item.strip()]


def _folders_of(run: Run) -> list[str]:
    """Where it starts, and where `git -C` or `make -C` goes from there."""
    pairs = pairwise(run.words) if base_name(run.words[0]) in ("git", "make") else ()
    return [run.folder, *(locate(run.folder, word) for option, word in pairs if option == "-C")]


def _command_line(command: Any) -> str:
    """A command is a string or an argument list. Anything else is given as empty, which is refused."""
    if isinstance(command, list) and all(isinstance(word, str) for word in command):
        return shlex.join(command)
    return command if isinstance(command, str) else ""
