"""Help for the two commands that `main` starts by itself."""

import click

from tidepool.client import stdio
from tidepool.hooks.main import main as answer_event


@click.command()
def mcp() -> None:
    """Offer the tools to an MCP client, on stdio.

    It keeps no state: each message goes to the server's /mcp with this folder's token, or TIDEPOOL_TOKEN.
    """
    raise SystemExit(stdio.serve())


@click.command()
@click.argument("client")
def hook(client: str) -> None:
    """Answer one of a coding agent's events, read from stdin."""
    raise SystemExit(answer_event([client]))
