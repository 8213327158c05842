"""A plan's page, and what a reviewer does on it."""

from collections.abc import Callable

from django.http import HttpResponse
from django.shortcuts import redirect

from workplans.accounts import access
from workplans.delivery import report, report_markdown
from workplans.events.actors import PersonActor
from workplans.gate import marks
from workplans.plans import comments, decisions, joining, modifications
from workplans.plans.arguments import CommentDraft, DecisionArguments, HandOverArguments, ModificationDecisionArguments
from workplans.support.database import snapshot
from workplans.support.errors import Invalid, StaleRevision, WrongState
from workplans.web.changes import line_comments
from workplans.web.pages import HtmxRequest, for_people, show, typed, without_link
from workplans.web.plan.page import PlanPage
from workplans.web.plan.reading import Reading

_DRAFT_FIELDS = ("text", "step_id", "quote", "occurrence", "revision")


@for_people("GET")
def plan(request: HtmxRequest, actor: PersonActor, key: str) -> HttpResponse:
    return _page(request, actor, key)


@for_people("POST")
def decide(request: HtmxRequest, actor: PersonActor, key: str) -> HttpResponse:
    """The button gives a plan's decision as `approve`, and a modification's as `approve:7`."""
    decision, _, modification = request.POST.get("decision", "").partition(":")
    said = {"decision": decision, "note": typed(request.POST.get("note", "")), "comments": _drafts(request)}

    def act() -> None:
        if not modification:
            read = {name: request.POST[name] for name in ("revision", "digest") if name in request.POST}
            comments = [*_drafts(request), *line_comments.drafts(request, access.get_plan(actor, key))]
            decisions.decide(actor, key, DecisionArguments.read({**said, **read, "comments": comments}))
        elif modification.isdecimal() and len(modification) < 19:
            modifications.decide(actor, int(modification), ModificationDecisionArguments.read(said))
        else:
            raise Invalid.at({"decision": "Names no modification."})

    return _act_and_respond(act, request, actor, key)


@for_people("POST")
def comment(request: HtmxRequest, actor: PersonActor, key: str) -> HttpResponse:
    def act() -> None:
        drafts = _drafts(request)
        if len(drafts) != 1:
            raise Invalid("Write a comment first.")
        comments.add(actor, key, CommentDraft.read(drafts[0]))

    return _act_and_respond(act, request, actor, key, unsent_note=typed(request.POST.get("note", "")))


@for_people("POST")
def hand_over(request: HtmxRequest, actor: PersonActor, key: str) -> HttpResponse:
    taker = {"agent": typed(request.POST.get("agent", ""))}
    return _act_and_respond(lambda: joining.hand_over(actor, key, HandOverArguments.read(taker)), request, actor, key)


@for_people("POST")
def mark_read_only(request: HtmxRequest, actor: PersonActor, key: str) -> HttpResponse:
    project = access.get_plan(actor, key).project
    return _act_and_respond(
        lambda: marks.mark_read_only(actor, project, request.POST.get("tool", "")), request, actor, key
    )


@for_people("GET")
def download_report(request: HtmxRequest, actor: PersonActor, key: str) -> HttpResponse:
    found = access.get_plan(actor, key)
    download = {"Content-Disposition": f'attachment; filename="plan-{found.key}.md"'}
    return HttpResponse(report_markdown.write(report.of(found)), "text/markdown; charset=utf-8", headers=download)


def _act_and_respond(
    act: Callable[[], object], request: HtmxRequest, actor: PersonActor, key: str, unsent_note: str = ""
) -> HttpResponse:
    """Run a reviewer's action. If it is refused, a browser without JavaScript gets its typed text back in the page."""
    found = access.get_plan(actor, key)
    access.require_reviewer(actor, found.project_id)
    try:
        act()
    except (Invalid, StaleRevision, WrongState) as refusal:
        refusal.message = without_link(refusal.message, found.url)
        if request.htmx:
            raise
        kept = {name: typed(request.POST.get(name, "")) for name in ("note", "comment_text")}
        with snapshot():
            return _page(request, actor, key, refusal.status, refusal=refusal, **kept)
    if request.htmx or unsent_note:
        with snapshot():
            return _page(request, actor, key, note=unsent_note)
    return redirect(found)


def _page(request: HtmxRequest, actor: PersonActor, key: str, status: int = 200, **context: object) -> HttpResponse:
    found = access.get_plan(actor, key)
    page = PlanPage(actor, found, Reading.of(found, request.GET, is_update=bool(request.htmx)))
    return show(request, actor, "plan/page.html", status, plan=found, page=page, **context)


def _drafts(request: HtmxRequest) -> list[dict[str, str | None]]:
    """Each comment box on the page sends the same five fields."""
    boxes = zip(*(request.POST.getlist(f"comment_{name}") for name in _DRAFT_FIELDS), strict=False)
    return [
        {name: typed(value) or None for name, value in zip(_DRAFT_FIELDS, box, strict=True)}
        for box in boxes
        if box[0].strip()
    ]
