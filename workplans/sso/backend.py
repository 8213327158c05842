from typing import Any

from django.contrib.auth.backends import ModelBackend


class Backend(ModelBackend):
    """Keeps the sessions that began at the provider. It takes no password, so it can be the only backend."""

    def authenticate(self, *args: Any, **credentials: Any) -> None:
        return None
