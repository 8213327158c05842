from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request

from workplans.api.views import Endpoint, json_response
from workplans.support import database


@extend_schema(exclude=True)
class HealthView(Endpoint):
    """200 if the database answers, and 503 if not."""

    authentication_classes = ()

    def get(self, request: Request) -> HttpResponse:
        database.rows("SELECT 1 FROM workplans_project LIMIT 1")
        return json_response({"status": "ok"})
