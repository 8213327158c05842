"""The inbox, and the waiting count and notifications that every page uses."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import Exists, F, OuterRef
from django.http import HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils import timezone

from tidepool.protocol import statuses
from workplans.accounts import access
from workplans.events.actors import PersonActor
from workplans.models import Agent, Plan, Question, TodoItem
from workplans.web import queue, todo_lists
from workplans.web.filters import plain
from workplans.web.pages import HtmxRequest, for_people, questions_to_keep, show

_MOST_LISTS = 30
_MOST_NOTICES = 20
_NEW_FOR = timedelta(seconds=30)


@for_people("GET")
def inbox(request: HtmxRequest, actor: PersonActor) -> HttpResponse:
    if settings.TIDEPOOL_OIDC and not access.has_role(actor.user):
        return show(request, actor, "sso/no_role.html")
    return show(request, actor, "inbox/page.html", **_queue(request, actor), **_todo_lists(actor))


@for_people("GET")
def plans(request: HtmxRequest, actor: PersonActor) -> HttpResponse:
    return render(request, "inbox/plans_update.html", _queue(request, actor))


@for_people("GET")
def todos(request: HtmxRequest, actor: PersonActor) -> HttpResponse:
    return render(request, "inbox/todos.html", _todo_lists(actor))


@for_people("GET")
def count(request: HtmxRequest, actor: PersonActor) -> HttpResponse:
    return render(request, "parts/count.html", {"waiting_count": queue.count(actor), "counts": True})


@for_people("GET")
def notification(request: HtmxRequest, actor: PersonActor, plan_id: str) -> HttpResponse:
    """The text of a browser notification about a waiting plan, or 204 if it no longer waits."""
    plan = queue.waiting_for(actor).select_related("agent").filter(pk=plan_id).first()
    if plan is None:
        return HttpResponse(status=204)
    asks = "has a plan for you" if plan.status == statuses.AWAITING_APPROVAL else "asks to change a step"
    return JsonResponse(_notice(plan, plan.place, asks, plan.goal))


@for_people("GET")
def question_notifications(request: HtmxRequest, actor: PersonActor) -> HttpResponse:
    """The same for each question that has just been asked. A dialog with several gets one."""
    new = queue.questions_for(actor).filter(asked_at__gt=timezone.now() - _NEW_FOR).with_place()
    firsts = {(each.session_id, each.dialog or each.pk): each for each in new.order_by("-pk")[:_MOST_NOTICES]}
    notices = [{"id": each.pk, **_notice(each, each.session.place, _asks(each), each.text)} for each in firsts.values()]
    return JsonResponse({"questions": notices})


def _asks(question: Question) -> str:
    return "asks in its terminal" if question.is_in_terminal else "has a question"


def _notice(about: Plan | Question, place: list[str], asks: str, body: str) -> dict[str, str]:
    who = about.agent.name + (f" ({plain(', '.join(place), 80)})" if place else "")
    return {"title": f"{who} {asks}", "body": plain(body), "url": about.get_absolute_url()}


def _queue(request: HtmxRequest, actor: PersonActor) -> dict[str, Any]:
    found = queue.of(actor, questions_to_keep(request))
    has_history = access.plans_for(actor).exists  # the template calls it only if the inbox is empty
    return {"queue": found, "waiting_count": found.mine.count, "has_history": has_history}


def _todo_lists(actor: PersonActor) -> dict[str, Any]:
    with_todos = Agent.objects.visible_to(actor.user).filter(
        Exists(TodoItem.objects.filter(agent=OuterRef("pk"))), revoked_at=None
    )
    latest = list(with_todos.order_by(F("last_seen_at").desc(nulls_last=True))[: _MOST_LISTS + 1])
    by_name = sorted(latest[:_MOST_LISTS], key=lambda agent: agent.name)
    lists = [each for each in todo_lists.of(by_name) if not each.is_over]
    shown = todo_lists.at_a_glance(lists, _MOST_LISTS)
    return {"todo_lists": shown, "more_lists": len(latest) > _MOST_LISTS or len(lists) > len(shown)}
