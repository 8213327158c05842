"""Connecting a repository, and disconnecting it."""

import json
import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tidepool.connect import earlier, installs, launcher
from tidepool.connect.documents import write_whole
from tidepool.connect.projects import Project
from tidepool.hooks import credentials, memory
from tidepool.hooks.changes import stores
from tidepool.hooks.session import Session
from tidepool.protocol.clients import PROBE_SESSION, describe
from tidepool.protocol.failures import ClientError

Connections = dict[str, dict[str, Any]]
_ACCESS = ("url", "token", "local", "data", "share_code", "share_chosen")


@contextmanager
def one_at_a_time() -> Iterator[None]:
    """Each command rewrites files that all repositories share. Locking the home folder leaves no file behind."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    Path.home().mkdir(parents=True, exist_ok=True)
    home = os.open(Path.home(), os.O_RDONLY)
    try:
        fcntl.flock(home, fcntl.LOCK_EX)
        yield
    finally:
        os.close(home)


class Connection:
    """Made in two steps, so that a settings file that can't be used is found before anything is changed."""

    def __init__(self, folder: Path, client: str) -> None:
        self._client, self._connections = client, _saved_to_change()
        self.project = Project.holding(folder, self._connections)
        self._keys = self.project.keys_in(self._connections)
        nearest = self._connections[self._keys[0]] if self._keys else {}
        self.saved_access = {name: nearest[name] for name in _ACCESS if name in nearest}
        installs.prepared(client)
        earlier.leftovers(self.project, client, self._connections)

    def save(self, access: dict[str, Any]) -> Iterator[str]:
        """Yields what it has done. The project's own hooks go last, so that the guard is never absent."""
        connections, project, client = self._connections, self.project, self._client
        tokens = (self.saved_access.get("token"), access["token"])
        for key in dict.fromkeys([project.key, *self._keys]):
            connection = connections.setdefault(key, {})
            if key == project.key or connection.get("token") in tokens:
                connections[key] = {name: value for name, value in connection.items() if name not in _ACCESS} | access
            else:
                connection["user"] = sorted({*connection.get("user", ()), client})
                if access.get("share_chosen") and not access["share_code"]:
                    connection |= {"share_code": False, "share_chosen": True}
                yield f"{key} was connected by itself, and keeps its own agent."
        connections[project.key]["user"] = sorted({*connections[project.key].get("user", ()), client})
        _store(connections)
        yield from (f"Wrote {path}" for path in installs.add(client))
        yield from earlier.remove(project, client, connections)
        _store(connections)


def disconnect(folder: Path, client: str) -> Iterator[str]:
    """Yields what it has done, and what is still guarded."""
    connections, title = _saved_to_change(), describe(client).title
    project = Project.holding(folder, connections)
    own = [connections[key] for key in project.keys_in(connections)]
    was_connected = any(client in clients_of(connection) for connection in own)
    yield from earlier.remove(project, client, connections)
    for connection in own:
        connection["user"] = [name for name in connection.get("user", ()) if name != client]
    if not any(client in connection.get("user", ()) for connection in connections.values()):
        yield from (f"{'Restored' if path.exists() else 'Removed'} {path}" for path in installs.remove(client))
    if own:
        ended = [key for key, connection in connections.items() if not clients_of(connection)]
        for root in stores.all_roots():
            if credentials.covering(root, connections)[1] in ended:
                stores.forget_checkout(root)
        memory.forget_the_old()
        _store(connections)
    yield f"Disconnected {title} in {project}." if was_connected else f"{title} was not connected in {project}."
    connections = saved()
    key = credentials.covering(folder, connections)[1]
    if key and installs.exists(client):
        commands = " and ".join(f"`tidepool disconnect {name}`" for name in clients_of(connections[key]))
        yield (
            f"{title} is still guarded here: it keeps the hook for other folders, and {key} is still connected. "
            f"To end that, run {commands} there."
        )


def clients_of(connection: dict[str, Any]) -> list[str]:
    return sorted({*connection.get("user", ()), *connection.get("clients", ())})


def agent_name(url: str, token: str) -> str:
    """The name of the token's agent. Asking also saves whether it is strict, which the hook needs in an outage."""
    session = Session(PROBE_SESSION, "", url, token)
    try:
        return str(session.report("state").get("agent"))
    finally:
        session.memory.forget()


def token_cure(url: str, refusal: Exception) -> str:
    return (
        f"The server at {url} refused the token. {refusal} Get an agent's token (`tidepool agent add NAME` or "
        "`tidepool agent rotate NAME` on the server), and run `tidepool connect` with it in TIDEPOOL_TOKEN."
    )


def saved() -> dict[str, dict[str, Any]]:
    try:
        return credentials.saved()
    except (OSError, ValueError) as error:
        raise ClientError(str(error)) from None


def _saved_to_change() -> Connections:
    """There is one hook, so starting a second list would silently end the guard of every folder in the first."""
    here, in_use = Path(credentials.connections_file()), launcher.config_in_use()
    if in_use and (in_use / here.name).exists() and in_use.resolve() != here.parent.resolve():
        raise ClientError(
            f"Your connections are in {in_use}, but this terminal's XDG_CONFIG_HOME or TIDEPOOL_CONFIG leads to "
            f"{here.parent}. Nothing was changed. Run this again with TIDEPOOL_CONFIG={shlex.quote(str(in_use))}."
        )
    return saved()


def _store(connections: Connections) -> None:
    """A connection goes with its last client, and Tidepool's own files with the last connection."""
    path = Path(credentials.connections_file())
    if kept := {key: connection for key, connection in connections.items() if clients_of(connection)}:
        write_whole(path, json.dumps(kept, indent=2) + "\n", private=True)
        launcher.install(kept)
        return
    launcher.uninstall()
    path.unlink(missing_ok=True)
    shutil.rmtree(memory.root(), ignore_errors=True)
