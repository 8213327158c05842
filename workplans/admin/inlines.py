"""The tables on a plan's page."""

from typing import Any

from django.contrib import admin
from django.db.models import Model
from django.forms import BaseInlineFormSet
from django.http import HttpRequest

from workplans.admin import display
from workplans.models import Deviation, Event, PlanStep

MOST_ROWS = 100
_CELL_CHARACTERS = 400


class FirstRows(BaseInlineFormSet[Any, Any, Any]):
    """Shows only the first rows. The page links to the whole list."""

    def get_queryset(self) -> Any:
        if not hasattr(self, "_rows"):
            found = list(super().get_queryset()[: MOST_ROWS + 1])
            self._rows, self.has_more = found[:MOST_ROWS], len(found) > MOST_ROWS
        return self._rows


class RecordInline(admin.TabularInline[Any, Any]):
    formset = FirstRows
    template = "admin/rows.html"
    columns: list[str]

    def __init__(self, parent_model: type[Model], site: admin.AdminSite) -> None:
        super().__init__(parent_model, site)
        self._shown = [display.shown(self.model, name, _CELL_CHARACTERS) for name in self.columns]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return self._shown

    get_readonly_fields = get_fields

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    has_add_permission = has_delete_permission = has_change_permission


class StepInline(RecordInline):
    model = PlanStep
    verbose_name_plural = "steps"
    columns = ["number", "description", "files", "verification", "status", "evidence", "verification_result"]


class DeviationInline(RecordInline):
    model = Deviation
    columns = ["kind", "status", "step_number", "description", "files", "decided_by"]


class TimelineInline(RecordInline):
    model = Event
    verbose_name_plural = "timeline"
    ordering = ["pk"]
    columns = ["at", "action", "actor", "via", "revision", "detail"]
