"""`tidepool connect`, `disconnect` and `doctor`."""

import os
import re
import sys
from pathlib import Path

import click

from tidepool.client.api import Client
from tidepool.client.registration import register_agent
from tidepool.connect import connections, trust
from tidepool.connect.doctor import examine
from tidepool.hooks import credentials
from tidepool.protocol.clients import NAMES, describe
from tidepool.protocol.failures import ClientError, Outage, Refused
from tidepool.protocol.hidden import visible

_CLIENT = click.Choice(NAMES, case_sensitive=False)
_COLOURS = {"ok": "green", "note": "yellow", "FAIL": "red"}


@click.command()
@click.argument("client", type=_CLIENT)
@click.option("--url", help="The server's address. Default: TIDEPOOL_URL, or this folder's last one.")
@click.option("--token-stdin", is_flag=True, help="Read the agent's token from stdin.")
@click.option("--agent", metavar="NAME", help="On the server's machine: register a new agent of this name.")
def connect(client: str, url: str | None, token_stdin: bool, agent: str | None) -> None:
    """Set up a coding agent's MCP server and hooks in this folder.

    The token comes from TIDEPOOL_TOKEN or --token-stdin. With none, on the server's own machine, an agent is
    registered. The token is saved in your config folder, so the project's files can be committed.
    """
    project = Path.cwd().resolve()
    connection = connections.Connection(project, client)
    url, token = _credentials(project, url, token_stdin, agent)
    try:
        outcome = f"as the agent {connections.agent_name(url, token)}, at {url}"
    except Refused as refusal:
        raise ClientError(connections.token_cure(url, refusal)) from None
    except Outage as outage:
        outcome = f"but {url} gives no answer ({outage}). Start the server, then run `tidepool doctor`"
    for path in connection.save(url, token):
        _say(f"Wrote {path.relative_to(project)}")
    _say(f"Connected {describe(client).title} in {project}, {outcome}.")
    obstacle = trust.obstacle(client, project)
    _say(obstacle.cure if obstacle else f"Start `{client}` here. If it is running, start it again.")


@click.command()
@click.argument("client", type=_CLIENT)
def disconnect(client: str) -> None:
    """Take out what `connect` put in this folder. With its last client, the folder's token goes too."""
    project = Path.cwd().resolve()
    changed = connections.disconnect(project, client)
    for path in changed:
        _say(f"{'Restored' if path.exists() else 'Removed'} {path.relative_to(project)}")
    title = describe(client).title
    _say(f"Disconnected {title}." if changed else f"{title} has no Tidepool settings in {project}.")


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


def _credentials(project: Path, url: str | None, token_stdin: bool, agent: str | None) -> tuple[str, str]:
    saved = credentials.locate(project)[1]
    url = (url or credentials.with_environment(saved)[0]).rstrip("/")
    Client(url, None)  # refuses what is not an address
    if token_stdin:
        if token := sys.stdin.buffer.readline().decode("utf-8-sig", errors="replace").strip():
            return url, token
        raise ClientError("--token-stdin was given, but stdin has no token.")
    # A saved token goes only to the server that it was saved for.
    token = credentials.with_environment(saved if saved.get("url") == url else {})[1]
    if token and not agent:
        return url, token
    name = agent or re.sub(r"[^a-z0-9]+", "-", project.name.lower())[:40].strip("-") or "agent"
    return url, register_agent(name, url)


def _say(text: str) -> None:
    click.echo(visible(text))


def _colour() -> bool | None:
    return False if os.environ.get("NO_COLOR") else None
