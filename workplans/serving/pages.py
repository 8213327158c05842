"""Ordinary Django, in a few threads."""

from collections.abc import Callable, Iterable, Iterator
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
        with exchange.watching_client() as has_left:
            exchange.scope[_CLIENT_LEFT] = has_left
            await exchange.forward(self._threads)

    def _respond(self, environ: Any, start_response: Any) -> Iterable[bytes]:
        response: Any = self._django(environ, start_response)
        is_open_ended = getattr(response, "streaming", False) and not response.has_header("Content-Length")
        return _while_wanted(response, environ["asgi.scope"][_CLIENT_LEFT]) if is_open_ended else response


def _while_wanted(response: Any, has_left: Callable[[], bool]) -> Iterator[bytes]:
    """Stop an export when its reader leaves. Raising breaks the connection, so a cut-off file can't look complete."""
    with closing(response):
        for chunk in response:
            if has_left() or HUB.closing:
                raise Gone
            yield chunk
