"""Calling a tool while a person takes their time, during which the server may restart."""

import sys
import time
from typing import Any

import click

from tidepool.client.api import Client, Json
from tidepool.protocol import limits
from tidepool.protocol.failures import ClientError

# On Windows, Ctrl-C is not noticed until the socket answers.
WAIT_SECONDS = 2 if sys.platform == "win32" else limits.WAIT_SECONDS
_RETRY_SECONDS = 0.5


def post_until_answered(client: Client, endpoint: str, **body: Any) -> Json:
    """Repeating a call is safe, so an outage only delays it."""
    told = False
    while True:
        try:
            return client.post(endpoint, body, wait=body.get("wait", 0))
        except ClientError as error:
            if not error.is_transient:
                raise
            if not told:
                click.echo(f"{client.url} is not answering. Still waiting; Ctrl-C to stop.", err=True)
            told = True
            time.sleep(_RETRY_SECONDS)
