"""A plan's page, and what a reviewer does on it."""

from collections.abc import Callable
from functools import partial
from itertools import zip_longest

from django.http import HttpResponse
from django.shortcuts import redirect
from django_htmx.http import HttpResponseClientRedirect, trigger_client_event

from tidepool.protocol import statuses
from workplans.accounts import access
from workplans.delivery import report, report_markdown
from workplans.events.actors import PersonActor
from workplans.gate import allowing
from workplans.models import Plan
from workplans.plans import comments, decisions, joining, modifications, places
from workplans.plans.arguments import (
    CommentDraft,
    CommentText,
    DecisionArguments,
    HandOverArguments,
    ModificationDecisionArguments,
)
from workplans.support import database
from workplans.support.database import snapshot
from workplans.support.errors import Invalid, StaleRevision, WrongState
from workplans.web import queue
from workplans.web.changes import line_comments
from workplans.web.pages import HtmxRequest, for_people, number, questions_to_keep, show, typed, without_link
from workplans.web.plan import seen
from workplans.web.plan.page import PlanPage
from workplans.web.plan.reading import Reading

_DRAFT_FIELDS = ("text", "step_id", "quote", "occurrence", "revision", "within")


@for_people("GET", may_write=True)
def plan(request: HtmxRequest, actor: PersonActor, key: str) -> HttpResponse:
    return _page(request, actor, key)


@for_people("POST")
def see(request: HtmxRequest, actor: PersonActor, key: str) -> HttpResponse:
    """The person asks to see a revision that is newer than the one that they saw last."""
    found = access.get_plan(actor, key)
    seen.mark(actor, found, number(request.POST.get("see")) or 0)
    changes = f"{found.get_absolute_url()}?since={seen.of(actor, found).before}"
    if request.htmx:
        return HttpResponseClientRedirect(changes)
    kept = _typed_text(request)
    return _page(request, actor, key, 200, **kept) if any(kept.values()) else redirect(changes)


@for_people("POST")
def decide(request: HtmxRequest, actor: PersonActor, key: str) -> HttpResponse:
    """The button gives a plan's decision as `approve`, and a modification's as `approve:7`."""
    decision, _, modification = request.POST.get("decision", "").partition(":")

    def act(found: Plan) -> None:
        drafts = _drafts(request, found)
        said = {"decision": decision, "note": typed(request.POST.get("note", "")), "comments": drafts}
        if not modification:
            read = {name: request.POST[name] for name in ("revision", "digest") if name in request.POST}
            arguments = DecisionArguments.read(
                {**said, **read, "comments": [*drafts, *line_comments.drafts(request, found)]}
            )
            _require_care(actor, found, arguments)
            decisions.decide(actor, key, arguments)
        elif deviation_id := number(modification):
            modifications.decide(actor, deviation_id, ModificationDecisionArguments.read(said))
        else:
            raise Invalid.at({"decision": "Names no modification."})

    return _act_and_respond(act, request, actor, key)


@for_people("POST")
def comment(request: HtmxRequest, actor: PersonActor, key: str) -> HttpResponse:
    def act(found: Plan) -> None:
        drafts = _drafts(request, found)
        if len(drafts) != 1:
            raise Invalid("Write a comment first.")
        comments.add(actor, key, CommentDraft.read({**drafts[0], "ask": "ask" in request.POST}))

    return _act_and_respond(act, request, actor, key, unsent_note=typed(request.POST.get("note", "")))


@for_people("POST")
def amend_comment(request: HtmxRequest, actor: PersonActor, key: str, comment_id: str) -> HttpResponse:
    """From the plan's page or that of its changes, which then fetches itself anew."""
    found, action = access.get_plan(actor, key), request.POST.get("action")
    access.require_reviewer(actor, found.project_id)
    if action == "delete":
        comments.delete(actor, key, int(comment_id))
    elif text := _typed_text(request)["comment_text"].strip():
        change = comments.follow_up if action == "follow_up" else comments.edit
        change(actor, key, int(comment_id), CommentText.read({"text": text}))
    else:
        raise Invalid("A comment needs words. To take it back, delete it.")
    return trigger_client_event(HttpResponse(), "tidepool:outdated") if request.htmx else redirect(found)


@for_people("POST")
def hand_over(request: HtmxRequest, actor: PersonActor, key: str) -> HttpResponse:
    taker = {"agent": typed(request.POST.get("agent", ""))}
    return _act_and_respond(lambda _: joining.hand_over(actor, key, HandOverArguments.read(taker)), request, actor, key)


@for_people("POST")
def allow(request: HtmxRequest, actor: PersonActor, key: str) -> HttpResponse:
    pattern = request.POST.get("pattern", "")
    return _act_and_respond(lambda found: allowing.add(actor, found.project, pattern), request, actor, key)


@for_people("GET")
def download_report(request: HtmxRequest, actor: PersonActor, key: str) -> HttpResponse:
    found = access.get_plan(actor, key)
    download = {"Content-Disposition": f'attachment; filename="plan-{found.key}.md"'}
    return HttpResponse(report_markdown.write(report.of(found)), "text/markdown; charset=utf-8", headers=download)


def _require_care(actor: PersonActor, found: Plan, arguments: DecisionArguments) -> None:
    """What a page asks of a decision, and the API doesn't."""
    if found.status != statuses.AWAITING_APPROVAL:
        return
    if arguments.decision == "approve":
        seen.require(actor, found, arguments.revision)
    elif arguments.decision == "request_changes" and not (arguments.note.strip() or arguments.comments):
        saved = found.comments.filter(at__gt=found.decision.at) if found.decision else found.comments
        if not saved.exists():
            raise Invalid("Say what the agent should change, in the note or in a comment.")


def _act_and_respond(
    act: Callable[[Plan], object], request: HtmxRequest, actor: PersonActor, key: str, unsent_note: str = ""
) -> HttpResponse:
    """Run a reviewer's action. If it is refused, a browser without JavaScript gets its typed text back in the page."""
    found = access.get_plan(actor, key)
    access.require_reviewer(actor, found.project_id)
    try:
        act(found)
    except (Invalid, StaleRevision, WrongState) as refusal:
        refusal.message = without_link(refusal.message, found.url)
        if request.htmx:
            raise
        return _page(request, actor, key, refusal.status, refusal=refusal, **_typed_text(request))
    if request.htmx or unsent_note:
        return _page(request, actor, key, note=unsent_note)
    return redirect(found)


def _page(request: HtmxRequest, actor: PersonActor, key: str, status: int = 200, **context: object) -> HttpResponse:
    with snapshot():
        found = access.get_plan(actor, key)
        reading = Reading.of(found, request.GET, is_update=bool(request.htmx))
        page = PlanPage(actor, found, reading, questions_to_keep(request))
        if not request.htmx:
            context["waiting_count"] = len(page.waiting) + queue.questions_for(actor).count()
        response = show(request, actor, "plan/page.html", status, plan=found, page=page, **context)
        is_newly_seen = page.seen.last < page.reading.revision and not page.is_unseen
    if is_newly_seen:
        database.note(found.agent_id, partial(seen.mark, actor, found, page.reading.revision))
    return response


def _typed_text(request: HtmxRequest) -> dict[str, str]:
    return {name: typed(request.POST.get(name, "")) for name in ("note", "comment_text")}


def _drafts(request: HtmxRequest, found: Plan) -> list[dict[str, object]]:
    """Each comment box on the page sends the same fields."""
    boxes = zip_longest(*(request.POST.getlist(f"comment_{name}") for name in _DRAFT_FIELDS), fillvalue="")
    return [_draft(dict(zip(_DRAFT_FIELDS, map(typed, box), strict=True)), found) for box in boxes if box[0].strip()]


def _draft(box: dict[str, str], found: Plan) -> dict[str, object]:
    """A quote from the changes between two revisions was counted only `within` its own line or part."""
    within = box.pop("within")
    draft: dict[str, object] = {name: value or None for name, value in box.items()}
    if within and (read := places.of(found, number(box["revision"]) or 0)):
        draft["occurrence"] = read.occurrences_before(box["quote"], within) + (number(box["occurrence"]) or 0)
    return draft
