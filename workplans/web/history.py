"""All plans, searched and filtered."""

from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, Q
from django.http import HttpResponse

from workplans.accounts import access
from workplans.audit import files
from workplans.events.actors import PersonActor
from workplans.models import Agent, Event, Membership
from workplans.models.accounts import project_ids
from workplans.models.plans import STATUS_CHOICES
from workplans.plans import search
from workplans.plans.search.words import folded
from workplans.web.pages import HtmxRequest, for_people, show

_PAGE = 25
_FILES_OF_A_PLAN = 2
_CHANGES_IN_NO_PLAN = 10
_MOST_CHARACTERS = 500
_NOT_SHOWN = (
    *("prompt", "outcome", "scope", "checks", "struck_files", "open_calls"),
    *("decision__note", "decision__at", "decision__collected_at"),
)


class StatusField(forms.ChoiceField):
    def to_python(self, value: Any) -> str:
        return str(value or "").strip().lower().replace(" ", "_")


class Filters(forms.Form):
    q = forms.CharField(label="Search", required=False, max_length=_MOST_CHARACTERS)
    file = forms.CharField(required=False, max_length=_MOST_CHARACTERS)
    agent = forms.CharField(required=False, max_length=_MOST_CHARACTERS)
    person = forms.CharField(required=False, max_length=_MOST_CHARACTERS)
    status = StatusField(required=False, choices=STATUS_CHOICES)
    since = forms.DateField(label="From", required=False, widget=forms.DateInput({"type": "date"}))
    until = forms.DateField(label="To", required=False, widget=forms.DateInput({"type": "date"}))
    before = forms.IntegerField(label="Page", required=False, min_value=0, max_value=2**63 - 1)


@for_people("GET", may_write=True)
def history(request: HtmxRequest, actor: PersonActor) -> HttpResponse:
    filters = Filters(request.GET)
    found, planless = [], None
    if filters.is_valid():
        wanted = dict(filters.cleaned_data)
        plans = access.plans_for(actor).select_related("decision").prefetch_related("agent", "project")
        found = list(search.find(plans.defer(*_NOT_SHOWN), text=wanted.pop("q"), **wanted)[: _PAGE + 1])
        planless = _in_no_plan(actor.user, filters.cleaned_data)
    typed = filters.cleaned_data.get("file")
    return show(
        request,
        actor,
        "history_results.html" if request.htmx else "history.html",
        400 if filters.errors else 200,
        filters=filters,
        lists=[] if request.htmx else _lists(actor.user, filters),
        plans=found[:_PAGE],
        planless=planless,
        files={each.plan.pk: each for each in files.matching(found[:_PAGE], typed, _FILES_OF_A_PLAN)} if typed else {},
        last=found[_PAGE - 1] if len(found) > _PAGE else None,
    )


def _in_no_plan(reader: User, wanted: dict[str, Any]) -> files.Planless | None:
    """On the first page, unless a filter asks for what only a plan has."""
    if not wanted["file"] or any(wanted[name] for name in ("q", "person", "status", "before")):
        return None
    given = {"agent__name__iexact": wanted["agent"], "at__date__gte": wanted["since"], "at__date__lte": wanted["until"]}
    events = Event.objects.visible_to(reader).filter(**{name: value for name, value in given.items() if value})
    return files.newest_in_no_plan(events, wanted["file"], _CHANGES_IN_NO_PLAN)


def _lists(reader: User, filters: Filters) -> list[tuple[forms.BoundField, list[tuple[str, str]], str]]:
    """Each field that offers a list, with its choices and the one that is chosen."""
    agents = list(Agent.objects.visible_to(reader).values_list("name", flat=True))
    return [
        (filters["agent"], *_choices(agents, filters.cleaned_data.get("agent", ""))),
        (filters["person"], *_choices(_people_known_to(reader), filters.cleaned_data.get("person", ""))),
        (filters["status"], STATUS_CHOICES, filters.cleaned_data.get("status", "")),
    ]


def _people_known_to(reader: User) -> list[str]:
    """The members of the reader's projects, and whoever else has acted in one."""
    people = User.objects.all()
    if (projects := project_ids(reader)) is not None:
        acted = Event.objects.filter(
            actor_kind=Event.ActorKind.PERSON, actor=OuterRef("username"), project__in=projects
        )
        people = people.filter(Q(pk__in=Membership.objects.filter(project__in=projects).values("user")) | Exists(acted))
    return list(people.values_list("username", flat=True))


def _choices(names: list[str], given: str) -> tuple[list[tuple[str, str]], str]:
    """A name from the address that is not in the list joins it, so that the form shows what was searched for."""
    if given and given not in names:
        alike = [name for name in names if folded(name) == folded(given)]
        given, names = (alike[0], names) if len(alike) == 1 else (given, [*names, given])
    return [(name, name) for name in sorted(names, key=folded)], given
