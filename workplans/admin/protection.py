from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.http import HttpRequest

from workplans.admin.base import BY_TIME, OfPlanAdmin, RecordAdmin, actor_of, checked
from workplans.models import Approval, ProtectedPath
from workplans.protection import quorum, rules


class ProtectedPathForm(forms.ModelForm[ProtectedPath]):
    named = forms.ModelMultipleChoiceField(
        User.objects.filter(is_active=True).order_by("username"),
        label="From",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Whose yes counts. With nobody ticked, any reviewer's does.",
    )

    def clean_pattern(self) -> str:
        pattern = checked(rules.read, self.cleaned_data["pattern"])
        if (project := self.cleaned_data.get("project")) and rules.find(project, pattern):
            raise forms.ValidationError("The project has a rule for this pattern. Delete that one to replace it.")
        return pattern

    def clean_named(self) -> list[str]:
        names = [person.username for person in self.cleaned_data["named"]]
        if (approvers := self.cleaned_data.get("approvers")) is not None:
            try:
                checked(lambda _: rules.check_approvers(approvers, len(names)), "")
            except forms.ValidationError as error:
                self.add_error("approvers", error)
        return names


@admin.register(ProtectedPath)
class ProtectedPathAdmin(RecordAdmin):
    form = ProtectedPathForm
    list_display = ["pattern", "needs", "project"]
    list_select_related = ["project"]
    list_filter = ["project"]
    search_fields = ["pattern"]
    add_fields = ["project", "pattern", "approvers", "named"]
    can_add = can_delete = True

    @admin.display(description="Needs the approval of")
    def needs(self, rule: ProtectedPath) -> str:
        return rule.demand

    def save_model(self, request: HttpRequest, obj: ProtectedPath, form: Any, change: bool) -> None:
        rule = rules.add(actor_of(request), obj.project, obj.pattern, obj.approvers, form.cleaned_data["named"])
        obj.pk = rule.pk
        if warning := quorum.obstacle(rule):
            self.message_user(request, warning, messages.WARNING)

    def delete_model(self, request: HttpRequest, obj: ProtectedPath) -> None:
        rules.remove(actor_of(request), obj.project, obj.pattern)


@admin.register(Approval)
class ApprovalAdmin(OfPlanAdmin):
    list_display = ["at", "by", "via", "plan", "revision"]
    list_filter = [BY_TIME]
    search_fields = ["by"]
