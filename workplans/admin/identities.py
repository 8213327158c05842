"""What single sign-on adds to admin. None of it shows on a server that doesn't use it."""

from typing import Any

from django.conf import settings
from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from workplans.admin.base import RecordAdmin, actor_of
from workplans.models import Identity
from workplans.support.errors import WrongState


@admin.register(Identity)
class IdentityAdmin(RecordAdmin):
    list_display = ["subject", "user", "issuer", "admin_group", "linked_at"]
    list_select_related = ["user"]
    list_filter = ["linked_at"]
    search_fields = ["user__username", "subject"]

    def has_module_permission(self, request: HttpRequest) -> bool:
        return bool(settings.TIDEPOOL_OIDC)


@admin.action(description="Invite to link with single sign-on")
def invite(people: admin.ModelAdmin[Any], request: HttpRequest, selected: QuerySet[User]) -> HttpResponse | None:
    from workplans.sso import invitations

    links = {}
    for user in selected:
        try:
            links[user.username] = invitations.invite(actor_of(request), user)
        except WrongState as refusal:
            messages.error(request, refusal.message)
    context = {**people.admin_site.each_context(request), "title": "Invitations", "links": links}
    return render(request, "admin/invitations.html", context) if links else None


@admin.action(description="Unlink from single sign-on")
def unlink(people: admin.ModelAdmin[Any], request: HttpRequest, selected: QuerySet[User]) -> None:
    from workplans.sso import identities

    for user in selected:
        was_linked = identities.unlink(actor_of(request), user)
        messages.info(request, f"Unlinked {user}." if was_linked else f"{user} was not linked.")


PEOPLE_ACTIONS = [invite, unlink] if settings.TIDEPOOL_OIDC else []
