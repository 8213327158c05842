import codecs
from collections.abc import Generator, Iterator
from contextlib import closing
from typing import Any

from django.contrib import admin
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest, StreamingHttpResponse
from django.urls import URLPattern, path
from django.utils import timezone

from workplans.admin import striking
from workplans.admin.base import BY_TIME, OfPlanAdmin
from workplans.audit import export
from workplans.models import Agent, Event, Project
from workplans.models.events import COMMONEST_ACTION
from workplans.support import database

_BLOCK_BYTES = 64 * 1024

# Hops from each action to the next in the index; DISTINCT would read every event.
_ACTIONS = f"""
WITH RECURSIVE seen(name) AS (
    SELECT min(action) FROM workplans_event WHERE NOT (action = '{COMMONEST_ACTION}')
    UNION ALL
    SELECT (SELECT min(action) FROM workplans_event WHERE NOT (action = '{COMMONEST_ACTION}') AND action > name)
    FROM seen WHERE name IS NOT NULL
) SELECT name FROM seen WHERE name IS NOT NULL
"""


class ActionFilter(admin.SimpleListFilter):
    title = parameter_name = "action"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(action, action) for action in _actions()]

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        action = self.value()
        return queryset.with_action(action) if action else queryset


def _actions() -> list[str]:
    return sorted([COMMONEST_ACTION, *(name for (name,) in database.rows(_ACTIONS))])


class PersonFilter(admin.SimpleListFilter):
    title = parameter_name = "person"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return list(User.objects.order_by("username").values_list("username", "username"))

    def queryset(self, request: HttpRequest, queryset: QuerySet[Event]) -> QuerySet[Event]:
        return queryset.filter(actor_kind=Event.ActorKind.PERSON, actor=self.value()) if self.value() else queryset


class ProjectFilter(admin.SimpleListFilter):
    title, parameter_name = "project", "project__id__exact"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[Any, str]]:
        return list(Project.objects.order_by("name").values_list("pk", "name"))

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        chosen = [pk for pk, _ in self.lookup_choices if str(pk) == self.value()]
        return queryset.of_projects(Project.objects.filter(pk__in=chosen)) if self.value() else queryset


@admin.register(Event)
class EventAdmin(OfPlanAdmin):
    list_display = ["at", "action", "actor", "via", "plan", "detail", "agent"]
    list_select_related = ["agent", "plan"]
    list_filter = [BY_TIME, ProjectFilter, PersonFilter, "agent", ActionFilter, "actor_kind"]
    search_fields = ["actor", "action", "detail", "=hash"]
    search_help_text = "A plan's id, an agent, an action, a person, or any text in an event."
    actions = ["export_jsonl", "export_csv"]

    def get_urls(self) -> list[URLPattern]:
        return [path("strike/", self.admin_site.admin_view(striking.page), name="strike"), *super().get_urls()]

    def get_ordering(self, request: HttpRequest) -> list[Any]:
        """Within one agent's chain these are the same order, and only `sequence` is indexed."""
        return ["-sequence" if "agent__id__exact" in request.GET else "-pk"]

    def get_search_results(self, request: HttpRequest, queryset: Any, term: str) -> tuple[Any, bool]:
        if term and term.strip() in _actions():
            return queryset.with_action(term.strip()), False
        if term and (agent := Agent.objects.filter(name=term.strip()).first()):
            return queryset.filter(agent=agent).order_by("-sequence"), False
        return super().get_search_results(request, queryset, term)

    @admin.action(description="Export selected events as JSON Lines")
    def export_jsonl(self, request: HttpRequest, events: QuerySet[Event]) -> StreamingHttpResponse:
        return download(events, "jsonl")

    @admin.action(description="Export selected events as CSV")
    def export_csv(self, request: HttpRequest, events: QuerySet[Event]) -> StreamingHttpResponse:
        return download(events, "csv")


def download(events: QuerySet[Event], format: str) -> StreamingHttpResponse:
    name = f"tidepool-events-{timezone.now():%Y%m%d-%H%M%S}.{format}"
    start = codecs.BOM_UTF8 if format == "csv" else b""  # without it, Excel doesn't read the file as UTF-8
    return StreamingHttpResponse(
        _blocks(export.lines(events, format), start),
        content_type=f"{export.CONTENT_TYPES[format]}; charset=utf-8",
        headers={"Content-Disposition": f'attachment; filename="{name}"', "X-Accel-Buffering": "no"},
    )


def _blocks(lines: Generator[bytes, None, None], start: bytes) -> Iterator[bytes]:
    """Join lines into larger blocks, since handing each line to the event loop would be slow."""
    block = bytearray(start)
    with closing(lines):
        for line in lines:
            block += line
            if len(block) >= _BLOCK_BYTES:
                yield bytes(block)
                block.clear()
    yield bytes(block)
