"""Checks each link from a client to the server, and says how to mend the broken ones."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from tidepool.connect import connections, earlier, edits, installs, launcher, probes, trust
from tidepool.connect.connections import Connections
from tidepool.connect.projects import Project
from tidepool.connect.settings import settings_for, user_files
from tidepool.hooks import credentials, local_server
from tidepool.protocol.clients import NAMES, describe
from tidepool.protocol.failures import ClientError, Outage, Refused
from tidepool.sandbox import running


class Finding(NamedTuple):
    level: Literal["ok", "note", "FAIL"]
    text: str


def examine(folder: Path, only: str | None) -> Iterator[Finding]:
    everything = connections.saved()
    root, key = credentials.covering(folder, everything)
    connection = everything.get(key, {})
    url, token = credentials.with_environment(connection)
    # A connected repository is guarded in every client that has the hook.
    guarded = [name for name in NAMES if name in connections.clients_of(connection) or installs.exists(name)]
    clients = [name for name in guarded if only in (None, name)]
    if not root or not clients or not token:
        name = only or "|".join(NAMES)
        yield Finding("FAIL", f"{folder} is not connected. Run `tidepool connect {name}` in the project's folder.")
        return
    yield Finding("ok", f"This folder is connected, as part of {root}.")
    yield _token_file()
    yield (server := _server(url, token, connection))
    if connection.get("local") and (why := local_server.obstacle(connection)):
        yield Finding("note", f"A session can't start the server when it is down: {why}.")
    project = Project.holding(folder, everything)
    for client in clients:
        findings = _client(client, project, everything, server_is_up=server.level != "FAIL")
        if only or client in connections.clients_of(connection):
            yield from findings
        else:
            yield _bystander(client, findings)
    if server.level != "FAIL":
        yield _attempt("The MCP server starts, and its tools answer.", _cure(clients[0]), probes.try_mcp, folder)
    works, sentence = running.examine(str(folder))
    yield Finding("ok" if works else "note", sentence)


def _client(client: str, project: Project, everything: Connections, *, server_is_up: bool) -> Iterator[Finding]:
    title, cure = describe(client).title, _cure(client)
    try:
        leftovers = earlier.leftovers(project, client, everything)
    except ClientError as error:
        leftovers = {}
        yield Finding("FAIL", str(error))
    for folder in leftovers:
        yield Finding("note", f"{title}: an earlier `connect` left its settings in {folder}. To remove them: {cure}")
    if installs.exists(client) or project.folder not in leftovers:
        yield _attempt(f"{title}: the settings are in place.", cure, _check_settings, client)
        hooks_file = None
    else:
        yield Finding("note", f"{title} is guarded only when it starts in this very folder. {cure}")
        hooks_file = project.folder / earlier.FILES[client][0]
    if server_is_up:
        probe = partial(probes.try_hook, client, project.folder, from_project=bool(hooks_file))
        yield _attempt(f"{title}: the hook reaches the gate.", cure, probe)
    yield _trust(client, project.folder, hooks_file)


def _bystander(client: str, findings: Iterator[Finding]) -> Finding:
    """A client that was connected only elsewhere may never be used here, so its faults fail nothing."""
    title = describe(client).title
    if fault := next((text for level, text in findings if level == "FAIL"), None):
        return Finding("note", f"{title} was connected only in other folders, and is not guarded here. {fault}")
    return Finding("ok", f"{title} was connected in another folder, so it is guarded here too.")


def _cure(client: str) -> str:
    return f"Run `tidepool connect {client}` here."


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


def _check_settings(client: str) -> None:
    for script in launcher.scripts():
        if not script.exists():
            raise ClientError(f"{script} is missing, so the hook can't run.")
    for setting in settings_for(client, *user_files(client)):
        path = setting.document.path
        if setting.document.has_fatal_bom:
            raise ClientError(f"{path} starts with a byte order mark, which the client can't read.")
        if not edits.is_in_place(setting):
            raise ClientError(f"{path}: Tidepool's {'.'.join(setting.keys) or 'plugin'} is missing or changed.")


def _trust(client: str, folder: Path, hooks_file: Path | None) -> Finding:
    obstacle = trust.obstacle(client, folder, hooks_file)
    if obstacle is None:
        return Finding("ok", f"{describe(client).title} will run the hooks here.")
    return Finding("FAIL" if obstacle.leaves_writes_ungated else "note", obstacle.cure)


def _attempt(success: str, cure: str, check: Callable[..., None], *arguments: object) -> Finding:
    try:
        check(*arguments)
    except ClientError as error:
        return Finding("FAIL", f"{error} {cure}")
    return Finding("ok", success)
