"""The ASGI application. What waits stays on the event loop; the rest runs as ordinary Django in a few threads."""

import asyncio
import signal
from collections.abc import Callable
from types import FrameType
from typing import cast

from django.core.handlers.wsgi import WSGIHandler

from workplans.alerts import drain
from workplans.api.errors import handle_exception
from workplans.delivery import retention
from workplans.plans import expiry
from workplans.serving import mcp, rest, streams
from workplans.serving.exchange import Exchange, Gone, Message, Receive, Send
from workplans.serving.hub import HUB
from workplans.serving.pages import Pages


class Router:
    def __init__(self, django: WSGIHandler) -> None:
        self._django = django
        self._pages = Pages(django)

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await _lifespan(receive, send)
        exchange = Exchange(scope, receive, send)
        try:
            await exchange.read_body()
            await self._route(exchange)
        except Gone:
            pass
        except Exception as exception:
            if (refusal := handle_exception(exception)) is None:
                raise
            await exchange.reply(refusal)
        return None

    async def _route(self, exchange: Exchange) -> None:
        path = exchange.scope["path"]
        if path in ("/mcp", "/mcp/"):
            await mcp.serve(exchange)
        elif path.startswith("/api/v1/") and b"authorization" in exchange.headers:
            await rest.serve(exchange)
        elif path == "/live/":
            await streams.serve(exchange, self._django)
        else:
            await self._pages.serve(exchange)


async def _lifespan(receive: Receive, send: Send) -> None:
    await receive()
    async with mcp.MANAGER.run():
        _on_stop_signal(HUB.close)
        with drain.running(), retention.running(), expiry.running():
            await send({"type": "lifespan.startup.complete"})
            await receive()
    await send({"type": "lifespan.shutdown.complete"})


def _on_stop_signal(action: Callable[[], None]) -> None:
    """Uvicorn waits for open requests before it tells the application to stop, and streams never end unasked."""
    loop = asyncio.get_running_loop()
    uvicorns = {number: signal.getsignal(number) for number in (signal.SIGTERM, signal.SIGINT)}

    def handle(number: int, frame: FrameType | None) -> None:
        loop.call_soon_threadsafe(action)
        cast(Callable[..., None], uvicorns[signal.Signals(number)])(number, frame)

    for number in uvicorns:
        signal.signal(number, handle)
