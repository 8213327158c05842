"""What hooks report."""

from django.http import HttpResponse
from rest_framework.request import Request

from workplans.api.views import Endpoint, documented, json_response
from workplans.observing import dispatch
from workplans.observing.reports import Report


class HookView(Endpoint):
    @documented(
        "hook",
        "What `tidepool hook` saw, beyond the calls that it brings to the gate. Each field names its event.",
        tag="gate",
        takes=Report,
        answer=dispatch.HookAnswer,
    )
    def post(self, request: Request) -> HttpResponse:
        return json_response(dispatch.receive(self.agent, Report.read(self.body)))
