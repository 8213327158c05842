"""Where a call comes from. A hook says this with every request, so no single lost report can lose it."""

from collections.abc import Iterable
from functools import cached_property
from typing import Annotated, Literal

from pydantic import Field

from workplans.support.arguments import FilePath, Id, Seconds, ToolArguments
from workplans.support.errors import Unresolved
from workplans.support.paths import Patterns, Workspace, fixed_part, normalised

_MOST_RESOLVED = 2000


class Origin(ToolArguments):
    cwd: FilePath = Field("", description="What relative paths start from.")
    root: FilePath = Field("", description="The checkout, which the plan's paths start from. Default: cwd.")
    client: Annotated[str, Field(max_length=32)] = Field("", description="Such as claude or codex.")
    machine: Id = Field("", description="The host's name, which tells apart checkouts with the same path.")
    branch: FilePath = ""
    continues: Id = Field("", description="The session that this one took over from, by a clear or a fork.")
    cleared: bool = Field(False, description="It took over from a session, but the client did not say which.")
    cleared_seconds_ago: Seconds = Field(0, description="When. A session that has ended since may be the one.")
    shell: Literal["bash", "powershell"] = Field("bash", description="The language of a command.")
    program: FilePath = Field("", description="The path of the `tidepool` command on the caller's machine.")
    plan_mode: bool = Field(False, description="The client's own plan mode is on.")
    links: dict[str, FilePath] | None = Field(
        None,
        description="Paths, each with its real path, or empty if it has no symbolic link in it. If you send this, "
        "the answer may be a 409 `unresolved` that lists more paths to add.",
    )

    @cached_property
    def workspace(self) -> Workspace:
        return Workspace(self.cwd, self.root)

    @property
    def checkout(self) -> str:
        folder = self.root or self.cwd
        return folder and normalised(folder)

    def real_paths(self, paths: Iterable[str]) -> list[str]:
        """The absolute path of the file that each one means. Only the caller can see its links, so it may be asked."""
        paths, links = list(paths), self.links
        if links is not None and (unknown := [path for path in paths[:_MOST_RESOLVED] if path not in links]):
            raise Unresolved(list(dict.fromkeys(unknown)))
        return [self.workspace.absolute((links or {}).get(path) or path) for path in paths]

    def patterns(self, named: list[str], root: str) -> Patterns:
        """What a plan names in the checkout at `root`, both as it is written and by the files that it means."""
        return Workspace(root).patterns([*named, *self.relinked(named, root).values()])

    def relinked(self, named: list[str], root: str) -> dict[str, str]:
        """The names that lead through a symbolic link, each with the absolute path or glob that it means."""
        if self.links is None:
            return {}
        starts = {name: start for name in named if (start := fixed_part(name))}
        real = self.real_paths(map(Workspace(root).absolute, starts.values()))
        return {
            name: path + name[len(start) :]
            for path, (name, start) in zip(real, starts.items(), strict=True)
            if path != Workspace(root).absolute(start)
        }
