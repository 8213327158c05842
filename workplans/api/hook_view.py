"""What hooks report."""

from django.http import HttpResponse
from rest_framework.request import Request

from workplans.api.hook_reports import receiving
from workplans.api.hook_reports.reports import Report
from workplans.api.views import Endpoint, documented, json_response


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
