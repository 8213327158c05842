from collections.abc import Iterable
from functools import cached_property
from typing import Any, Self

import orjson
from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from workplans.models.accounts import Agent, InProjects, Project
from workplans.models.plans import Plan

COMMONEST_ACTION = "todos.written"
_ROLE_CHANGED = "person.role_changed"
SALT = "salt"


class EventQuerySet(InProjects["Event"]):
    def visible_to(self, user: User) -> Self:
        """A project's people see its agents' events, and who was given a role in it. Its settings are for admins."""
        if user.is_superuser:
            return self
        theirs = self.of_projects(Project.objects.filter(memberships__user=user))
        return theirs.filter(models.Q(agent__isnull=False) | models.Q(action=_ROLE_CHANGED))

    def with_action(self, action: str) -> Self:
        """SQLite uses the partial index of actions only if the query repeats that index's condition."""
        found = self.filter(action=action)
        return found if action == COMMONEST_ACTION else found.exclude(action=COMMONEST_ACTION)

    def newest_id(self) -> int:
        return self.order_by("pk").values_list("pk", flat=True).last() or 0

    def of_projects(self, projects: Iterable[Project]) -> Self:
        """Version 0.1.0 named the project of a role or a setting only in the detail, and no event can be changed."""
        projects = list(projects)
        marks = [f'"project":"{project.name}"' for project in projects]
        unplaced = Event.objects.filter(agent=None, project=None, detail__contains='"project":')
        earlier = [pk for pk, detail in unplaced.values_list("pk", "detail") if any(mark in detail for mark in marks)]
        return self.filter(models.Q(project__in=projects) | models.Q(pk__in=earlier))


class Event(models.Model):
    """One entry in the record. Each agent has a hash chain; events with no agent form one more."""

    class ActorKind(models.TextChoices):
        PERSON = "person"
        AGENT = "agent"
        SYSTEM = "system"

    at = models.DateTimeField()
    action = models.CharField(max_length=40)
    actor = models.CharField(max_length=150)
    actor_kind = models.CharField(max_length=6, choices=ActorKind)
    via = models.CharField(max_length=10)
    project = models.ForeignKey(Project, models.PROTECT, null=True, blank=True, related_name="events")
    agent = models.ForeignKey(Agent, models.PROTECT, null=True, blank=True, related_name="events", db_index=False)
    plan = models.ForeignKey(Plan, models.PROTECT, null=True, blank=True, related_name="events", db_index=False)
    revision = models.IntegerField(null=True, blank=True)
    sequence = models.BigIntegerField(help_text="Its place in its chain, from 1.")
    previous_hash = models.CharField(max_length=64, blank=True)
    hash = models.CharField(max_length=64)
    detail = models.TextField(help_text="JSON, exactly as it is hashed.")

    objects = EventQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "sequence"], name="one_event_per_link")]
        indexes = [
            # Partial, so that the commonest event, a todo write, doesn't pay for them.
            models.Index(fields=["plan", "id"], condition=models.Q(plan__isnull=False), name="events_of_plan"),
            models.Index(
                fields=["action", "id"], condition=~models.Q(action=COMMONEST_ACTION), name="events_by_action"
            ),
            models.Index(fields=["actor", "id"], condition=models.Q(actor_kind="person"), name="events_by_person"),
            models.Index(
                fields=["actor", "project"], condition=models.Q(actor_kind="person"), name="people_in_projects"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.action} by {self.actor}"

    @cached_property
    def data(self) -> dict[str, Any]:
        data: dict[str, Any] = orjson.loads(self.detail)
        data.pop(SALT, None)
        return data


class CallText(models.Model):
    """A command as it was typed, masked. It is no part of the record, and is deleted after some days."""

    event = models.OneToOneField(Event, models.DO_NOTHING, related_name="+", db_constraint=False)
    command = models.TextField()
    reason = models.TextField(blank=True, help_text="Why it was refused, as the model was told.")
    pattern = models.TextField(blank=True, help_text="What an admin could allow, to let it through.")
    at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return f"The command of event {self.event_id}"
