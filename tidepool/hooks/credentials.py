"""Which server and token a folder uses: the environment's, else those that `tidepool connect` saved."""

from __future__ import annotations

import os

from tidepool.hooks.repositories import repository_of, upwards
from tidepool.protocol import quick_json
from tidepool.protocol.addresses import DEFAULT_URL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container
    from typing import Any


def find(folder: str | os.PathLike[str]) -> tuple[str, str | None]:
    """The server's address and the token, if there is one, for commands run in this folder."""
    return with_environment(locate(folder)[1])


def with_environment(connection: dict[str, Any]) -> tuple[str, str | None]:
    url = os.environ.get("TIDEPOOL_URL", "").strip() or connection.get("url", DEFAULT_URL)
    return url.rstrip("/"), os.environ.get("TIDEPOOL_TOKEN", "").strip() or connection.get("token")


def shares_code(connection: dict[str, Any]) -> bool:
    """A choice holds for the saved address. The default holds only for the saved agent, since that may be a tunnel."""
    if connection.get("share_code") is not True:
        return False
    url, token = with_environment(connection)
    return url == connection["url"].rstrip("/") and bool(connection.get("share_chosen") or token == connection["token"])


def locate(folder: str | os.PathLike[str]) -> tuple[str | None, dict[str, Any]]:
    """The real path of the connected checkout that holds this folder, and what was saved for it."""
    connections = saved()
    root, key = covering(folder, connections)
    return root or None, connections.get(key, {})


def covering(folder: str | os.PathLike[str], connections: Container[str]) -> tuple[str, str]:
    """The checkout's root and its connection's key, or two empty strings. The nearest connection wins.

    connect/connected.sh answers the same question without Python, and must agree.
    """
    checkouts = []
    for top in upwards(os.path.realpath(folder)):
        if top in connections:
            return top, top
        if (repository := repository_of(top)) in connections:
            return top, repository
        if repository not in ("", top):
            checkouts.append((top, repository))
    # A worktree, kept elsewhere, of a submodule or of another repository inside a connected folder.
    outer = ((top, key) for top, repository in checkouts for key in upwards(repository) if key in connections)
    return next(outer, ("", ""))


def saved() -> dict[str, dict[str, Any]]:
    """Every connection, by the real path of its repository or folder. Its keys:

    `url` and `token`; `user`, the clients connected in the user's settings; `clients`, those that version 0.1.0
    connected in the folder's own; and, if `connect` registered the agent, `local` and the server's `data` folder.
    `share_code` says whether patches are sent, and `share_chosen` that the user said so.
    """
    try:
        with open(connections_file(), "rb") as file:
            return {key: dict(connection) for key, connection in quick_json.loads(file.read()).items()}
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError, AttributeError) as error:
        raise ValueError(f"{connections_file()} is damaged: delete it and connect again.") from error


def config_folder() -> str:
    """The launcher sets TIDEPOOL_CONFIG, because clients drop XDG_CONFIG_HOME from what they start."""
    base = os.environ.get("XDG_CONFIG_HOME") or os.path.join(os.path.expanduser("~"), ".config")
    return os.environ.get("TIDEPOOL_CONFIG") or os.path.join(base, "tidepool")


def connections_file() -> str:
    return os.path.join(config_folder(), "connections.json")
