"""The reference view, an empty one, and a query counter that costs nothing while it is off."""

import re
import threading
from collections.abc import Callable
from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path
from rest_framework.request import Request
from rest_framework.views import APIView

from tidepool.urls import urlpatterns
from workplans.accounts import tokens
from workplans.models import Agent, Plan

# The server's own background threads, such as the watcher, have names with no number.
_REQUEST_THREAD = re.compile(r"MainThread|.*_\d+")
_connections: list[BaseDatabaseWrapper] = []
_counted: list[str] = []


def install() -> None:
    connection_created.connect(_remember)
    urlpatterns[:0] = [
        path("benchmark/reference/", Reference.as_view()),
        path("api/v1/benchmark/reference/", Reference.as_view()),
        path("api/v1/benchmark/empty/", lambda request: HttpResponse(b"{}")),
        path("benchmark/count/", count),
        path("benchmark/counted/", counted),
    ]


class Reference(APIView):
    """The least that a gate written in plain DRF would do: find the agent, and its plan."""

    authentication_classes = ()

    def post(self, request: Request) -> HttpResponse:
        token = request.headers["Authorization"].removeprefix("Bearer ")
        agent = Agent.objects.get(token_digest=tokens.digest(token))
        plan = Plan.objects.filter(agent=agent, in_force=True).first()
        return JsonResponse({"allow": True, "held": plan is not None, "reason": f"{len(request.data)} fields"})


def count(request: HttpRequest) -> HttpResponse:
    _counted.clear()
    for connection in _connections:
        connection.execute_wrappers[:] = [_counting]
    _counted.append("started")
    return JsonResponse({})


def counted(request: HttpRequest) -> HttpResponse:
    total = len(_counted) - 1
    _counted.clear()
    for connection in _connections:
        connection.execute_wrappers.clear()
    return JsonResponse({"queries": total})


def _remember(connection: BaseDatabaseWrapper, **signal: Any) -> None:
    if _REQUEST_THREAD.fullmatch(threading.current_thread().name):
        _connections.append(connection)
        connection.execute_wrappers[:] = [_counting] if _counted else []


def _counting(execute: Callable[..., Any], sql: str, *arguments: Any) -> Any:
    _counted.append(sql)
    return execute(sql, *arguments)
