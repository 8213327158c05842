"""What every model's admin shares."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, cast

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.contrib.admin.utils import unquote
from django.contrib.auth.models import User
from django.db.models import Max, Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.safestring import SafeString
from django.utils.text import capfirst

from tidepool.protocol.hidden import visible
from workplans.admin import display, stale
from workplans.admin.paging import UncountedList
from workplans.events.actors import PersonActor
from workplans.models import Agent, Event, Plan
from workplans.support.database import writing
from workplans.support.errors import Invalid, NotFound, Refusal, WrongState


def actor_of(request: HttpRequest) -> PersonActor:
    return PersonActor(cast(User, request.user), "admin")


def checked(rule: Callable[[str], object], value: str) -> str:
    """For a form's `clean_FIELD`: a rule's refusal becomes that field's error."""
    try:
        rule(value)
    except Invalid as refusal:
        raise forms.ValidationError(list((refusal.fields or {}).values()) or refusal.message) from None
    return value


class TimeFilter(admin.DateFieldListFilter):
    """For a field named `at`, which Django would title "By at"."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.title = "time"


BY_TIME = ("at", TimeFilter)


class BaseAdmin(admin.ModelAdmin[Any]):
    """Read-only by default. A subclass that allows changes saves them through a rule function, which records them."""

    ordering = ["-pk"]
    list_per_page = 50
    sortable_by = ()
    show_facets = admin.ShowFacets.NEVER
    change_list_template = "admin/list.html"
    change_form_template = "admin/detail.html"
    # Never filtered on: a filter in the address could be used to guess a secret one character at a time.
    secret_fields: tuple[str, ...] = ()
    can_add = can_change = can_delete = False

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.can_add

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.can_change

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.can_delete

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[UncountedList]:
        return UncountedList

    def get_list_display(self, request: HttpRequest) -> Any:
        return [display.shown(self.model, name, display.CELL_CHARACTERS) for name in self.list_display]

    def action_checkbox(self, obj: Model) -> SafeString:
        label = {"class": "action-select", "aria-label": f"Select {visible(str(obj))}"}
        return forms.CheckboxInput(label, lambda value: False).render(ACTION_CHECKBOX_NAME, str(obj.pk))

    def lookup_allowed(self, lookup: str, value: str, request: Any = None) -> bool:
        return lookup.split("__")[0] not in self.secret_fields and super().lookup_allowed(lookup, value, request)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        context = {"title": capfirst(self.opts.verbose_name_plural), **(extra_context or {})}
        return self._heeding_refusals(request, lambda: super(BaseAdmin, self).changelist_view(request, context))

    def changeform_view(
        self, request: HttpRequest, object_id: str | None = None, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        """In place of Django's transaction, one starts in `save_form`, so a password is hashed before the lock."""

        def view() -> Any:
            # Also before the form is read, since it can't be if one of its rows has gone.
            if request.method == "POST" and object_id and (row := self.get_object(request, unquote(object_id))):
                stale.refuse_if_changed(self, request, row)
            with ExitStack() as saving:
                request.saving = saving  # type: ignore[attr-defined]
                return self._changeform_view(request, object_id, form_url, extra_context)  # type: ignore[attr-defined]

        return self._heeding_refusals(request, view)

    def save_form(self, request: Any, form: Any, change: bool) -> Any:
        """From here to the end of the view, nobody else can change what the form shows."""
        row = form.instance
        request.saving.enter_context(writing(row.pk if isinstance(row, Agent) else None))
        if change:
            if (current := self.get_object(request, str(row.pk))) is None:
                raise NotFound("Not saved, because this has just been deleted.")
            stale.refuse_if_changed(self, request, current)
        else:
            form.newest_before = self.model._default_manager.aggregate(newest=Max("pk"))["newest"] or 0
        return super().save_form(request, form, change)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        """A rule that is asked to add what exists gives that back, and Django would say that it was added."""
        if not change and form.instance.pk <= form.newest_before:
            existing = self.model._default_manager.get(pk=form.instance.pk)
            raise WrongState(f"Nothing was added: that {self.opts.verbose_name} already exists, as “{existing}”.")
        super().save_related(request, form, formsets, change)

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        view = self._delete_view  # type: ignore[attr-defined]
        return self._heeding_refusals(request, lambda: view(request, object_id, extra_context))

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        for row in queryset:
            self.delete_model(request, row)

    def _heeding_refusals(self, request: HttpRequest, view: Callable[[], HttpResponse]) -> HttpResponse:
        try:
            return view()
        except Refusal as refusal:
            messages.error(request, refusal.message)
            return redirect(request.get_full_path() if request.method == "POST" else request.path)

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        context["subtitle"] = context["subtitle"] and visible(context["subtitle"])
        if context["original"] and self.has_change_permission(request, context["original"]):
            form = context["adminform"].form
            tables = [(table.opts, table.formset) for table in context["inline_admin_formsets"]]
            context["shown"] = request.POST.getlist(stale.FIELD) if form.is_bound else list(stale.digests(form, tables))
            stale.keep_from_being_restored([form, *(row for _, formset in tables for row in formset)])
        return super().render_change_form(request, context, *args, **kwargs)

    # Tidepool's events replace Django's admin log.

    def history_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        return redirect(display.list_of(Event))

    def log_addition(self, *args: Any) -> Any:
        pass

    log_change = log_deletions = log_addition  # type: ignore[assignment]


class RecordAdmin(BaseAdmin):
    """Its rows never change. Unless it lists `fields`, it shows all but the secret ones."""

    add_fields: list[str] = []

    def __init__(self, model: type[Model], site: admin.AdminSite) -> None:
        super().__init__(model, site)
        every = [field.name for field in model._meta.fields if field.name not in self.secret_fields]
        self._shown = [display.shown(model, name) for name in self.fields or every]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return self._shown if obj else self.add_fields

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return self._shown if obj else []


class OfPlanAdmin(RecordAdmin):
    """For rows that belong to a plan."""

    list_select_related = ["plan"]

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Any], term: str) -> tuple[Any, bool]:
        if term and (plan := Plan.objects.filter(key=term.strip()).only("pk").first()):
            return queryset.filter(plan=plan), False
        return super().get_search_results(request, queryset, term)
