"""Ordinary Django, in a few threads."""

import asyncio
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import Any, cast

from a2wsgi import WSGIMiddleware
from django.core.handlers.wsgi import WSGIHandler

from workplans.serving.exchange import Exchange, Gone
from workplans.serving.hub import HUB

_THREADS = 4
_CLIENT_LEFT = "tidepool.client_left"


class Pages:
    def __init__(self, django: WSGIHandler) -> None:
        self._django = django
        self._threads = WSGIMiddleware(cast(Any, self._respond), workers=_THREADS)

    async def serve(self, exchange: Exchange) -> None:
        left = exchange.scope[_CLIENT_LEFT] = asyncio.ensure_future(exchange.client_left())
        try:
            await exchange.forward(self._threads)
        finally:
            left.cancel()

    def _respond(self, environ: Any, start_response: Any) -> Iterable[bytes]:
        response: Any = self._django(environ, start_response)
        is_open_ended = getattr(response, "streaming", False) and not response.has_header("Content-Length")
        return _while_wanted(response, environ["asgi.scope"][_CLIENT_LEFT]) if is_open_ended else response


def _while_wanted(response: Any, left: "asyncio.Future[None]") -> Iterator[bytes]:
    """Stop an export when its reader leaves. Raising breaks the connection, so a cut-off file can't look complete."""
    with closing(response):
        for chunk in response:
            if left.done() or HUB.closing:
                raise Gone
            yield chunk
