"""Signing in, and creating the first admin."""

from typing import Any

from django.conf import settings
from django.contrib import auth
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView
from django.contrib.sessions.middleware import SessionMiddleware
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from workplans.accounts import first_admin, people
from workplans.accounts.sign_in_name import AnyLetterCase
from workplans.support.errors import Invalid


class BrowserSessions(SessionMiddleware):
    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        """Signing in replaces the session while other tabs are still asking with the old one.

        Django would answer those by deleting the cookie, which by then is the new session's.
        """
        response = super().process_response(request, response)
        if not request.session.modified:
            response.cookies.pop(settings.SESSION_COOKIE_NAME, None)
        return response


class SignInForm(AnyLetterCase, AuthenticationForm):
    pass


class SignInView(LoginView):
    form_class = SignInForm
    template_name = "sign_in.html"

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(nobody_yet=not User.objects.exists(), **context)

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        people.require_passwords()
        return super().post(request, *args, **kwargs)

    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        if settings.TIDEPOOL_OIDC:
            from workplans.sso import identities

            identities.signed_in_with_password(form.get_user())
        return super().form_valid(form)


def ways(request: HttpRequest) -> dict[str, Any]:
    """A context processor: how people sign in to this server."""
    offered = {"passwords": settings.TIDEPOOL_PASSWORD_SIGN_IN}
    if config := settings.TIDEPOOL_OIDC:
        # In full, because the provider sends the browser back to TIDEPOOL_URL, and its cookie must be for that host.
        start = settings.TIDEPOOL_URL + reverse("sso-start")
        offered |= {
            "provider": config.host,
            "issuer": config.issuer,
            "maps_groups": bool(config.grants),
            "start": start,
        }
    return {"sign_in": offered}


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def set_up(request: HttpRequest, code: str) -> HttpResponse:
    first_admin.check(code)
    if request.method != "POST":
        return render(request, "set_up.html", {"code": code})
    username = request.POST.get("username", "").strip()
    try:
        user = first_admin.create(code, username, request.POST.get("password", ""))
    except Invalid as refusal:
        context = {"code": code, "refusal": refusal, "username": username}
        return render(request, "set_up.html", context, status=refusal.status)
    auth.login(request, user, "django.contrib.auth.backends.ModelBackend")
    return redirect("inbox")
