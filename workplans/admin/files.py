"""Who allowed a file to change: the page that answers it, and the list of the files that plans name."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.template.response import TemplateResponse
from django.urls import URLPattern, path

from tidepool.protocol import limits
from workplans.admin.base import OfPlanAdmin
from workplans.audit import files
from workplans.models import Event, Plan, PlanFile
from workplans.plans import search
from workplans.support.text import storable

_PLANS = 25
_FILES_OF_A_PLAN = 20
_CHANGES_IN_NO_PLAN = 50


def cell(rows: list[files.Row], *, with_paths: bool = False, more: int = 0) -> str:
    return render_to_string("admin/file_cell.html", {"rows": rows, "with_paths": with_paths, "more": more})


@admin.register(PlanFile)
class FileAdmin(OfPlanAdmin):
    list_display = ["path", "kind", "plan", "allowed"]
    list_filter = ["kind", "plan__project"]
    search_fields = ["path"]
    search_help_text = "The files that plans name now. “Who allowed this file to change?”, on the home page, finds all."

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        listed = super().get_changelist_instance(request)
        answers = files.of_names([(file.plan, file.path) for file in listed.result_list])
        for file, rows in zip(listed.result_list, answers, strict=True):
            file.rows = rows
        return listed

    @admin.display(description="Who allowed it")
    def allowed(self, file: Any) -> str:
        return cell(file.rows)

    def get_urls(self) -> list[URLPattern]:
        return [path("allowed/", self.admin_site.admin_view(self.who_allowed), name="who_allowed"), *super().get_urls()]

    def who_allowed(self, request: HttpRequest) -> HttpResponse:
        typed, before = storable(request.GET.get("q", ""))[: limits.PATH_CHARACTERS], request.GET.get("before", "")
        plans, planless = [], None
        if typed.strip():
            older_than = int(before) if before.isdecimal() and len(before) < 19 else None
            found = search.find(Plan.objects.select_related("agent", "project"), file=typed, before=older_than)
            plans = list(found[: _PLANS + 1])
            if older_than is None:
                planless = files.newest_in_no_plan(Event.objects.all(), typed, _CHANGES_IN_NO_PLAN)
        context = {
            **self.admin_site.each_context(request),
            "title": "Who allowed this file to change?",
            "typed": typed,
            "planless": planless,
            "found": files.matching(plans[:_PLANS], typed, _FILES_OF_A_PLAN),
            "last": plans[_PLANS - 1] if len(plans) > _PLANS else None,
        }
        return TemplateResponse(request, "admin/who_allowed.html", context)
