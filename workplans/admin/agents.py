from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from tidepool.protocol import policies
from workplans.accounts import agents, tickets
from workplans.admin.base import BaseAdmin, OfPlanAdmin, RecordAdmin, actor_of, checked
from workplans.gate import allowing
from workplans.models import Agent, AllowedPattern, Session
from workplans.support.database import writing
from workplans.support.errors import Refusal


class AgentForm(forms.ModelForm[Agent]):
    def clean_name(self) -> str:
        return checked(agents.check_new_name, self.cleaned_data["name"])


@admin.register(Agent)
class AgentAdmin(BaseAdmin):
    form = AgentForm
    list_display = ["name", "project", *policies.HELP, "last_seen_at", "revoked_at"]
    list_select_related = ["project"]
    list_filter = [
        "project",
        *(name for name in policies.HELP if name not in policies.NUMBERS),
        ("revoked_at", admin.EmptyFieldListFilter),
    ]
    search_fields = ["name", "project__name"]
    ordering = ["name"]
    secret_fields = ("token_digest",)
    actions = ["rotate", "revoke"]
    change_list_template = "admin/agents.html"
    change_form_template = "admin/agent.html"
    can_add = can_change = True

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        return ["name", "project", *policies.HELP, *(["created_at", "last_seen_at", "revoked_at"] if obj else [])]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        """Its plans and events hold its name and its project."""
        return ["name", "project", "created_at", "last_seen_at", "revoked_at"] if obj else []

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        if request.method != "POST":
            return super().add_view(request, form_url, extra_context)
        with writing(None):  # the second click of two waits for the first, and is not told that the name is taken
            if repeated := agents.just_given(tickets.of(request), request.POST.get("name", "").strip()):
                return self._tokens_page(request, {repeated[0].name: repeated[1]})
            return super().add_view(request, form_url, extra_context)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        if change:
            agents.set_policies(actor_of(request), obj, **obj.policies)
        else:
            added, obj.token = agents.add_agent(
                actor_of(request), obj.name, project=obj.project.name, ticket=tickets.of(request), **obj.policies
            )
            obj.pk = added.pk

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: str | None = None) -> HttpResponse:
        return self._tokens_page(request, {obj.name: obj.token})

    @admin.action(description="Rotate the tokens of selected agents")
    def rotate(self, request: HttpRequest, selected: QuerySet[Agent]) -> HttpResponse | None:
        tokens = {}
        for each in selected:
            try:
                tokens[each.name] = agents.rotate_token(actor_of(request), each, tickets.of(request))
            except Refusal as refusal:  # the others' new tokens must still be shown
                self.message_user(request, refusal.message, messages.ERROR)
        return self._tokens_page(request, tokens) if tokens else None

    @admin.action(description="Revoke the tokens of selected agents")
    def revoke(self, request: HttpRequest, selected: QuerySet[Agent]) -> None:
        for each in selected:
            agents.revoke(actor_of(request), each)
        self.message_user(request, "Revoked. Rotating an agent's token brings it back.")

    def _tokens_page(self, request: HttpRequest, tokens: dict[str, str]) -> HttpResponse:
        """A page, since a message would be kept in a cookie."""
        context = {**self.admin_site.each_context(request), "title": "New tokens", "tokens": tokens}
        return TemplateResponse(request, "admin/tokens.html", context)


@admin.register(Session)
class SessionAdmin(OfPlanAdmin):
    list_display = ["key", "agent", "client", "branch", "state", "plan", "created_at"]
    list_select_related = ["agent", "plan"]
    list_filter = ["created_at", "state", "agent"]
    search_fields = ["key", "agent__name"]


class AllowedPatternForm(forms.ModelForm[AllowedPattern]):
    def clean_pattern(self) -> str:
        return checked(allowing.read, self.cleaned_data["pattern"])


@admin.register(AllowedPattern)
class AllowedPatternAdmin(RecordAdmin):
    form = AllowedPatternForm
    list_display = ["pattern", "kind", "project"]
    list_select_related = ["project"]
    list_filter = ["project", "kind"]
    search_fields = ["pattern"]
    add_fields = ["project", "pattern"]
    can_add = can_delete = True

    def save_model(self, request: HttpRequest, obj: AllowedPattern, form: Any, change: bool) -> None:
        obj.pk = allowing.add(actor_of(request), obj.project, obj.pattern).pk

    def delete_model(self, request: HttpRequest, obj: AllowedPattern) -> None:
        allowing.remove(actor_of(request), obj.project, obj.pattern)
