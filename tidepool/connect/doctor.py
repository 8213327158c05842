"""Checks each link from a client to the server, and says how to mend the broken ones."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from tidepool.connect import connections, edits, launcher, probes, trust
from tidepool.connect.settings import settings_for
from tidepool.hooks import credentials
from tidepool.protocol.clients import NAMES, describe
from tidepool.protocol.failures import ClientError, Outage, Refused


class Finding(NamedTuple):
    level: Literal["ok", "note", "FAIL"]
    text: str


def examine(folder: Path, only: str | None) -> Iterator[Finding]:
    connections.saved()
    root, connection = credentials.locate(folder)
    clients = [name for name in connection.get("clients", {}) if only in (None, name)]
    url, token = credentials.with_environment(connection)
    if root is None or not clients or not token:
        name = only or "|".join(NAMES)
        yield Finding("FAIL", f"{folder} is not connected. Run `tidepool connect {name}` in the project's folder.")
        return
    project = Path(root).resolve()
    yield _token_file()
    yield (server := _server(url, token, connection))
    for client in clients:
        cure = f"Run `tidepool connect {client}` in {project}."
        title = describe(client).title
        yield _attempt(f"{title}: the settings are in place.", cure, _check_settings, client, project)
        if server.level != "FAIL":
            yield _attempt(f"{title}: the hook reaches the gate.", cure, probes.try_hook, client, project)
        yield _trust(client, project)
    if server.level != "FAIL":
        yield _attempt("The MCP server starts, and its tools answer.", cure, probes.try_mcp, project)


def _token_file() -> Finding:
    path = credentials.connections_file()
    if not launcher.WINDOWS and os.stat(path).st_mode & 0o077:
        return Finding("FAIL", f"Other users can read your tokens. Run `chmod 600 {path}`.")
    return Finding("ok", f"The token is in {path}, for you alone.")


def _server(url: str, token: str, connection: dict[str, object]) -> Finding:
    overridden = (url, token) != (connection.get("url"), connection.get("token"))
    source = " TIDEPOOL_URL or TIDEPOOL_TOKEN is overriding what `connect` saved." if overridden else ""
    try:
        name = connections.agent_name(url, token)
    except Outage as outage:
        cure = "Start it with `tidepool serve`, or connect again with the right --url."
        return Finding("FAIL", f"The server at {url} gives no answer ({outage}). {cure}{source}")
    except Refused as refusal:
        return Finding("FAIL", f"{connections.token_cure(url, refusal)}{source}")
    return Finding("note" if overridden else "ok", f"The server at {url} knows this token as {name}.{source}")


def _check_settings(client: str, project: Path) -> None:
    if not launcher.path().exists():
        raise ClientError(f"{launcher.path()} is missing, so no hook runs.")
    for setting in settings_for(client, project):
        path = setting.document.path
        if setting.document.has_fatal_bom:
            raise ClientError(f"{path} starts with a byte order mark, which the client can't read.")
        if not edits.is_in_place(setting):
            raise ClientError(f"{path}: Tidepool's {'.'.join(setting.keys) or 'plugin'} is missing or changed.")


def _trust(client: str, project: Path) -> Finding:
    obstacle = trust.obstacle(client, project)
    if obstacle is None:
        return Finding("ok", f"{describe(client).title} will run the hooks here.")
    return Finding("FAIL" if obstacle.leaves_writes_ungated else "note", obstacle.cure)


def _attempt(success: str, cure: str, check: Callable[..., None], *arguments: object) -> Finding:
    try:
        check(*arguments)
    except ClientError as error:
        return Finding("FAIL", f"{error} {cure}")
    return Finding("ok", success)
