"""The admin site, arranged for an auditor. `workplans.admin` registers the models."""

from typing import Any

from django.conf import settings
from django.contrib import admin
from django.contrib.admin import apps
from django.http import HttpRequest
from django.shortcuts import redirect
from django.utils.decorators import method_decorator
from django.utils.http import urlencode
from django.views.decorators.cache import never_cache

from workplans.support.errors import Forbidden

_SECTIONS = {
    "The record": ["Event", "Plan", "Decision", "PlanRevision", "PlanFile", "SeenRevision", "Question", "Reply"],
    "The work": ["PlanStep", "Deviation", "Comment", "Checkout", "FileChange", "CommandRun", "TriedRun", "TodoItem"],
    "People": ["User", "Identity", "Project", "Membership", "PersonalToken", "AccessLog", "AccessAttempt"],
    "Agents": ["Agent", "Session", "AllowedPattern", "CallText"],
    "Protected paths": ["ProtectedPath", "Approval"],
    "Alerts": ["Destination", "Alert"],
}


class Config(apps.AdminConfig):
    default_site = "tidepool.admin_site.Site"


class Site(admin.AdminSite):
    site_header = site_title = "Tidepool admin"
    index_title = "Audit and settings"
    index_template = "admin/home.html"

    def has_permission(self, request: HttpRequest) -> bool:
        return bool(request.user.is_active and getattr(request.user, "is_superuser", False))

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        by_app = super().get_app_list(request, app_label)
        if app_label or not by_app:
            return by_app
        models = {model["object_name"]: model for app in by_app for model in app["models"]}
        sections = [[models[name] for name in names if name in models] for names in _SECTIONS.values()]
        return [
            {"name": title, "app_label": f"section-{place}", "app_url": listed[0]["admin_url"], "models": listed}
            for place, (title, listed) in enumerate(zip(_SECTIONS, sections, strict=True))
        ]

    @method_decorator(never_cache)
    def login(self, request: HttpRequest, extra_context: Any = None) -> Any:
        """With single sign-on there is one sign-in page, which knows all the ways in."""
        if not settings.TIDEPOOL_OIDC:
            return super().login(request, extra_context)
        if self.has_permission(request):
            return redirect("admin:index")
        if request.user.is_authenticated:
            raise Forbidden("Only an admin can open this. Ask one to do it for you.")
        return redirect(f"{settings.LOGIN_URL}?{urlencode({'next': request.GET.get('next', '/admin/')})}")

    def password_change(self, request: HttpRequest, extra_context: Any = None) -> Any:
        """Django's own form would leave no event."""
        return redirect("/account/")
