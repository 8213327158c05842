"""The endpoints that agents call: the tools and the gate."""

from typing import Any

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from typing_extensions import TypedDict

from workplans.api import patience, tools
from workplans.api.views import Endpoint, documented, json_response
from workplans.gate import verdicts
from workplans.gate.calls import Call


class ToolObject(TypedDict):
    name: str
    description: str
    input_schema: dict[str, Any]


class ToolList(TypedDict):
    tools: list[ToolObject]


class ToolListView(Endpoint):
    @documented("list_tools", "Every tool, with the schema of its arguments.", tag="tools", answer=ToolList)
    def get(self, request: Request) -> HttpResponse:
        listed = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.input_schema}
            for tool in tools.TOOLS.values()
        ]
        return json_response({"tools": listed})


class ToolView(Endpoint):
    @extend_schema(exclude=True)
    def post(self, request: Request, name: str) -> HttpResponse:
        return _call(self, name)


def view_of(tool: tools.Tool) -> type[Endpoint]:
    """A view for this tool alone, so that OpenAPI can describe its arguments."""

    class OneToolView(Endpoint):
        @documented(tool.name, tool.description, tag="tools", takes=tool.arguments, answer=tool.answer)
        def post(self, request: Request) -> HttpResponse:
            return _call(self, tool.name)

    return OneToolView


class GateView(Endpoint):
    @documented(
        "gate",
        "May this tool call run? If not, `reason` is for the model.",
        tag="gate",
        takes=Call,
        answer=verdicts.Verdict,
    )
    def post(self, request: Request) -> HttpResponse:
        return json_response(verdicts.check(self.agent, Call.read(self.body)))


def _call(view: Endpoint, name: str) -> HttpResponse:
    return json_response(tools.call(view.agent, name, view.body, view.request.META.get(patience.ENVIRON_KEY)))
