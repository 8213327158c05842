"""Read-only lists of steps, deviations, comments, changed files, commands and todos."""

from django.contrib import admin

from workplans.admin.base import BY_TIME, OfPlanAdmin, RecordAdmin
from workplans.models import (
    CallText,
    Checkout,
    CommandRun,
    Comment,
    Deviation,
    FileChange,
    PlanStep,
    Question,
    Reply,
    SeenRevision,
    TodoItem,
    TriedRun,
)


@admin.register(PlanStep)
class StepAdmin(OfPlanAdmin):
    list_display = ["description", "plan", "number", "status", "evidence", "completed_at"]
    list_filter = ["status", "evidence", "plan__project"]
    search_fields = ["description", "verification", "verification_result", "files"]


@admin.register(Deviation)
class DeviationAdmin(OfPlanAdmin):
    list_display = ["description", "kind", "status", "plan", "step_number", "decided_by", "created_at"]
    list_filter = ["kind", "status", "created_at", "plan__project"]
    search_fields = ["description", "reason", "note", "decided_by", "files"]


@admin.register(Comment)
class CommentAdmin(OfPlanAdmin):
    list_display = ["text", "by", "plan", "step_number", "at"]
    list_filter = [BY_TIME, "plan__project"]
    search_fields = ["text", "quote", "by"]


@admin.register(Checkout)
class CheckoutAdmin(OfPlanAdmin):
    list_display = ["root", "plan", "machine", "source", "file_count"]
    list_filter = ["source", "plan__project"]
    search_fields = ["root", "machine"]


@admin.register(FileChange)
class FileChangeAdmin(OfPlanAdmin):
    list_display = ["path", "plan", "status", "lines_added", "lines_removed", "since", "until"]
    list_filter = ["plan__project"]
    search_fields = ["path"]


@admin.register(CommandRun)
class CommandRunAdmin(OfPlanAdmin):
    list_display = ["command", "succeeded", "plan", "at"]
    list_filter = ["succeeded", BY_TIME, "plan__project"]
    search_fields = ["command"]


@admin.register(TriedRun)
class TriedRunAdmin(RecordAdmin):
    list_display = ["command", "succeeded", "at"]
    list_filter = ["succeeded", BY_TIME]
    search_fields = ["command"]


@admin.register(TodoItem)
class TodoAdmin(RecordAdmin):
    list_display = ["content", "agent", "session", "status", "dropped", "priority", "updated_at"]
    list_select_related = ["agent"]
    list_filter = ["status", "dropped", "priority", "agent"]
    search_fields = ["content", "agent__name"]


@admin.register(Question)
class QuestionAdmin(OfPlanAdmin):
    list_display = ["text", "agent", "plan", "answer", "answered_by", "asked_at"]
    list_select_related = ["agent", "plan"]
    list_filter = ["asked_at", "project"]
    search_fields = ["text", "answer", "answered_by"]


@admin.register(SeenRevision)
class SeenRevisionAdmin(OfPlanAdmin):
    list_display = ["user", "plan", "last"]
    list_select_related = ["user", "plan"]
    list_filter = ["plan__project"]
    search_fields = ["user__username"]


@admin.register(Reply)
class ReplyAdmin(RecordAdmin):
    list_display = ["text", "by", "comment", "at"]
    list_select_related = ["comment"]
    list_filter = [BY_TIME]
    search_fields = ["text", "by"]


@admin.register(CallText)
class CallTextAdmin(RecordAdmin):
    list_display = ["command", "reason", "at"]
    list_filter = [BY_TIME]
    search_fields = ["command"]
