"""Decides who may open the stream of changes. The event loop then serves it (`workplans.serving.streams`)."""

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_GET


class StreamPermit(HttpResponse):
    """Tells the event loop to stream the changes of the projects in `roles`. An admin's is None, for all of them."""

    status_code = 204  # under plain WSGI nothing streams, and this tells EventSource not to try again

    def __init__(self, roles: dict[int, str] | None) -> None:
        super().__init__()
        self.roles = roles


@require_GET
def stream(request: HttpRequest) -> HttpResponse:
    if not isinstance(request.user, User):
        return HttpResponse("Sign in first.", "text/plain", status=401)
    user = request.user
    return StreamPermit(None if user.is_superuser else dict(user.memberships.values_list("project_id", "role")))
