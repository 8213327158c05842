from typing import Any

from axes.models import AccessAttempt, AccessLog
from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.contrib.admin.forms import AdminAuthenticationForm
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.admin import UserAdmin  # noqa: F401 (the import registers what is taken out below)
from django.contrib.auth.models import Group, User
from django.db.models import QuerySet
from django.http import HttpRequest

from workplans.accounts import people, projects
from workplans.accounts.sign_in_name import AnyLetterCase
from workplans.admin.base import BaseAdmin, RecordAdmin, actor_of, checked
from workplans.admin.identities import PEOPLE_ACTIONS
from workplans.models import Membership, PersonalToken, Project
from workplans.plans import expiry

# Django's own user admin would change people without recording an event. Roles replace its groups.
admin.site.unregister([User, Group])


class SignInForm(AnyLetterCase, AdminAuthenticationForm):
    pass


admin.site.login_form = SignInForm


def _password_field(label: str, help_text: str = "") -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": "new-password"})
    return forms.CharField(label=label, help_text=help_text, widget=widget, strip=False, required=False)


class PersonForm(forms.ModelForm[User]):
    is_superuser = forms.BooleanField(label="Admin", required=False, help_text="Sees and manages every project.")
    is_active = forms.BooleanField(label="Enabled", required=False, help_text="Clear it to stop sessions and tokens.")
    password1 = _password_field("New password", "Fill it in only to set one.")
    password2 = _password_field("New password again")
    revoke_tokens = forms.BooleanField(
        label="Revoke their API tokens", required=False, help_text="Otherwise they go on working after a new password."
    )

    def clean_username(self) -> str:
        return checked(people.new_username, self.cleaned_data["username"])

    def clean_password1(self) -> str:
        password: str = self.cleaned_data["password1"]
        return password and checked(people.check_password_strength, password)

    def clean_password2(self) -> None:
        if self.cleaned_data["password2"] != self.cleaned_data.get("password1", self.cleaned_data["password2"]):
            raise forms.ValidationError("The two passwords differ.")

    def clean(self) -> None:
        super().clean()
        if not self.errors and self.cleaned_data["password1"]:
            self.cleaned_data["password1"] = people.hash_password(self.cleaned_data["password1"])


class RoleInline(admin.TabularInline[Membership, User]):
    model = Membership
    verbose_name, verbose_name_plural = "role", "roles"
    extra = 1


@admin.register(User)
class PersonAdmin(BaseAdmin):
    form = PersonForm
    inlines = [RoleInline]
    list_display = ["username", "roles", "admin", "is_active", "last_login"]
    list_filter = ["is_superuser", "is_active", "memberships__project"]
    search_fields = ["username"]
    ordering = ["username"]
    secret_fields = ("password",)
    actions = PEOPLE_ACTIONS
    can_add = can_change = True

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        return User.objects.prefetch_related("memberships__project")

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        existing = ["is_active", "date_joined", "last_login"] if obj else []
        tokens = ["revoke_tokens"] if obj else []
        passwords = ["password1", "password2", *tokens] if settings.TIDEPOOL_PASSWORD_SIGN_IN else []
        return ["username", *passwords, "is_superuser", *existing]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        """Events name people by username, so it can't be changed."""
        return ["username", "date_joined", "last_login"] if obj else []

    def roles(self, user: User) -> str:
        return ", ".join(each.description for each in user.memberships.all()) or "-"

    @admin.display(boolean=True)
    def admin(self, user: User) -> bool:
        return user.is_superuser

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        actor, wanted = actor_of(request), form.cleaned_data
        if not change:
            password = wanted["password1"] or None
            obj.pk = people.add_person(actor, obj.username, password, admin=wanted["is_superuser"], project=None).pk
            return
        if "is_superuser" in form.changed_data:  # setting it again would make a group's right one given by hand
            people.set_admin(actor, obj, wanted["is_superuser"])
        people.set_active(actor, obj, wanted["is_active"])
        if wanted["password1"]:
            revoke = wanted["revoke_tokens"]
            if about_tokens := people.set_password(actor, obj, wanted["password1"], and_revoke_tokens=revoke):
                self.message_user(request, about_tokens, messages.INFO if revoke else messages.WARNING)
            if obj == request.user:
                update_session_auth_hash(request, obj)
        elif wanted["revoke_tokens"]:
            self.message_user(request, f"API tokens revoked: {people.revoke_tokens(actor, obj)}.")

    def save_formset(self, request: HttpRequest, form: Any, formset: Any, change: bool) -> None:
        formset.new_objects = formset.changed_objects = formset.deleted_objects = []  # for Django's own log
        changed = [row for row in formset.forms if row.has_changed()]
        rows = [row.cleaned_data for row in changed if row.cleaned_data and not row.cleaned_data["DELETE"]]
        listed = {row.initial["project"] for row in formset.initial_forms if row in changed}
        left = Project.objects.filter(pk__in=listed)
        wanted = {project.name: None for project in left} | {row["project"].name: row["role"] for row in rows}
        for project, role in wanted.items():
            people.set_role(actor_of(request), form.instance, project, role)


class ProjectForm(forms.ModelForm[Project]):
    approval_minutes = forms.CharField(
        label="Approvals expire after",
        required=False,
        help_text="A running plan that is idle for longer is paused until a person resumes it. As in 90m, 8h or never.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["approval_minutes"] = expiry.in_words(self.instance.approval_minutes)

    def clean_approval_minutes(self) -> int:
        return expiry.read(checked(expiry.read, self.cleaned_data["approval_minutes"] or expiry.NEVER))

    def clean_name(self) -> str:
        return checked(projects.check_name, self.cleaned_data["name"])


@admin.register(Project)
class ProjectAdmin(BaseAdmin):
    form = ProjectForm
    list_display = ["name", "expires", "created_at"]
    fields = ["name", "approval_minutes"]
    list_filter = ["created_at"]
    search_fields = ["name"]
    ordering = ["name"]
    can_add = can_change = True

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        """Events name a project, so its name can't be changed."""
        return ["name"] if obj else []

    @admin.display(description="Approvals expire after")
    def expires(self, project: Project) -> str:
        return expiry.in_words(project.approval_minutes)

    def save_model(self, request: HttpRequest, obj: Project, form: Any, change: bool) -> None:
        if not change:
            obj.pk = projects.named(actor_of(request), obj.name).pk
        expiry.set_limit(actor_of(request), obj, obj.approval_minutes)


@admin.register(Membership)
class RoleAdmin(BaseAdmin):
    list_display = ["__str__", "user", "project", "role"]
    list_select_related = ["user", "project"]
    list_filter = ["role", "project"]
    search_fields = ["user__username", "project__name"]
    fields = ["user", "project", "role"]
    can_add = can_change = can_delete = True

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["user", "project"] if obj else []

    def save_model(self, request: HttpRequest, obj: Membership, form: Any, change: bool) -> None:
        if form.has_changed():
            people.set_role(actor_of(request), obj.user, obj.project.name, obj.role)
        obj.pk = obj.user.memberships.get(project=obj.project).pk

    def delete_model(self, request: HttpRequest, obj: Membership) -> None:
        people.set_role(actor_of(request), obj.user, obj.project.name, None)


@admin.register(PersonalToken)
class TokenAdmin(RecordAdmin):
    list_display = ["hint", "label", "user", "created_at", "revoked_at"]
    list_select_related = ["user"]
    list_filter = [("revoked_at", admin.EmptyFieldListFilter), "user"]
    search_fields = ["label", "hint", "user__username"]
    secret_fields = ("digest",)
    actions = ["revoke"]

    @admin.action(description="Revoke selected tokens")
    def revoke(self, request: HttpRequest, selected: QuerySet[PersonalToken]) -> None:
        for token in selected:
            people.revoke_token(actor_of(request), token.user, token.pk)
        self.message_user(request, "Revoked.")


# These two replace the admin of django-axes, which shows the posted forms and lets the log be deleted.
@admin.register(AccessLog)
class SignInAdmin(RecordAdmin):
    list_display = ["attempt_time", "username", "ip_address", "user_agent", "logout_time"]
    list_filter = ["attempt_time"]
    search_fields = ["username", "ip_address"]
    secret_fields = ("session_hash", "path_info")


@admin.register(AccessAttempt)
class FailedSignInAdmin(RecordAdmin):
    list_display = ["attempt_time", "username", "ip_address", "failures_since_start"]
    list_filter = ["attempt_time"]
    search_fields = ["username", "ip_address"]
    secret_fields = ("get_data", "post_data")
    actions = ["unlock"]

    @admin.action(description="Unlock: forget the selected failures")
    def unlock(self, request: HttpRequest, selected: QuerySet[AccessAttempt]) -> None:
        for failures in selected:
            people.unlock(actor_of(request), failures)
        self.message_user(request, "Unlocked.")
