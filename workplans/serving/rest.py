"""Running a request through Django in one hop to a thread."""

from io import BytesIO
from typing import Any, cast

from a2wsgi.wsgi import build_environ
from django.core.handlers.base import BaseHandler
from django.core.handlers.exception import convert_exception_to_response
from django.core.handlers.wsgi import WSGIRequest
from django.http import HttpResponse

from workplans.api import patience
from workplans.serving import threads
from workplans.serving.exchange import Exchange, Reply
from workplans.serving.long_poll import patiently


class TokenHandler(BaseHandler):
    """Django with no middleware. All of that is for browsers, and a request with a token has no use for it."""

    def respond(self, request: WSGIRequest) -> HttpResponse:
        return cast(HttpResponse, convert_exception_to_response(self._get_response)(request))  # type: ignore[attr-defined]

    def __init__(self) -> None:
        self._view_middleware: list[Any] = []
        self._exception_middleware: list[Any] = []


_handler = TokenHandler()


async def serve(exchange: Exchange) -> None:
    def attempt(waiting: patience.Patience) -> HttpResponse:
        request = django_request(exchange)
        request.META[patience.ENVIRON_KEY] = waiting
        return _handler.respond(request)

    pool = threads.GATE if exchange.scope["path"].startswith("/api/v1/gate") else threads.API
    await exchange.reply(as_reply(await patiently(exchange, pool, attempt)))


def django_request(exchange: Exchange) -> WSGIRequest:
    environ: Any = build_environ(cast(Any, exchange.scope), cast(Any, BytesIO(exchange.body)))
    environ["CONTENT_LENGTH"] = str(len(exchange.body))
    return WSGIRequest(environ)


def as_reply(response: HttpResponse) -> Reply:
    return Reply(response.status_code, [*response.items(), ("x-content-type-options", "nosniff")], response.content)
