"""Decides who may open the stream of changes. The event loop then serves it (`workplans.serving.streams`)."""

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_GET

from workplans.models.accounts import project_ids


class StreamPermit(HttpResponse):
    """Tells the event loop to stream the changes in these projects to this person. None means every project."""

    status_code = 204  # under plain WSGI nothing streams, and this tells EventSource not to try again

    def __init__(self, project_ids: list[int] | None) -> None:
        super().__init__()
        self.project_ids = project_ids


@require_GET
def stream(request: HttpRequest) -> HttpResponse:
    if not isinstance(request.user, User):
        return HttpResponse("Sign in first.", "text/plain", status=401)
    return StreamPermit(project_ids(request.user))
