"""The server, as the client-side commands reach it: over HTTP, on one kept-alive connection."""

import json
import os
import sys
import time
from collections.abc import Iterator
from typing import Any, Self
from urllib.parse import urlsplit

from tidepool.hooks import credentials
from tidepool.protocol import limits
from tidepool.protocol.addresses import DEFAULT_URL
from tidepool.protocol.failures import ClientError, Outage, read_answer
from tidepool.protocol.wire import Connection

Json = dict[str, Any]

# On Windows, Ctrl-C is not noticed until the socket answers.
WAIT_SECONDS = 2 if sys.platform == "win32" else limits.WAIT_SECONDS
_RETRY_SECONDS = 0.5
_ANSWER_SECONDS = 15
_CONNECT_SECONDS = 5
_LARGEST_ANSWER = 2**28
NO_TOKEN = (
    "There is no token for this folder. Run `tidepool connect CLIENT` here, "
    "or set TIDEPOOL_TOKEN to one from `tidepool agent add NAME`."
)


def encoded(body: Json) -> bytes:
    return json.dumps(body, ensure_ascii=False).encode(errors="replace")


def saved_credentials() -> tuple[str, str | None]:
    try:
        return credentials.find(os.getcwd())
    except (OSError, ValueError) as error:
        raise ClientError(f"Can't look up this folder's token: {error}") from error


class Client:
    """For one thread at a time, except that any thread may `hang_up`."""

    def __init__(self, url: str, token: str | None) -> None:
        if token and not (token.isascii() and token.isprintable()):
            raise ClientError("The token holds characters that no token has. Copy it into TIDEPOOL_TOKEN again.")
        self.url, self.token = url, token
        try:
            self._connection = Connection(url, _CONNECT_SECONDS, _LARGEST_ANSWER)
        except ValueError:
            raise ClientError(
                f"{url!r} is not a server's address. Set TIDEPOOL_URL to one like {DEFAULT_URL}."
            ) from None

    @classmethod
    def for_this_folder(cls) -> Self:
        url, token = saved_credentials()
        if not token:
            raise ClientError(NO_TOKEN)
        return cls(url, token)

    def call(self, tool: str, **arguments: Any) -> Json:
        answer = self.post(f"tools/{tool}", arguments, wait=arguments.get("wait", 0))
        if answer.keys().isdisjoint({"mode", "todos"}):
            raise self.not_tidepool(200)
        return answer

    def post(self, endpoint: str, body: Json | bytes, wait: float = 0) -> Json:
        content = body if isinstance(body, bytes) else encoded(body)
        return self.decoded(*self.exchange("POST", f"/api/v1/{endpoint}", content, wait=wait))

    def post_until_answered(self, endpoint: str, **body: Any) -> Json:
        """For a long wait, during which the server may restart. Repeating a call is safe."""
        told = False
        while True:
            try:
                return self.post(endpoint, body, wait=body.get("wait", 0))
            except ClientError as error:
                if not error.is_transient:
                    raise
                if not told:
                    print(f"{self.url} is not answering. Still waiting; Ctrl-C to stop.", file=sys.stderr, flush=True)
                told = True
                time.sleep(_RETRY_SECONDS)

    def get(self, endpoint: str) -> Json:
        return self.decoded(*self.exchange("GET", f"/api/v1/{endpoint}"))

    def each(self, endpoint: str, query: str) -> Iterator[Json]:
        """Every item of a list. Only the query of `next` is used, so the token goes to no other address."""
        while query:
            page = self.get(f"{endpoint}?{query}")
            if "results" not in page:
                raise self.not_tidepool(200)
            yield from page["results"]
            query = urlsplit(page["next"] or "").query

    def exchange(
        self, method: str, path: str, body: bytes | None = None, headers: dict[str, str] | None = None, wait: float = 0
    ) -> tuple[int, bytes]:
        """The status and body of the answer. `wait` is how long the server has been asked to hold it."""
        signed = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        headers = {"Content-Type": "application/json", **signed, **(headers or {})}
        while not self._connection.has_hung_up:
            reused = self._connection.is_open
            try:
                return self._connection.exchange(method, path, headers, body or b"", _ANSWER_SECONDS + wait)
            except (OSError, ValueError) as error:
                self.close()
                # The server may have closed an idle connection. Repeating any of its calls is safe.
                if not reused or isinstance(error, TimeoutError):
                    raise Outage(self._no_answer(error)) from error
        raise Outage("The call was cancelled.")

    def decoded(self, status: int, content: bytes) -> Json:
        answer = read_answer(self.url, status, content)
        if answer is None:
            raise self.not_tidepool(status)
        return answer

    def not_tidepool(self, status: int) -> Outage:
        if status >= 500:
            return Outage(f"{self.url} answered with status {status}. Try again, or see the server's log.")
        what = "a redirect" if 300 <= status < 400 else f"status {status}"
        return Outage(
            f"The answer from {self.url} ({what}) is not Tidepool's. Set TIDEPOOL_URL to the server's own address."
        )

    def hang_up(self) -> None:
        """End the call under way, and make no more."""
        self._connection.hang_up()

    def close(self) -> None:
        self._connection.close()

    def _no_answer(self, error: Exception) -> str:
        if isinstance(error, ConnectionRefusedError):
            return f"No server is running at {self.url}. Start one with `tidepool serve`, or set TIDEPOOL_URL."
        cause = getattr(error, "verify_message", None) or getattr(error, "strerror", None) or str(error)[:100]
        return f"No usable answer from {self.url} ({cause}). Check that the server is running, and TIDEPOOL_URL."
