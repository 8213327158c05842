"""Approvals that expire: a running plan that is idle for too long is paused until a person resumes it.

A timer does this, but nothing depends on the timer: whatever would reset a plan's idle time first checks it here.
"""

import re
from contextlib import AbstractContextManager
from datetime import datetime, timedelta

from django.utils import timezone

from tidepool.protocol import statuses
from workplans.accounts import access
from workplans.alerts import outbox
from workplans.events.actors import Actor, SystemActor
from workplans.events.log import record
from workplans.models import Agent, Alert, Decision, Plan, Project
from workplans.models.plans import PlanQuerySet
from workplans.plans import decisions
from workplans.support import database, timers
from workplans.support.errors import Invalid

NEVER = "never"
_UNITS = {"day": 24 * 60, "hour": 60, "minute": 1}
# A plan's last sign of life is known only to the minute.
_LEAST_MINUTES = 2
_MOST_MINUTES = 365 * _UNITS["day"]
_LOOK_SECONDS = 20
_EXPIRY = SystemActor(Decision.EXPIRY)


def read(text: str) -> int:
    """A time such as `8h` or `2 days`, in minutes. 0 stands for never."""
    text = text.strip().lower()
    if text in (NEVER, "off", "0"):
        return 0
    if found := re.fullmatch(r"([0-9]{1,9}) ?([a-z]+)", text):
        size = next((size for unit, size in _UNITS.items() if f"{unit}s".startswith(found[2])), 0)
        if _LEAST_MINUTES <= (minutes := int(found[1]) * size) <= _MOST_MINUTES:
            return minutes
    raise Invalid.at({"after": f"Give a time from {_LEAST_MINUTES}m to 365d, such as 90m, 8h or 2d, or `{NEVER}`."})


def in_words(minutes: int) -> str:
    unit, size = next(each for each in _UNITS.items() if minutes % each[1] == 0)
    return f"{minutes // size} {unit}{'s' * (minutes != size)}" if minutes else NEVER


def described(project: Project) -> str:
    if not project.approval_minutes:
        return f"In {project.name}, approvals never expire."
    return f"In {project.name}, a running plan is paused once it is idle for {in_words(project.approval_minutes)}."


def set_limit(actor: Actor, project: Project, minutes: int) -> None:
    access.require_admin(actor)
    project.approval_minutes = minutes
    with database.writing(None):
        if Project.objects.filter(pk=project.pk).exclude(approval_minutes=minutes).update(approval_minutes=minutes):
            record(actor, "project.expiry_set", None, project=project.name, minutes=minutes)


def running() -> AbstractContextManager[None]:
    return timers.repeating(pause_everywhere, first=1, every=_LOOK_SECONDS)


def pause_everywhere() -> None:
    for project_id, minutes in Project.objects.filter(approval_minutes__gt=0).values_list("pk", "approval_minutes"):
        _pause(Plan.objects.filter(project=project_id), minutes)


def pause_those_of(agent: Agent) -> None:
    """Call this before each of an agent's calls. It costs no query where approvals don't expire."""
    if agent.approval_minutes:
        _pause(Plan.objects.filter(agent=agent), agent.approval_minutes)


def pause_if_due(plan: Plan) -> None:
    """Call this before a person's action that would reset the plan's idle time."""
    if _is_due(plan, minutes := plan.project.approval_minutes):
        _pause(Plan.objects.filter(pk=plan.pk), minutes)
        plan.refresh_from_db()


def hold_if_due(agent: Agent, plans: list[Plan]) -> bool:
    """For the gate. False if the database can't be written just now: the plans are then paused only in memory."""
    if not (due := [plan for plan in plans if _is_due(plan, agent.approval_minutes)]):
        return True
    is_stored = database.note(agent.pk, lambda: pause_those_of(agent))
    for plan in due:
        if is_stored:
            plan.refresh_from_db()
        else:
            plan.status = statuses.PAUSED
            plan.decision = Decision(kind=Decision.Kind.PAUSE, via=Decision.EXPIRY, note=_why(agent.approval_minutes))
    return is_stored


def _is_due(plan: Plan, minutes: int) -> bool:
    return bool(minutes) and plan.status == statuses.EXECUTING and plan.active_at < _cutoff(minutes)


def _cutoff(minutes: int) -> datetime:
    return timezone.now() - timedelta(minutes=minutes)


def _pause(plans: PlanQuerySet, minutes: int) -> None:
    idle = plans.filter(in_force=True, status=statuses.EXECUTING, active_at__lt=_cutoff(minutes))
    for pk, agent_id in list(idle.values_list("pk", "agent")):
        with database.writing(agent_id):
            if plan := idle.filter(pk=pk, agent=agent_id).first():  # another worker may have been first
                decisions.apply(_EXPIRY, plan, Decision.Kind.PAUSE, None, note=_why(minutes))
                outbox.add(Alert.Kind.EXPIRED, plan)


def _why(minutes: int) -> str:
    return f"The approval expired, because the plan was idle for more than {in_words(minutes)}."
