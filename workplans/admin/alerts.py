from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest

from workplans.admin.base import OfPlanAdmin, RecordAdmin, actor_of, checked
from workplans.alerts import destinations, outbox
from workplans.models import Alert, Destination


class DestinationForm(forms.ModelForm[Destination]):
    # A password field, so that the secret address is not shown again when the form has an error.
    apprise_url = forms.CharField(
        label="Apprise URL",
        required=False,
        widget=forms.PasswordInput({"autocomplete": "new-password", "class": "vTextField"}),
        help_text="Such as slack://TOKEN_A/TOKEN_B/TOKEN_C or ntfys://HOST/TOPIC. It is never shown again.",
    )

    def clean_apprise_url(self) -> str:
        return checked(destinations.service_of, self.cleaned_data["apprise_url"])


@admin.register(Destination)
class DestinationAdmin(RecordAdmin):
    form = DestinationForm
    list_display = ["service", "label", "project", "last_attempt", "created_at"]
    list_select_related = ["project"]
    list_filter = ["project", "created_at"]
    search_fields = ["label", "service", "project__name"]
    fields = ["project", "service", "label", "last_attempt", "created_at"]
    add_fields = ["project", "label", "apprise_url"]
    secret_fields = ("url",)
    actions = ["send_test"]
    can_add = can_delete = True

    def save_model(self, request: HttpRequest, obj: Destination, form: Any, change: bool) -> None:
        added = destinations.add(actor_of(request), form.cleaned_data["apprise_url"], obj.project.name, obj.label)
        obj.pk, obj.service = added.pk, added.service

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Django would list every alert, and refuse because alerts can't be deleted by themselves."""
        return [f"{each}, with its alerts" for each in objs], {self.opts.verbose_name_plural: len(objs)}, set(), []

    def delete_model(self, request: HttpRequest, obj: Destination) -> None:
        destinations.remove(actor_of(request), obj)

    @admin.action(description="Send a test to selected destinations")
    def send_test(self, request: HttpRequest, selected: QuerySet[Destination]) -> None:
        for destination in selected:
            error = destinations.send_test(actor_of(request), destination)
            self.message_user(request, f"{destination}: {error or 'sent.'}", messages.ERROR if error else messages.INFO)


@admin.register(Alert)
class AlertAdmin(OfPlanAdmin):
    list_display = ["title", "status", "error", "attempts", "destination", "plan", "created_at"]
    list_select_related = ["destination", "plan"]
    list_filter = ["status", "kind", "destination", "created_at"]
    search_fields = ["title", "body", "error"]
    actions = ["retry"]

    @admin.action(description="Try selected alerts again now")
    def retry(self, request: HttpRequest, selected: QuerySet[Alert]) -> None:
        queued, outdated = outbox.retry(selected)
        left_out = f" Left out, since the end of their plan has been announced: {outdated}." if outdated else ""
        self.message_user(request, f"Queued again: {queued}.{left_out}", messages.INFO if queued else messages.WARNING)
