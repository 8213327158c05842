"""The endpoints that agents call: the tools, the gate, and hooks' reports."""

from typing import Any

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from typing_extensions import TypedDict

from workplans.api import tools
from workplans.api.hook_reports import receiving
from workplans.api.hook_reports.reports import Report
from workplans.api.views import Done, Endpoint, documented, json_response
from workplans.gate import verdicts
from workplans.gate.calls import Call
from workplans.plans import mailbox
from workplans.plans.arguments import Receipt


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
        return json_response(tools.call(self.agent, name, self.body))


def view_of(tool: tools.Tool) -> type[Endpoint]:
    """A view for this tool alone, so that OpenAPI can describe its arguments."""

    class OneToolView(Endpoint):
        @documented(tool.name, tool.description, tag="tools", takes=tool.arguments, answer=tool.answer)
        def post(self, request: Request) -> HttpResponse:
            return json_response(tools.call(self.agent, tool.name, self.body))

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


class HookView(Endpoint):
    @documented(
        "hook",
        "What `tidepool hook` saw, beyond the calls that it brings to the gate. Each field names its event.",
        tag="gate",
        takes=Report,
        answer=receiving.HookAnswer,
    )
    def post(self, request: Request) -> HttpResponse:
        return json_response(receiving.receive(self.agent, Report.read(self.body)))


class DeliveredView(Endpoint):
    @documented(
        "delivered",
        "A call with `receipts: true` marks nothing as delivered. Send its `receipt` here once the model has seen it.",
        tag="tools",
        takes=Receipt,
        answer=Done,
    )
    def post(self, request: Request) -> HttpResponse:
        mailbox.note_delivered(self.agent, Receipt.read(self.body).receipt)
        return json_response({"ok": True})
