import json
import re
from urllib.parse import quote

import click

from tidepool.cli import caller
from tidepool.cli.input_text import read_text
from tidepool.client.api import Client, Json
from tidepool.protocol import limits
from tidepool.protocol.clients import CLOSING_TOOLS
from tidepool.protocol.failures import Refused

_BEYOND_ASCII = re.compile("[^\x00-\x7e]")


@click.command()
@click.argument("tool")
@click.argument("arguments", metavar="[JSON]", default="{}")
def call(tool: str, arguments: str) -> None:
    """Call any tool, and print its JSON answer.

    JSON is the tool's arguments, or - to read them from stdin. On an error the exit status is 1.

    \b
      tidepool call plan_enter '{"goal": "Add rate limiting"}'
      tidepool call plan_exit - < plan.json
    """
    client = Client.for_this_folder()
    body = (read_text("-") if arguments == "-" else arguments).encode(errors="surrogateescape")
    body = _for_the_caller(tool, body)
    if tool in CLOSING_TOOLS:
        from tidepool.hooks import background

        background.settle(caller.conversation())
    wait = limits.WAIT_SECONDS if tool == "plan_status" else 0
    try:
        click.echo(_printable(client.post(f"tools/{quote(tool, safe='', errors='replace')}", body, wait)))
    except Refused as refusal:
        click.echo(_printable(refusal.answer))
        raise SystemExit(1) from refusal


def _for_the_caller(tool: str, body: bytes) -> bytes:
    """With the conversation and the checkout that the command runs in, unless the arguments name others."""
    try:
        given = json.loads(body)
    except (ValueError, RecursionError):
        return body  # the server says what is wrong with it
    if not isinstance(given, dict):
        return body
    known = {"session": caller.conversation(), **(caller.place() if tool == "plan_enter" else {})}
    added = {name: value for name, value in known.items() if value and name not in given}
    return json.dumps(given | added, ensure_ascii=False).encode(errors="backslashreplace") if added else body


def _printable(answer: Json) -> str:
    """The same JSON value, with whatever a terminal would obey or hide written as an escape."""
    text = json.dumps(answer, indent=2, ensure_ascii=False)
    return _BEYOND_ASCII.sub(lambda found: found[0] if found[0].isprintable() else json.dumps(found[0])[1:-1], text)
