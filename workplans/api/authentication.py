from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request

from workplans.accounts import tokens
from workplans.events.actors import AgentActor, PersonActor


class BearerAuthentication(BaseAuthentication):
    """Puts the actor in `request.auth`. A browser's sign-in can read, but never write, so there is no CSRF."""

    def authenticate(self, request: Request) -> tuple[None, AgentActor | PersonActor]:
        authorization = request.META.get("HTTP_AUTHORIZATION", "")
        user = getattr(request._request, "user", None)
        if not authorization and request.method in SAFE_METHODS and user and user.is_authenticated:
            return None, PersonActor(user, "web")
        return None, tokens.authenticate(authorization, "api")


class BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = BearerAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
