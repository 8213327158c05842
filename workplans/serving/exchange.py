"""One HTTP request on the event loop."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator, MutableMapping
from contextlib import contextmanager
from typing import Any

import orjson
from django.http import HttpResponse

from tidepool.protocol import limits
from workplans.support.errors import TooLarge

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

_BODY_SECONDS = 60
_JSON_HEADERS = ((b"Content-Type", b"application/json"), (b"X-Content-Type-Options", b"nosniff"))


class Gone(Exception):
    """The client left, so there is nobody to answer."""


class Exchange:
    def __init__(self, scope: Message, receive: Receive, send: Send) -> None:
        self.scope, self.receive, self.send = scope, receive, send
        self.headers: dict[bytes, bytes] = dict(scope["headers"])
        self.body = b""

    def header(self, name: bytes) -> str:
        return self.headers.get(name, b"").decode("latin-1")

    async def read_body(self) -> None:
        """Whole, before any thread is taken, so that a slow sender holds none."""
        if int(self.header(b"content-length") or 0) > limits.BODY_BYTES:
            raise TooLarge
        chunks, size, more = [], 0, True
        try:
            async with asyncio.timeout(_BODY_SECONDS):
                while more:
                    message = await self.receive()
                    if message["type"] != "http.request":
                        raise Gone
                    chunks.append(message.get("body", b""))
                    size, more = size + len(chunks[-1]), message.get("more_body", False)
                    if size > limits.BODY_BYTES:
                        raise TooLarge
        except TimeoutError:
            raise Gone from None
        self.body = b"".join(chunks)

    async def forward(self, app: Callable[..., Awaitable[None]]) -> None:
        """Hand the request, whose body has been read, to another ASGI application."""
        body = self.body
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def receive() -> Message:
            return unread.pop() if unread else await self.receive()

        framing = (b"content-length", b"transfer-encoding")
        headers = [header for header in self.scope["headers"] if header[0] not in framing]
        await app({**self.scope, "headers": [*headers, (b"content-length", b"%d" % len(body))]}, receive, self.send)

    @contextmanager
    def watching_client(self, on_leaving: Callable[[], object] = lambda: None) -> Iterator[Callable[[], bool]]:
        """Yields a function that says whether the client has left."""

        async def watch() -> None:
            while (await self.receive())["type"] != "http.disconnect":
                pass
            on_leaving()

        watching = asyncio.ensure_future(watch())
        try:
            yield watching.done
        finally:
            watching.cancel()

    async def reply(self, response: HttpResponse) -> None:
        response["Content-Length"], response["X-Content-Type-Options"] = len(response.content), "nosniff"
        await self.start(response.status_code, response.items())
        await self.send({"type": "http.response.body", "body": response.content})

    async def reply_json(self, answer: object, status: int = 200) -> None:
        body = orjson.dumps(answer)
        headers = [*_JSON_HEADERS, (b"Content-Length", b"%d" % len(body))]
        await self.send({"type": "http.response.start", "status": status, "headers": headers})
        await self.send({"type": "http.response.body", "body": body})

    async def start(self, status: int, headers: Iterable[tuple[str, str]]) -> None:
        encoded = [(name.encode("latin-1"), value.encode("latin-1")) for name, value in headers]
        await self.send({"type": "http.response.start", "status": status, "headers": encoded})
