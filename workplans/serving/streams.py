"""The stream of changes that keeps pages live. It says only what changed; a page then fetches it."""

import time
from collections.abc import Container
from contextlib import suppress
from typing import cast

import orjson
from django.core.handlers.base import BaseHandler
from django.http import HttpResponse

from workplans.serving import threads
from workplans.serving.exchange import Exchange
from workplans.serving.hub import HUB
from workplans.serving.rest import django_request
from workplans.serving.watchers import ANYTHING, Change
from workplans.support.errors import Unavailable
from workplans.web.live import StreamPermit

_HEARTBEAT_SECONDS = 15
_RECHECK_SECONDS = 600
_HEADERS = [("content-type", "text/event-stream"), ("cache-control", "no-store"), ("x-accel-buffering", "no")]


async def serve(exchange: Exchange, django: BaseHandler) -> None:
    async def ask_permission() -> HttpResponse:
        return cast(HttpResponse, await threads.STREAMS.run(lambda: django.get_response(django_request(exchange))))

    with HUB.listening(None) as listener, exchange.watching_client(listener.tell) as has_left:
        permit, checked_at = await ask_permission(), time.monotonic()
        if not isinstance(permit, StreamPermit):
            return await exchange.reply(permit)
        await exchange.start(200, _HEADERS)
        frames = b"retry: 1000\n" + _frame(ANYTHING)
        with suppress(Unavailable):  # the browser connects again
            while not (HUB.closing or has_left()):
                if frames:
                    await exchange.send({"type": "http.response.body", "body": frames, "more_body": True})
                changes = await listener.changes(_HEARTBEAT_SECONDS)
                if HUB.closing or has_left():
                    break
                # An event about no agent is about people, whose rights may have changed.
                about_people = any(change.agent_id is None for change in changes)
                roles = permit.roles
                if about_people or time.monotonic() - checked_at > _RECHECK_SECONDS:
                    permit, checked_at = await ask_permission(), time.monotonic()
                if not isinstance(permit, StreamPermit):
                    break
                if permit.roles != roles:
                    changes = [*changes, ANYTHING]  # each open page looks again, to find what they may now see and do
                frames = _frames(changes, permit.roles)
        return await exchange.send({"type": "http.response.body"})


def _frames(changes: list[Change], project_ids: Container[int | None] | None) -> bytes:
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
