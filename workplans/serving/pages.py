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
        response: Any = _with_room(self._django, environ, start_response)
        is_open_ended = getattr(response, "streaming", False) and not response.has_header("Content-Length")
        return _while_wanted(response, environ["asgi.scope"][_CLIENT_LEFT]) if is_open_ended else response


def _with_room(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call it with room for all its frames, since one unlucky depth can double the time of a long page.

    CPython keeps frames in blocks of 16 KB, and frees a block as soon as it is empty. A template's loop that lies at
    the end of a block maps and unmaps memory for each call (https://github.com/python/cpython/issues/142183). This
    function claims a frame of just over 128 KB, so it gets a block of 256 KB, and its callees use the rest.
    """
    return function(*arguments)


_with_room.__code__ = _with_room.__code__.replace(co_stacksize=2**14)


def _while_wanted(response: Any, has_left: Callable[[], bool]) -> Iterator[bytes]:
    """Stop an export when its reader leaves. Raising breaks the connection, so a cut-off file can't look complete."""
    with closing(response):
        for chunk in response:
            if has_left() or HUB.closing:
                raise Gone
            yield chunk
