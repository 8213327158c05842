"""Accounts, and a history whose first hundred plans are made by the real rules."""

import random
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.test import Client

from benchmarks import inputs
from benchmarks.site import copies
from workplans.accounts import agents, people
from workplans.api import tools
from workplans.events.actors import AgentActor, PersonActor, SystemActor
from workplans.events.log import record
from workplans.models import Agent, Event, Plan
from workplans.plans import decisions
from workplans.plans.arguments import DecisionArguments
from workplans.storage import migrating

_SYSTEM = SystemActor("cli")
_ORIGINALS = 100
_OPEN = 10
_STEPS = 5


def seed(agent_count: int, plan_count: int) -> dict[str, Any]:
    migrating.bring_up_to_date()
    reviewer = people.add_person(_SYSTEM, "reviewer", None)
    admin = people.add_person(_SYSTEM, "admin", None, admin=True)
    added = [agents.add_agent(_SYSTEM, f"agent-{number}") for number in range(agent_count)]
    if plan_count:
        authors = [agents.add_agent(_SYSTEM, f"author-{number}") for number in range(_OPEN)]
        _history([agent for agent, _ in authors], PersonActor(reviewer, "web"), plan_count)
        added += authors
    return {
        "agents": [token for _, token in added],
        "token": people.create_token(_SYSTEM, reviewer, "benchmark"),
        "cookies": {user.username: _cookie(user) for user in (reviewer, admin)},
        "plans": Plan.objects.count(),
        "events": Event.objects.count(),
    }


def grow_record(events: int) -> None:
    """To that many events in all, with todo writes that continue each agent's chain, and that leave no todo."""
    actors = [AgentActor(agent, "mcp") for agent in Agent.objects.all()]
    todos = inputs.todos(100)
    with transaction.atomic():
        for number in range(events - Event.objects.count() - len(actors)):
            _record_todos(actors[number % len(actors)], [todos[number % 100]], [])
        for actor in actors:
            _record_todos(actor, [], [todo["id"] for todo in todos])


def _record_todos(actor: AgentActor, changed: list[Any], removed: list[str]) -> None:
    positions = {todo["id"]: 1 for todo in changed}
    part = {"writer": ["grown", ""], "changed": len(changed), "positions": positions, "removed": removed}
    record(actor, "todos.written", actor.agent, total=100, changed=changed, removed_open=[], lists=[part])


def _history(authors: list[Agent], reviewer: PersonActor, plan_count: int) -> None:
    """Ended plans, then an open one for each author: half of those wait, and half are being carried out."""
    ended = _ORIGINALS - _OPEN
    for number in range(ended):
        _make_plan(authors[number % _OPEN], reviewer, number, "rejected" if number % 9 == 4 else "completed")
    copies.multiply(plan_count - _ORIGINALS)
    for place, author in enumerate(authors):
        _make_plan(author, reviewer, ended + place, "awaiting_approval" if place % 2 else "executing")
        _call(author, "todo_write", todos=inputs.todos(10))
    copies.settle()


def _make_plan(agent: Agent, reviewer: PersonActor, number: int, status: str) -> None:
    _call(agent, "plan_enter", goal=f"{inputs.sentence(random.Random(number))} (ticket{number:03})")
    key = _call(agent, "plan_exit", plan=inputs.plan(_STEPS, number))["plan"]["id"]
    if status != "awaiting_approval":
        decision = {"decision": "reject" if status == "rejected" else "approve", "revision": 1, "note": "Noted."}
        decisions.decide(reviewer, key, DecisionArguments.read(decision))
        _call(agent, "plan_status")
    if status == "completed":
        for step in range(1, _STEPS + 1 - (number % 5 == 0)):
            _call(agent, "plan_step_complete", step_id=step, verification_result="3 passed")
        _call(agent, "plan_complete", summary="Done as planned.", deviations=["Renamed a helper."] * (number % 3 == 0))
    if status in ("completed", "rejected"):
        # Todo writes are the commonest event. These bring the history to ten events a plan.
        for state in ("in_progress", "completed")[: 1 + (status == "rejected" or number % 5 == 0)]:
            _call(agent, "todo_write", todos=[{"id": "1", "content": f"Ticket {number}", "status": state}])


def _call(agent: Agent, tool: str, **arguments: Any) -> Any:
    return tools.call(AgentActor(Agent.objects.get(pk=agent.pk), "api"), tool, arguments)


def _cookie(user: User) -> tuple[str, str]:
    browser = Client()
    browser.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return settings.SESSION_COOKIE_NAME, browser.cookies[settings.SESSION_COOKIE_NAME].value
