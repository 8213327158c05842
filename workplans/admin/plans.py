"""Plans, revisions and decisions: who approved what, when, and in what words."""

from contextlib import suppress
from typing import Any

import orjson
from django.contrib import admin
from django.db.models import Prefetch, QuerySet, prefetch_related_objects
from django.db.models.expressions import RawSQL
from django.http import HttpRequest, StreamingHttpResponse
from django.utils.html import format_html, format_html_join

from workplans.admin import display, events, files, inlines
from workplans.admin.base import BY_TIME, OfPlanAdmin, RecordAdmin
from workplans.audit.approvals import APPROVALS
from workplans.audit.files import all_who_approved, matching, who
from workplans.models import Decision, Event, Plan, PlanRevision
from workplans.plans import revisions, search

_FILES_OF_A_PLAN = 3
_OF_THE_PLAN = ("plan.approval_given", "plan.approved")


def _approvals(plan: Plan, **which: int) -> list[dict[str, Any]]:
    """The plan's approval events, each with its revision and whether that still has the hash that was approved."""
    found = plan.events.filter(action__in=APPROVALS, **which).order_by("pk")
    given = list(plan.events.filter(action__endswith=".approval_given").order_by("pk"))
    stored = {each.number: each for each in plan.revisions.filter(number__in=found.values("revision"))}
    return [
        {
            "event": event,
            "note": display.text(event.data.get("note") or ""),
            "user_said": event.data.get("user_said") and display.text(event.data["user_said"]),
            "revision": (revision := stored.get(last.revision or 0)),
            "intact": revision and revisions.digest(revision.text) == last.data.get("content_hash"),
        }
        for last in found
        for event in all_who_approved(last, given)
    ]


@admin.register(Plan)
class PlanAdmin(RecordAdmin):
    list_display = ["key", "goal", "approved", "status", "agent", "project", "created_at"]
    list_select_related = ["agent", "project"]
    list_filter = ["status", "created_at", "project", "agent", "gated", "breached"]
    search_fields = ["key", "goal"]  # for the box to show; `search.find` does the work
    search_help_text = "A file's name, a plan's id, or words from the plan."
    fields = [
        *("key", "goal", "scope", "status", "agent", "project", "revision", "decision", "outcome", "root"),
        *("gated", "breached"),
        *("created_at", "approved_at", "ended_at"),
    ]
    inlines = [inlines.StepInline, inlines.DeviationInline, inlines.TimelineInline]
    actions = ["export_jsonl", "export_csv"]
    change_form_template = "admin/plan.html"

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        listed = super().get_changelist_instance(request)
        plans = listed.result_list
        approvals = Event.objects.filter(action__in=_OF_THE_PLAN).order_by("plan", "pk")
        prefetch_related_objects(plans, Prefetch("events", approvals, "approval_events"))
        for found in matching(plans, listed.query, _FILES_OF_A_PLAN) if listed.query.strip() else ():
            vars(found.plan)["found"] = found
        return listed

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Any], term: str) -> tuple[Any, bool]:
        return search.find(queryset, text=term), False

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        context["approvals"] = _approvals(context["original"])
        return super().render_change_form(request, context, *args, **kwargs)

    def approved(self, plan: Any) -> str:
        """Whoever approved a plan may not have allowed the file that was searched for."""
        if (found := getattr(plan, "found", None)) and found.rows:
            return files.cell(found.rows, with_paths=True, more=found.more)
        last = next((event for event in plan.approval_events if event.action == "plan.approved"), None)
        given = all_who_approved(last, plan.approval_events) if last else []
        cells = ((display.link(event, who(event)), display.moment(event.at)) for event in given)
        return format_html_join("", "<div>{}, {}</div>", cells) or "-"

    @admin.action(description="Export the events of selected plans as JSON Lines")
    def export_jsonl(self, request: HttpRequest, plans: QuerySet[Plan]) -> StreamingHttpResponse:
        return events.download(_events_of(plans), "jsonl")

    @admin.action(description="Export the events of selected plans as CSV")
    def export_csv(self, request: HttpRequest, plans: QuerySet[Plan]) -> StreamingHttpResponse:
        return events.download(_events_of(plans), "csv")


def _events_of(plans: QuerySet[Plan]) -> QuerySet[Event]:
    """As SQL, because a search names the plans' table, which Django would rename in a subquery."""
    sql, params = plans.order_by().values("pk").query.sql_with_params()
    return Event.objects.filter(plan__in=RawSQL(sql, params))


@admin.register(PlanRevision)
class RevisionAdmin(OfPlanAdmin):
    list_display = ["__str__", "plan", "created_at", "digest"]
    list_filter = ["created_at", "plan__project"]
    search_fields = ["text", "=digest"]
    fields = ["plan", "number", "created_at", "digest"]
    change_form_template = "admin/revision.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet[PlanRevision]:
        return PlanRevision.objects.defer("text")

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        revision = context["original"]
        context["approvals"] = _approvals(revision.plan, revision=revision.number)
        context["exact_text"] = display.text(revision.text, code=True)
        with suppress(orjson.JSONDecodeError, AttributeError):  # an altered revision must still be open to view
            context["parts"] = [
                (name.replace("_", " "), _readable(value)) for name, value in revision.content.items() if value
            ]
        return super().render_change_form(request, context, *args, **kwargs)


def _readable(value: Any) -> str:
    if isinstance(value, list):
        return format_html("<ul>{}</ul>", format_html_join("", "<li>{}</li>", ([_readable(part)] for part in value)))
    if isinstance(value, dict):
        named = ((display.text(name.replace("_", " ")), _readable(part)) for name, part in value.items() if part)
        return format_html("<dl>{}</dl>", format_html_join("", "<dt>{}</dt><dd>{}</dd>", named))
    return display.text(str(value))


@admin.register(Decision)
class DecisionAdmin(OfPlanAdmin):
    list_display = ["at", "kind", "by", "via", "plan", "revision", "note"]
    list_filter = ["kind", BY_TIME, "plan__project"]
    search_fields = ["by", "note", "user_said"]
