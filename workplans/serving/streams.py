"""The stream of changes that keeps pages live. It says only what changed; a page then fetches it."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import cast

import orjson
from django.core.handlers.base import BaseHandler
from django.http import HttpResponse

from workplans.serving import threads
from workplans.serving.exchange import Exchange
from workplans.serving.hub import HUB, Listener
from workplans.serving.rest import as_reply, django_request
from workplans.serving.watchers import ANYTHING, Change
from workplans.support.errors import Unavailable
from workplans.web.live import StreamPermit

_HEARTBEAT_SECONDS = 15
_RECHECK_SECONDS = 600
_HEADERS = [("content-type", "text/event-stream"), ("cache-control", "no-store"), ("x-accel-buffering", "no")]


async def serve(exchange: Exchange, django: BaseHandler) -> None:
    async def ask_permission() -> HttpResponse:
        return cast(HttpResponse, await threads.STREAMS.run(lambda: django.get_response(django_request(exchange))))

    with HUB.listening(None) as listener:
        permit = await ask_permission()
        if not isinstance(permit, StreamPermit):
            return await exchange.reply(as_reply(permit))
        await exchange.start(200, _HEADERS)
        left = asyncio.ensure_future(exchange.client_left())
        left.add_done_callback(lambda _: listener.tell(ANYTHING))
        try:
            await _relay(exchange, listener, permit, left, ask_permission)
        except Unavailable:
            pass  # the browser connects again
        finally:
            left.cancel()
        return await exchange.send({"type": "http.response.body"})


async def _relay(
    exchange: Exchange,
    listener: Listener,
    permit: HttpResponse,
    left: "asyncio.Future[None]",
    ask_permission: Callable[[], Awaitable[HttpResponse]],
) -> None:
    checked_at = time.monotonic()
    frames = b"retry: 1000\n" + _frame(ANYTHING)
    while isinstance(permit, StreamPermit) and not (HUB.closing or left.done()):
        if frames:
            await exchange.send({"type": "http.response.body", "body": frames, "more_body": True})
        changes = await listener.changes(_HEARTBEAT_SECONDS)
        if HUB.closing or left.done():
            return
        # An event about no agent is about people, whose rights may have changed.
        if any(change.agent_id is None for change in changes) or time.monotonic() - checked_at > _RECHECK_SECONDS:
            permit, checked_at = await ask_permission(), time.monotonic()
        if isinstance(permit, StreamPermit):
            frames = _frames(changes, permit.project_ids)


def _frames(changes: list[Change], project_ids: list[int] | None) -> bytes:
    if not changes:
        return b"event: heartbeat\ndata: {}\n\n"
    return b"".join(
        _frame(change)
        for change in changes
        if change is ANYTHING or (change.agent_id and (project_ids is None or change.project_id in project_ids))
    )


def _frame(change: Change) -> bytes:
    data = orjson.dumps({"action": change.action, "agent": change.agent_id, "plan": change.plan_id})
    return b"event: change\ndata: %b\n\n" % data
