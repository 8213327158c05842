"""The page of a plan's changes, the lines that it fetches, and what a reviewer does on it."""

import re

from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django_htmx.http import HttpResponseClientRedirect

from workplans.accounts import access
from workplans.delivery import diff
from workplans.events.actors import PersonActor
from workplans.plans import comments, decisions
from workplans.plans.arguments import CommentDraft, DecisionArguments
from workplans.support.database import snapshot
from workplans.support.errors import Invalid, StaleRevision, WrongState
from workplans.web.changes import line_comments
from workplans.web.changes.lines import Part, colour, file_id
from workplans.web.changes.page import ChangesPage, Scope
from workplans.web.pages import HtmxRequest, for_people, show, typed, without_link

_PART_NAME = re.compile(r"(file-[0-9a-f]+)\.([0-9]{1,6})")
_MOST_PARTS = 200


@for_people("GET")
def changes(request: HtmxRequest, actor: PersonActor, key: str) -> HttpResponse:
    return _page(request, actor, key)


@for_people("GET")
def lines(request: HtmxRequest, actor: PersonActor, key: str) -> HttpResponse:
    """The parts named as `part=FILE.NUMBER`, or as `whole=` for long lines uncut. One that is gone is left out."""
    plan = access.get_plan(actor, key)
    scope = Scope.of(plan, request.GET)
    files = {file_id(file.path): file for file in scope.diff(plan).files}
    whole = request.GET.getlist("whole")
    names = map(_PART_NAME.fullmatch, [*request.GET.getlist("part"), *whole][:_MOST_PARTS])
    asked = {name[0]: (files[name[1]], int(name[2])) for name in names if name and name[1] in files}
    diff.load(file for file, _ in asked.values())
    parts = {
        name: Part.of(file.path, file.patch or "", number, name in whole) for name, (file, number) in asked.items()
    }
    colour(list(parts.values()))
    return show(request, actor, "changes/lines.html", plan=plan, parts=parts, scope=scope)


@for_people("POST")
def comment(request: HtmxRequest, actor: PersonActor, key: str) -> HttpResponse:
    plan = access.get_plan(actor, key)
    access.require_reviewer(actor, plan.project_id)
    drafts = line_comments.drafts(request, plan)
    if len(drafts) != 1:
        raise Invalid("Write a comment first.")
    comments.add(actor, key, CommentDraft.read(drafts[0]))
    if not request.htmx:
        return redirect("plan-changes", key)
    with snapshot():
        return _page(request, actor, key)


@for_people("POST")
def decide(request: HtmxRequest, actor: PersonActor, key: str) -> HttpResponse:
    plan = access.get_plan(actor, key)
    access.require_reviewer(actor, plan.project_id)
    said = {name: typed(request.POST.get(name, "")) for name in ("decision", "digest", "note")}
    try:
        decisions.decide(actor, key, DecisionArguments.read({**said, "comments": line_comments.drafts(request, plan)}))
    except (StaleRevision, WrongState) as refusal:
        refusal.message = without_link(refusal.message, plan.url)
        raise
    # Opened anew, so that after Send back it shows what changes from now on.
    anew = f"{reverse('plan-changes', args=[key])}?decided={access.get_plan(actor, key).decision_id}"
    return HttpResponseClientRedirect(anew) if request.htmx else redirect(anew)


def _page(request: HtmxRequest, actor: PersonActor, key: str) -> HttpResponse:
    plan = access.get_plan(actor, key)
    page = ChangesPage(actor, plan, request.GET, is_update=bool(request.htmx))
    return show(request, actor, "changes/page.html", plan=plan, page=page, scope=page.scope)
