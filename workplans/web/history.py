"""All plans, searched and filtered."""

from django import forms
from django.http import HttpResponse

from workplans.accounts import access
from workplans.events.actors import PersonActor
from workplans.models.plans import STATUS_CHOICES
from workplans.plans import search
from workplans.web.pages import HtmxRequest, for_people, show

_PAGE = 50
_MOST_CHARACTERS = 500


class Filters(forms.Form):
    q = forms.CharField(label="Search", required=False, max_length=_MOST_CHARACTERS)
    file = forms.CharField(required=False, max_length=_MOST_CHARACTERS)
    agent = forms.CharField(required=False, max_length=_MOST_CHARACTERS)
    person = forms.CharField(required=False, max_length=_MOST_CHARACTERS)
    status = forms.ChoiceField(required=False, choices=[("", "Any"), *STATUS_CHOICES])
    since = forms.DateField(label="From", required=False, widget=forms.DateInput({"type": "date"}))
    until = forms.DateField(label="To", required=False, widget=forms.DateInput({"type": "date"}))
    before = forms.IntegerField(label="Page", required=False, min_value=0, max_value=2**63 - 1)


@for_people("GET", may_write=True)
def history(request: HtmxRequest, actor: PersonActor) -> HttpResponse:
    filters = Filters(request.GET)
    found = []
    if filters.is_valid():
        wanted = dict(filters.cleaned_data)
        plans = access.plans_for(actor).select_related("agent", "decision").prefetch_related("project")
        found = list(search.find(plans, text=wanted.pop("q"), **wanted)[: _PAGE + 1])
    return show(
        request,
        actor,
        "history_results.html" if request.htmx else "history.html",
        400 if filters.errors else 200,
        filters=filters,
        plans=found[:_PAGE],
        last=found[_PAGE - 1] if len(found) > _PAGE else None,
    )
