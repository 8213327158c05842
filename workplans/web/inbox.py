"""The inbox, and the waiting count and notifications that every page uses."""

from typing import Any

from django.db.models import Exists, F, OuterRef
from django.http import HttpResponse, JsonResponse
from django.shortcuts import render

from tidepool.protocol import statuses
from workplans.events.actors import PersonActor
from workplans.models import Agent, TodoItem
from workplans.web import queue, todo_lists
from workplans.web.filters import plain
from workplans.web.pages import HtmxRequest, for_people, show

_MOST_LISTS = 30


@for_people("GET")
def inbox(request: HtmxRequest, actor: PersonActor) -> HttpResponse:
    return show(request, actor, "inbox/page.html", **_queue(actor), **_todo_lists(actor))


@for_people("GET")
def plans(request: HtmxRequest, actor: PersonActor) -> HttpResponse:
    return render(request, "inbox/plans_update.html", _queue(actor))


@for_people("GET")
def todos(request: HtmxRequest, actor: PersonActor) -> HttpResponse:
    return render(request, "inbox/todos.html", _todo_lists(actor))


@for_people("GET")
def count(request: HtmxRequest, actor: PersonActor) -> HttpResponse:
    return render(request, "parts/count.html", {"waiting_count": queue.waiting_for(actor).count(), "counts": True})


@for_people("GET")
def notification(request: HtmxRequest, actor: PersonActor, plan_id: str) -> HttpResponse:
    """The text of a browser notification about a waiting plan, or 204 if it no longer waits."""
    plan = queue.waiting_for(actor).select_related("agent").filter(pk=plan_id).first()
    if plan is None:
        return HttpResponse(status=204)
    asks = "has a plan for you" if plan.status == statuses.AWAITING_APPROVAL else "asks to change a step"
    return JsonResponse(
        {"title": f"{plan.agent.name} {asks}", "body": plain(plan.goal), "url": plan.get_absolute_url()}
    )


def _queue(actor: PersonActor) -> dict[str, Any]:
    found = queue.of(actor)
    return {"queue": found, "waiting_count": found.waiting_count}


def _todo_lists(actor: PersonActor) -> dict[str, Any]:
    with_todos = Agent.objects.visible_to(actor.user).filter(
        Exists(TodoItem.objects.filter(agent=OuterRef("pk"))), revoked_at=None
    )
    latest = list(with_todos.order_by(F("last_seen_at").desc(nulls_last=True))[: _MOST_LISTS + 1])
    by_name = sorted(latest[:_MOST_LISTS], key=lambda agent: agent.name)
    lists = [each for each in todo_lists.of(by_name) if not each.is_over]
    shown = todo_lists.at_a_glance(lists, _MOST_LISTS)
    return {"todo_lists": shown, "more_lists": len(latest) > _MOST_LISTS or len(lists) > len(shown)}
