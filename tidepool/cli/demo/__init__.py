"""`tidepool demo`: the command, and the token that it uses."""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path

import click

from tidepool.cli import terminal
from tidepool.cli.demo.agent import ScriptedAgent
from tidepool.client.api import Client, saved_credentials
from tidepool.client.registration import accepts, register_agent
from tidepool.hooks.credentials import config_folder
from tidepool.protocol.failures import ClientError, Outage

_PATIENCE_SECONDS = 180


@click.command()
@click.option(
    "--pace",
    default=0.5,
    type=click.FloatRange(0, 60),
    metavar="SECONDS",
    show_default=True,
    help="Between the agent's actions.",
)
@click.option(
    "--patience",
    type=click.FloatRange(min=0),
    metavar="SECONDS",
    help="How long it waits for an answer when it asks to change a step, and for your review. With 0 it does neither. "
    f"Default: {_PATIENCE_SECONDS} at a terminal, otherwise 0.",
)
def demo(pace: float, patience: float | None) -> None:
    """Watch a scripted agent work through a plan that you approve.

    It uses the real API, but only pretends to edit and test: it touches no project. On the server's own machine
    it needs no token. Stopped and run again, it takes up the same plan.
    """
    if patience is None:
        patience = _PATIENCE_SECONDS if sys.stdout.isatty() else 0
    ScriptedAgent(_client(), terminal.console(), pace, patience).run()


def _client() -> Client:
    """An agent of its own where it can have one, so that a connected folder's real agent is left alone."""
    url, token = saved_credentials()
    if os.environ.get("TIDEPOOL_TOKEN", "").strip():
        return Client(url, token)
    try:
        return Client(url, _own_token(url))
    except ClientError as error:
        if not token or isinstance(error, Outage):
            raise
        return Client(url, token)


def _own_token(url: str) -> str:
    path = Path(config_folder(), "demo.json")
    with suppress(OSError, ValueError, LookupError, TypeError):
        kept = str(json.loads(path.read_bytes())[url])
        if accepts(url, kept):
            return kept
    token = register_agent("demo", url)
    with suppress(OSError):  # the next run then adds another agent
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
        path.write_text(json.dumps({url: token}))
    return token
