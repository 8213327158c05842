"""What hooks report."""

from workplans.api.views import Endpoint


class HookView(Endpoint):
    pass
