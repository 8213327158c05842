"""Bringing a plan to each status, and seeing whether anything was stored."""

from django.apps import apps
from django.db import connection

STATUSES = ("planning", "awaiting_approval", "executing", "paused", "completed", "rejected", "cancelled")


def plan_in(status, agent, reviewer, **common):
    if status == "planning":
        return agent.call("plan_enter", goal="Add rate limiting", **common).ok()["plan"]["id"]
    plan_id = agent.submit(**common)
    decisions = {
        "executing": ["approve"],
        "completed": ["approve"],
        "paused": ["approve", "pause"],
        "rejected": ["reject"],
        "cancelled": ["cancel"],
    }
    for decision in decisions.get(status, []):
        reviewer.decide(plan_id, decision, note=f"Note on {decision}.").ok()
    if status == "completed":
        agent.call("plan_complete", summary="Done.", **common).ok()
    return plan_id


def everything_stored():
    """Every row of every table. Plain SQL, since building the QuerySets took most of the time of some tests."""
    stored = {}
    with connection.cursor() as cursor:
        for model in apps.get_app_config("workplans").get_models():
            cursor.execute(f'SELECT * FROM "{model._meta.db_table}" ORDER BY "{model._meta.pk.column}"')
            stored[model.__name__] = cursor.fetchall()
    return stored
