"""The page on which an admin strikes a secret out. The secret travels only in the body of a POST."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.views.decorators.debug import sensitive_post_parameters

from workplans.admin.base import actor_of
from workplans.models import Agent, Plan
from workplans.striking import evident, strike
from workplans.support.errors import Refusal
from workplans.support.text import storable


@sensitive_post_parameters()
def page(request: HttpRequest) -> HttpResponse:
    about = (
        Plan.objects.filter(key=storable(request.GET.get("plan", ""))).first()
        or Agent.objects.filter(name=storable(request.GET.get("agent", ""))).first()
    )
    secret, why = request.POST.get("secret", ""), request.POST.get("why", "")
    context: dict[str, Any] = {"title": "Strike out a secret", "about": about, "secret": secret, "why": why}
    status = 200
    if request.method == "POST":
        try:
            if "strike" in request.POST:
                context["struck"] = strike.strike(actor_of(request), secret, why)
        except Refusal as refusal:
            context["problem"], status = _words(refusal), 400
        try:
            if "struck" not in context:
                context["found"] = strike.preview(actor_of(request), secret)
        except Refusal as refusal:
            context["problem"], status = _words(refusal), 400
    if about and "found" not in context:
        context["evident"] = evident.of(about)
    context |= {"longest_reason": strike.LONGEST_REASON, **admin.site.each_context(request)}
    return TemplateResponse(request, "admin/strike.html", context, status=status)


def _words(refusal: Refusal) -> str:
    return " ".join((refusal.fields or {}).values()) or refusal.message
