"""What django-axes keeps. Its own admin shows the posted forms, and lets the log be deleted."""

from axes.models import AccessAttempt, AccessLog
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from workplans.accounts import people
from workplans.admin.base import RecordAdmin, actor_of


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
