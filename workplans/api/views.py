"""What every endpoint shares."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

import orjson
from django.http import HttpResponse
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.request import Request
from rest_framework.views import APIView
from typing_extensions import TypedDict

from workplans.api import schemas, tools
from workplans.api.errors import ErrorAnswer
from workplans.api.waits import Wait
from workplans.events.actors import AgentActor, PersonActor
from workplans.models import Project
from workplans.support.arguments import decode_json
from workplans.support.errors import NotFound, PersonRequired, Refusal

MethodT = TypeVar("MethodT", bound=Callable[..., Any])

_REFUSED = OpenApiResponse(schemas.output_schema(ErrorAnswer), "Refused. Nothing was changed.")


class AlwaysJson(BaseContentNegotiation):
    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


class Endpoint(APIView):
    content_negotiation_class = AlwaysJson
    metadata_class = None

    @property
    def actor(self) -> AgentActor | PersonActor:
        return cast(AgentActor | PersonActor, self.request.auth)

    @property
    def agent(self) -> AgentActor:
        return tools.require_agent(self.actor)

    @property
    def person(self) -> PersonActor:
        if not isinstance(self.actor, PersonActor):
            raise PersonRequired("Only a person can do this, in the browser or with a personal token.")
        return self.actor

    @property
    def body(self) -> Any:
        """JSON whatever the Content-Type, since `curl -d` claims to send a form."""
        raw = self.request._request.body
        return decode_json(raw) if raw.strip() else {}


@extend_schema(exclude=True)
class NoSuchEndpoint(Endpoint):
    authentication_classes = ()

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        raise NotFound("The API has nothing at this address. See /api/docs/ for what it has.")


@extend_schema(exclude=True)
class HealthView(Endpoint):
    """200 if the database answers, and 503 if not."""

    authentication_classes = ()

    def get(self, request: Request) -> HttpResponse:
        Project.objects.exists()
        return json_response({"status": "ok"})


class WaitResponse(HttpResponse):
    """The event loop sits out the wait. Under plain WSGI, Django calls `render` at once instead."""

    def __init__(self, wait: Wait) -> None:
        super().__init__()
        self.wait = wait

    def render(self) -> HttpResponse:
        try:
            return json_response(self.wait.answer())
        except Refusal as refusal:  # the view, which would have handled it, has returned
            return json_response(refusal.body(), refusal.status)


def json_response(answer: Any, status: int = 200) -> HttpResponse:
    if isinstance(answer, Wait):
        return WaitResponse(answer)
    return HttpResponse(orjson.dumps(answer), "application/json", status)


def documented(
    name: str,
    description: str,
    *,
    tag: str,
    answer: type,
    takes: type | None = None,
    parameters: Sequence[Any] = (),
) -> Callable[[MethodT], MethodT]:
    return extend_schema(
        operation_id=name,
        summary=name.replace("_", " ").capitalize(),
        description=description,
        tags=[tag],
        parameters=parameters,
        request={"application/json": schemas.input_schema(takes)} if takes else None,
        responses={
            200: OpenApiResponse(schemas.output_schema(answer), "Done."),
            "4XX": _REFUSED,
            503: _REFUSED,
        },
    )


class Done(TypedDict):
    ok: bool
