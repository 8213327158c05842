"""The way to the provider and back. These addresses exist only while single sign-on is set."""

from typing import Any

from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.urls import path, re_path
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from workplans.accounts import access, first_admin, people
from workplans.events.actors import PersonActor
from workplans.sso import identities, invitations, provider
from workplans.support.errors import Forbidden, Invalid, Refusal
from workplans.web import account
from workplans.web.pages import HtmxRequest, for_people

_NEXT_CHARACTERS = 2000


@never_cache
@require_GET
def start(request: HttpRequest) -> HttpResponse:
    errand = {"next": _own_page(request.GET.get("next", ""))}
    try:
        return HttpResponseRedirect(provider.begin(request, errand))
    except Refusal as refusal:
        return _failed(request, refusal, errand)


@never_cache
@require_POST
def set_up(request: HttpRequest, code: str) -> HttpResponse:
    first_admin.check(code)
    return _leave(request, {"set_up": code, "from": f"/setup/{code}/"})


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def invitation(request: HttpRequest, user_id: str, token: str) -> HttpResponse:
    user = invitations.invited(int(user_id), token)
    if request.method != "POST":
        return render(request, "sso/invitation.html", {"invited": user})
    return _leave(request, {"invitation": [user.pk, token], "from": request.path})


@for_people("POST")
def link(request: HtmxRequest, actor: PersonActor) -> HttpResponse:
    """It asks for the password, or a minute at someone's open browser would give a lasting way into their account."""
    people.require_passwords()
    if not auth.authenticate(request, username=actor.name, password=request.POST.get("password", "")):
        return account.page(request, actor, 400, link_refused=True)
    return _leave(request, {"link": actor.user.pk, "from": "/account/", "next": "/account/"})


@never_cache
@require_GET
def callback(request: HttpRequest) -> HttpResponse:
    errand = provider.errand_of(request)
    if errand is None:
        return render(request, "sso/stale.html", {"address": settings.TIDEPOOL_URL}, status=Invalid.status)
    try:
        claims = provider.finish(request)
        user = _admit(request, errand, claims)
    except Refusal as refusal:
        return _failed(request, refusal, errand)
    is_first_time = user.last_login is None
    request.session.cycle_key()  # `login` would keep the key of a session that is already theirs
    auth.login(request, user, "workplans.sso.backend.Backend")
    if "link" in errand or "invitation" in errand:
        messages.success(request, f"Your account is linked. From now on, sign in with {settings.TIDEPOOL_OIDC.host}.")
    elif is_first_time and user.username != claims.username:
        messages.info(request, _name_was_taken(claims.username, user))
    # With no role, any other page would only say "not found".
    return HttpResponseRedirect(errand.get("next", "/") if access.has_role(user) else "/")


def _admit(request: HttpRequest, errand: dict[str, Any], claims: identities.Claims) -> User:
    if "set_up" in errand:
        return identities.set_up(errand["set_up"], claims)
    if "invitation" in errand:
        return identities.link(invitations.invited(*errand["invitation"]), claims)
    if "link" in errand:
        if not isinstance(request.user, User) or request.user.pk != errand["link"]:
            raise Forbidden("You were signed out meanwhile, so nothing was linked. Sign in, and try again.")
        return identities.link(request.user, claims)
    return identities.sign_in(claims)


def _leave(request: HttpRequest, errand: dict[str, Any]) -> HttpResponse:
    """A page that moves on by itself, since the security policy lets no form be redirected to another site."""
    try:
        return render(request, "sso/leaving.html", {"url": provider.begin(request, errand, ask_again=True)})
    except Refusal as refusal:
        return _failed(request, refusal, errand)


def _failed(request: HttpRequest, refusal: Refusal, errand: dict[str, Any]) -> HttpResponse:
    return render(request, "sso/failed.html", {"refusal": refusal, "errand": errand}, status=refusal.status)


def _own_page(address: str) -> str:
    is_ours = address.startswith("/") and url_has_allowed_host_and_scheme(address, allowed_hosts=None)
    return address if is_ours and len(address) <= _NEXT_CHARACTERS else "/"


def _name_was_taken(name: str, user: User) -> str:
    remedy = "ask an admin for an invitation to it"
    if settings.TIDEPOOL_PASSWORD_SIGN_IN:
        remedy = "sign in to it with its password, and link it under Account"
    return f"Another account is named {name}, so you are {user}. If that account is yours, {remedy}."


urlpatterns = [
    path("start/", start, name="sso-start"),
    path("callback/", callback, name="sso-callback"),
    path("link/", link, name="sso-link"),
    path("setup/<slug:code>/", set_up, name="sso-setup"),
    re_path(r"^invitation/(?P<user_id>[0-9]{1,9})/(?P<token>[-0-9a-z]+)/$", invitation, name="sso-invitation"),
]
