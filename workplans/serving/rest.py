"""Calling a view of the API directly. The middleware is all for browsers, and a request with a token skips it."""

from io import BytesIO
from typing import Any, cast

from a2wsgi.wsgi import build_environ
from django.core.handlers.exception import convert_exception_to_response
from django.core.handlers.wsgi import WSGIRequest
from django.http import HttpRequest, HttpResponse
from django.urls import resolve

from workplans.api.views import WaitResponse, json_response
from workplans.serving import threads
from workplans.serving.exchange import Exchange
from workplans.serving.long_poll import sit_out


async def serve(exchange: Exchange) -> None:
    pool = threads.GATE if exchange.scope["path"].startswith("/api/v1/gate") else threads.API
    response = cast(HttpResponse, await pool.run(lambda: _call_view(django_request(exchange))))
    if isinstance(response, WaitResponse):
        response = json_response(await sit_out(exchange, response.wait))
    await exchange.reply(response)


@convert_exception_to_response
def _call_view(request: HttpRequest) -> HttpResponse:
    view, arguments, named_arguments = resolve(request.path_info)
    return cast(HttpResponse, view(request, *arguments, **named_arguments))


def django_request(exchange: Exchange) -> WSGIRequest:
    environ: Any = build_environ(cast(Any, exchange.scope), cast(Any, BytesIO(exchange.body)))
    environ["CONTENT_LENGTH"] = str(len(exchange.body))
    return WSGIRequest(environ)
