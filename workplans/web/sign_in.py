"""Signing in, and creating the first admin."""

from typing import Any

from django.contrib import auth
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from workplans.accounts import first_admin
from workplans.accounts.sign_in_name import AnyLetterCase
from workplans.support.errors import Invalid, NotFound


class SignInForm(AnyLetterCase, AuthenticationForm):
    pass


class SignInView(LoginView):
    form_class = SignInForm
    template_name = "sign_in.html"

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(nobody_yet=not User.objects.exists(), **context)


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def set_up(request: HttpRequest, code: str) -> HttpResponse:
    if not first_admin.is_valid(code):
        raise NotFound(
            "This set-up link is wrong or has been used. Sign in, or if nobody has an account yet, "
            "use the link that `tidepool serve` printed when it last started."
        )
    if request.method != "POST":
        return render(request, "set_up.html")
    username = request.POST.get("username", "").strip()
    try:
        user = first_admin.create(code, username, request.POST.get("password", ""))
    except Invalid as refusal:
        return render(request, "set_up.html", {"refusal": refusal, "username": username}, status=refusal.status)
    auth.login(request, user, "django.contrib.auth.backends.ModelBackend")
    return redirect("inbox")
