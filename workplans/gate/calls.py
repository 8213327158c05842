"""A tool call, as the gate reads it."""

import shlex
from enum import Enum
from functools import cached_property
from typing import Annotated, Any

from pydantic import Field

from tidepool.protocol import limits, toolnames
from tidepool.protocol.clients import Description, patch_paths
from tidepool.protocol.secrets import mask_secrets
from workplans.sessions.origins import Origin
from workplans.shell import written_paths
from workplans.support.arguments import Text, Unpacked
from workplans.support.paths import is_absolute, normalised
from workplans.support.text import shortened


class Kind(Enum):
    HARMLESS = "harmless"
    READ = "read"
    WRITE = "write"
    SHELL = "shell"
    UNKNOWN = "unknown"


_SCRATCH_FOLDERS = ("/tmp/", "/dev/", "/var/folders/", "/private/tmp/", "/private/var/folders/")
_FOLDER_FIELDS = ("workdir", "dir_path")


class Call(Origin):
    tool: Annotated[Text, Field(max_length=limits.ID_CHARACTERS)] = Field(description="The tool's name.")
    input: Annotated[dict[str, Any], Unpacked] = Field({}, description="Its arguments: only paths and commands matter.")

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
        given = [self.input[name] for name in self.tools.shells.get(self.tool, ()) if name in self.input]
        return [_command_line(command) for command in given]

    @cached_property
    def paths_written(self) -> list[str]:
        """For a shell command, only the evident ones."""
        if self.kind is Kind.SHELL:
            folder = "".join(f"{folder}/" for folder in self._strings(_FOLDER_FIELDS)[:1])
            paths = [normalised(path) for command in self.commands for path in written_paths(command)]
            return [path if is_absolute(path) else folder + path for path in paths]
        patches = self._strings(self.tools.patches.get(self.tool, ()))
        patched = [path for patch in patches for path in patch_paths(patch)]
        return self._strings(self.tools.writes.get(self.tool, ())) + patched

    @cached_property
    def files_written(self) -> list[str]:
        """The real, absolute paths that it would change, less the client's own plan files."""
        real = self.real_paths(self.paths_written)
        return [path for path in dict.fromkeys(real) if not self.tools.is_plan_file(path)]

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
        """What the call is aimed at, for the record."""
        paths = self.paths_read if self.kind is Kind.READ else self.paths_written
        target = "\n".join(self.commands) or ", ".join(self.workspace.locate(path) for path in paths)
        return shortened(mask_secrets(target), 2000)

    def only_plan_files(self, paths: list[str]) -> bool:
        return bool(paths) and all(self.tools.is_plan_file(self.workspace.absolute(path)) for path in paths)

    def _strings(self, fields: tuple[str, ...]) -> list[str]:
        values = [self.input.get(name) for name in fields]
        flat = [item for value in values for item in (value if isinstance(value, list) else [value])]
        return [item for item in flat if isinstance(item, str) and item.strip()]


def _command_line(command: Any) -> str:
    """A command is a string or an argument list. Anything else is given as empty, which is refused."""
    if isinstance(command, list) and all(isinstance(word, str) for word in command):
        return shlex.join(command)
    return command if isinstance(command, str) else ""
