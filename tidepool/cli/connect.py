"""`tidepool connect`, `disconnect` and `doctor`."""

import os
import re
import sys
from pathlib import Path

import click

from tidepool.client.api import Client, Json
from tidepool.client.registration import is_registered_here, register_agent
from tidepool.connect import connections, trust
from tidepool.connect.doctor import examine
from tidepool.data_folder import data_folder
from tidepool.hooks import credentials, local_server
from tidepool.protocol.addresses import DEFAULT_URL
from tidepool.protocol.clients import NAMES, describe
from tidepool.protocol.failures import ClientError, Outage, Refused
from tidepool.protocol.hidden import visible

_CLIENT = click.Choice(NAMES, case_sensitive=False)
_PLAN_AFTER = 5
_SHARED = (
    "Code is shared with the server, so that reviewers see each plan's diff. Ignored, binary and secret files are "
    "never sent. To send only names and line counts, connect again with --no-share-code."
)
_NOT_SHARED = (
    "Code stays on this machine: reviewers see only the names of changed files and their line counts. "
    "To show them the diff, connect again with --share-code."
)
_COLOURS = {"ok": "green", "note": "yellow", "FAIL": "red"}


@click.command()
@click.argument("client", type=_CLIENT)
@click.option(
    "--url", help="The server's address. Default: TIDEPOOL_URL, this folder's last one, or this machine's own server."
)
@click.option("--token-stdin", is_flag=True, help="Read the agent's token from stdin.")
@click.option("--agent", metavar="NAME", help="On the server's machine: register a new agent of this name.")
@click.option(
    "--share-code/--no-share-code",
    default=None,
    help="Send the server the patches of what agents change. Default: only if the agent is registered here.",
)
def connect(client: str, url: str | None, token_stdin: bool, agent: str | None, share_code: bool | None) -> None:
    """Guard this repository, with all its subfolders and worktrees, or this folder outside git.

    The hook and the MCP server go in your own settings for the client, and nothing is written in the project.
    The token comes from TIDEPOOL_TOKEN or --token-stdin. With none, on the server's own machine, an agent is
    registered.
    """
    given = _token_from_stdin() if token_stdin else None
    with connections.one_at_a_time():
        connection = connections.Connection(Path.cwd(), client)
        access, is_new = _access(connection, url, given, agent)
        access |= _sharing(connection.saved_access, access, share_code, is_new=is_new)
        try:
            outcome = f"as the agent {connections.agent_name(access['url'], access['token'])}, at {access['url']}"
        except Refused as refusal:
            raise ClientError(connections.token_cure(access["url"], refusal)) from None
        except Outage as outage:
            outcome = f"but {access['url']} gives no answer ({outage}). Start the server, then run `tidepool doctor`"
        for change in connection.save(access):
            _say(change)
    _say(f"Connected {describe(client).title} in {connection.project}, {outcome}.")
    _say(_SHARED if access["share_code"] else _NOT_SHARED)
    if access.get("local") and (why := local_server.obstacle(access)):
        _say(f"A session can't start the server when it is down: {why}.")
    if connection.project.top == Path.home().resolve():
        _say("That is your home folder, so every folder in it is guarded. `tidepool disconnect` undoes this.")
    obstacle = trust.obstacle(client, Path.cwd())
    _say(obstacle.cure if obstacle else f"Start `{client}` here. If it is running, start it again.")


@click.command()
@click.argument("client", type=_CLIENT)
def disconnect(client: str) -> None:
    """Undo `connect` for this repository or folder.

    Its token goes with its last client, and a client's settings are restored with that client's last repository.
    """
    with connections.one_at_a_time():
        for change in connections.disconnect(Path.cwd(), client):
            _say(change)


@click.command()
@click.argument("client", type=_CLIENT, required=False)
def doctor(client: str | None) -> None:
    """Check the whole path from this folder's coding agents to the server. Exits 1 if any of it is broken."""
    healthy = True
    for level, text in examine(Path.cwd(), client):
        click.echo(f"{click.style(level.ljust(4), fg=_COLOURS[level])}  {visible(text)}", color=_colour())
        healthy = healthy and level != "FAIL"
    if not healthy:
        raise SystemExit(1)


def _token_from_stdin() -> str:
    if token := sys.stdin.buffer.readline().decode("utf-8-sig", errors="replace").strip():
        return token
    raise ClientError("--token-stdin was given, but stdin has no token.")


def _access(
    connection: connections.Connection, url: str | None, token: str | None, agent: str | None
) -> tuple[Json, bool]:
    """The server and the token to save, and whether an agent had to be registered to get one."""
    saved = connection.saved_access
    url = (url or credentials.with_environment({"url": _default_url(token)} | saved)[0]).rstrip("/")
    Client(url, None)  # refuses what is not an address
    if saved.get("url") != url:
        saved = {}  # a saved token goes only to the server that it was saved for
    if not token and not agent:
        token = credentials.with_environment(saved)[1]
    if token:
        return saved | {"url": url, "token": token}, False
    name = agent or re.sub(r"[^a-z0-9]+", "-", connection.project.name.lower())[:40].strip("-") or "agent"
    token = register_agent(name, url, "--plan-after", str(_PLAN_AFTER))
    name = connections.agent_name(url, token)
    _say(
        f"Registered the agent {name} with --plan-after {_PLAN_AFTER}: it needs a plan to change more than "
        f"{_PLAN_AFTER} files for one prompt. `tidepool agent set {name} --plan-after 0` turns that off."
    )
    return {"url": url, "token": token, "local": True, "data": str(data_folder())}, True


def _default_url(token: str | None) -> str:
    """Where this machine's own server was last started, unless the token is another server's."""
    token = token or credentials.with_environment({})[1]
    is_for_here = not token or is_registered_here(token)
    return (is_for_here and local_server.last_address(str(data_folder()))) or DEFAULT_URL


def _sharing(saved: Json, access: Json, choice: bool | None, *, is_new: bool) -> Json:
    """--no-share-code is remembered for every server, but --share-code only for the one that it was given for."""
    is_same_server = saved.get("url") == access["url"]
    if choice is None and saved.get("share_chosen") and (is_same_server or not saved["share_code"]):
        choice = saved["share_code"]
    if choice is not None:
        return {"share_code": choice, "share_chosen": True}
    is_same_agent = is_same_server and saved.get("token") == access["token"]
    if is_same_agent and "share_code" in saved:
        return {"share_code": saved["share_code"]}
    # The token has been replaced, or was saved by version 0.1.0. A local address could be a tunnel to elsewhere.
    may_be_here = is_same_server and saved.get("share_code", True)
    return {"share_code": is_new or (may_be_here and is_registered_here(access["token"]))}


def _say(text: str) -> None:
    click.echo(visible(text))


def _colour() -> bool | None:
    return False if os.environ.get("NO_COLOR") else None
