"""A person's own password and API tokens."""

from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm
from django.http import HttpResponse
from django.shortcuts import redirect

from workplans.accounts import people, tickets
from workplans.events.actors import PersonActor
from workplans.support.errors import Invalid, WrongState
from workplans.web.pages import HtmxRequest, for_people, show, typed


@for_people("GET")
def account(request: HtmxRequest, actor: PersonActor) -> HttpResponse:
    return page(request, actor)


@for_people("POST")
def change_password(request: HtmxRequest, actor: PersonActor) -> HttpResponse:
    people.require_passwords()
    form = PasswordChangeForm(actor.user, request.POST)
    if not form.is_valid():
        return page(request, actor, 400, password_errors=form.errors)
    password, revoke = form.cleaned_data["new_password1"], "revoke_tokens" in request.POST
    about_tokens = people.set_password(actor, actor.user, password, and_revoke_tokens=revoke)
    actor.user.refresh_from_db()
    update_session_auth_hash(request, actor.user)
    messages.success(request, f"Your password has been changed, and your other browsers are signed out. {about_tokens}")
    return redirect("account")


@for_people("POST")
def create_token(request: HtmxRequest, actor: PersonActor) -> HttpResponse:
    try:
        token = people.create_token(
            actor, actor.user, typed(request.POST.get("label", "")).strip(), tickets.of(request)
        )
    except (Invalid, WrongState) as refusal:
        return page(request, actor, refusal.status, refusal=refusal)
    return page(request, actor, new_token=token)


@for_people("POST")
def revoke_token(request: HtmxRequest, actor: PersonActor, token_id: str) -> HttpResponse:
    people.revoke_token(actor, actor.user, int(token_id))
    messages.success(request, "The token has been revoked.")
    return redirect("account")


def page(request: HtmxRequest, actor: PersonActor, status: int = 200, **context: object) -> HttpResponse:
    tokens = actor.user.tokens.filter(revoked_at=None).order_by("-pk")
    memberships = actor.user.memberships.select_related("project").order_by("project__name")
    return show(request, actor, "account.html", status, tokens=tokens, memberships=memberships, **context)
