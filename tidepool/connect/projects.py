"""What `connect` registers when it is run in a folder: the folder's repository, or outside git the folder itself."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from tidepool.hooks import credentials, repositories


@dataclass(frozen=True)
class Project:
    folder: Path  # where the command was run
    top: Path  # of this checkout
    key: str  # of its connection
    in_git: bool = True

    @classmethod
    def holding(cls, folder: Path, connected: Collection[str] = ()) -> Self:
        folder, home = folder.resolve(), Path.home().resolve()
        # A home that is a repository of dotfiles is not the project of every folder in it.
        tops = [folder, *(parent for parent in folder.parents if not home.is_relative_to(parent))]
        for top in tops:
            if repository := repositories.repository_of(str(top)):
                return cls(folder, top, repository)
            if (top / "HEAD").is_file() and (top / "objects").is_dir() and (top / "refs").is_dir():
                return cls(folder, top, repositories.named(str(top)))
        top = next((top for top in tops if str(top) in connected), folder)
        return cls(folder, top, str(top), in_git=False)

    def __str__(self) -> str:
        return f"the repository {self.key}" if self.in_git else self.key

    @property
    def name(self) -> str:
        key = Path(self.key)
        return (key.parent if key.name == ".bare" else key).name.removesuffix(".git")

    def keys_in(self, connected: Collection[str]) -> list[str]:
        """Its connections, the one in force here first. Version 0.1.0 made one for a subfolder or a worktree too."""
        keys = [key for key in connected if key == self.key or self.holding(Path(key), connected).key == self.key]
        in_force = credentials.covering(self.folder, keys)[1]
        return sorted(keys, key=lambda key: key != in_force)
