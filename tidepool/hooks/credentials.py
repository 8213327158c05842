"""Which server and token a folder uses: the environment's, else those that `tidepool connect` saved."""

from __future__ import annotations

import json
import os

from tidepool.protocol.addresses import DEFAULT_URL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any


def find(folder: str | os.PathLike[str]) -> tuple[str, str | None]:
    """The server's address and the token, if there is one, for commands run in this folder."""
    return with_environment(locate(folder)[1])


def with_environment(connection: dict[str, Any]) -> tuple[str, str | None]:
    url = os.environ.get("TIDEPOOL_URL", "").strip() or connection.get("url", DEFAULT_URL)
    return url.rstrip("/"), os.environ.get("TIDEPOOL_TOKEN", "").strip() or connection.get("token")


def shares_code(connection: dict[str, Any]) -> bool:
    """The choice was made for the saved server, and holds for no other."""
    return connection.get("share_code") is True and with_environment(connection)[0] == connection["url"].rstrip("/")


def locate(folder: str | os.PathLike[str]) -> tuple[str | None, dict[str, Any]]:
    """The root of the connected project that holds this folder, and what was saved for it."""
    connections = saved()
    for root in _upwards(os.path.abspath(folder)):
        real = os.path.realpath(root)
        if connection := connections.get(real) or connections.get(_main_checkout(real)):
            return root, connection
    return None, {}


def saved() -> dict[str, dict[str, Any]]:
    """Every connection, by its project's real path."""
    try:
        with open(connections_file(), "rb") as file:
            return dict(json.load(file))
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError) as error:
        raise ValueError(f"{connections_file()} is damaged: delete it and connect again.") from error


def config_folder() -> str:
    """The launcher sets TIDEPOOL_CONFIG, because clients drop XDG_CONFIG_HOME from what they start."""
    base = os.environ.get("XDG_CONFIG_HOME") or os.path.join(os.path.expanduser("~"), ".config")
    return os.environ.get("TIDEPOOL_CONFIG") or os.path.join(base, "tidepool")


def connections_file() -> str:
    return os.path.join(config_folder(), "connections.json")


def _upwards(folder: str) -> Iterator[str]:
    yield folder
    while (parent := os.path.dirname(folder)) != folder:
        yield (folder := parent)


def _main_checkout(folder: str) -> str:
    """The checkout that this folder is a git worktree of, whose connection it shares."""
    try:
        with open(os.path.join(folder, ".git"), "rb") as file:
            git_folder = os.fsdecode(file.readline()).removeprefix("gitdir:").strip()
    except (OSError, ValueError):
        return ""
    checkout, found, _ = git_folder.rpartition("/.git/worktrees/")
    return os.path.realpath(os.path.join(folder, checkout)) if found else ""
