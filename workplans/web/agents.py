"""The agents, and their todos."""

import shlex
from collections import defaultdict
from typing import Any

from django.conf import settings
from django.forms import modelform_factory
from django.http import HttpResponse
from django.shortcuts import redirect, render

from tidepool.protocol import clients, limits, policies
from workplans.accounts import access, tickets
from workplans.accounts.agents import add_agent
from workplans.events.actors import PersonActor
from workplans.gate import allowing
from workplans.models import Agent, Project
from workplans.support.errors import Invalid, WrongState
from workplans.todos import lists
from workplans.web import queue, refused_calls, sessions, todo_lists
from workplans.web.pages import HtmxRequest, for_people, show, typed

_PAGE = 50
_MOST_PLANS = 10
_MOST_LISTS = 4

PolicyForm = modelform_factory(Agent, fields=list(policies.HELP))


@for_people("GET")
def index(request: HtmxRequest, actor: PersonActor) -> HttpResponse:
    after = typed(request.GET.get("after", ""))
    found = list(
        Agent.objects.visible_to(actor.user)
        .select_related("project")
        .filter(name__gt=after)
        .order_by("name")[: _PAGE + 1]
    )
    agents = found[:_PAGE]
    plans = defaultdict(list)
    for plan in queue.open_plans(actor).filter(agent__in=agents).order_by("pk"):
        plans[plan.agent_id].append(plan)
    todos = defaultdict(list)
    for each in todo_lists.of(agents):
        todos[each.agent.pk].append(each)
    rows = [(agent, todo_lists.at_a_glance(todos[agent.pk], _MOST_LISTS), plans[agent.pk]) for agent in agents]
    return show(request, actor, "agents/index.html", rows=rows, last=agents[-1] if len(found) > _PAGE else None)


@for_people("GET", "POST")
def add(request: HtmxRequest, actor: PersonActor) -> HttpResponse:
    access.require_admin(actor)
    form = request.POST
    chosen = PolicyForm(form if request.method == "POST" else None, auto_id=True, label_suffix="")
    context: dict[str, Any] = {"projects": Project.objects.order_by("name"), "policies": chosen, "form": form}
    if request.method != "POST":
        return show(request, actor, "agents/add.html", **context)
    try:
        if not chosen.is_valid():
            raise Invalid.at({name: str(problems[0]) for name, problems in chosen.errors.items()})
        agent, token = add_agent(
            actor,
            typed(form.get("name", "")).strip(),
            project=typed(form.get("project", "")).strip() or "default",
            ticket=tickets.of(request),
            **chosen.cleaned_data,
        )
    except (Invalid, WrongState) as refusal:
        return show(request, actor, "agents/add.html", refusal.status, refusal=refusal, **context)
    connect = f"TIDEPOOL_URL={shlex.quote(settings.TIDEPOOL_URL)} TIDEPOOL_TOKEN={token} tidepool connect"
    commands = {clients.describe(name).title: f"{connect} {name}" for name in clients.NAMES}
    return show(request, actor, "agents/added.html", agent=agent, commands=commands)


@for_people("GET")
def detail(request: HtmxRequest, actor: PersonActor, name: str) -> HttpResponse:
    return _page(request, actor, name)


@for_people("GET")
def todos_of_plan(request: HtmxRequest, actor: PersonActor, key: str) -> HttpResponse:
    plan = access.get_plan(actor, key)
    return render(request, "plan/todos.html", {"plan": plan, "lists": todo_lists.of_plan(plan, plan.sessions.all())})


@for_people("POST")
def add_todo(request: HtmxRequest, actor: PersonActor, name: str) -> HttpResponse:
    agent = access.get_agent(actor, name)
    access.require_reviewer(actor, agent.project_id)
    content = typed(request.POST.get("content", "")).strip()
    if not content:
        raise Invalid("Say what the agent should do, then add it.")
    lists.add(actor, name, content, request.POST.get("priority", "medium"))
    return _page(request, actor, name) if request.htmx else redirect(agent)


@for_people("POST")
def allow(request: HtmxRequest, actor: PersonActor, name: str) -> HttpResponse:
    agent = access.get_agent(actor, name)
    allowing.add(actor, agent.project, request.POST.get("pattern", ""))
    return _page(request, actor, name) if request.htmx else redirect(agent)


def _page(request: HtmxRequest, actor: PersonActor, name: str) -> HttpResponse:
    agent = access.get_agent(actor, name)
    return show(
        request,
        actor,
        "agents/detail.html",
        agent=agent,
        lists=todo_lists.of([agent], limits.TODOS),
        plans=agent.plans.select_related("decision").prefetch_related("project").order_by("-pk")[:_MOST_PLANS],
        sessions=sessions.of_agent(agent),
        refused_calls=refused_calls.of(agent),
        protected_changes=refused_calls.protected_changes_of(agent),
        can_review=access.can_review(actor.user, agent.project_id),
    )
