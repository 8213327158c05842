"""Help for the two commands that `main` starts by itself."""

import click

from tidepool.client import stdio
from tidepool.hooks.main import main as answer_event


@click.command()
@click.option("--if-connected", is_flag=True, help="Offer no tools in a folder that is not connected.")
def mcp(if_connected: bool) -> None:
    """Offer the tools to an MCP client, on stdio.

    It keeps no state: each message goes to the server's /mcp with this folder's token, or TIDEPOOL_TOKEN.
    """
    raise SystemExit(stdio.serve(only_if_connected=if_connected))


@click.command()
@click.argument("client")
def hook(client: str) -> None:
    """Answer one of a coding agent's events, read from stdin."""
    raise SystemExit(answer_event([client]))
