from functools import cached_property
from typing import Any

import orjson
from django.db import models

from workplans.models.accounts import Agent, InProjects, Project
from workplans.models.plans import Plan

COMMONEST_ACTION = "todos.written"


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

    objects = InProjects.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "sequence"], name="one_event_per_link")]
        indexes = [
            # Partial, so that the commonest event, a todo write, doesn't pay for them.
            models.Index(fields=["plan", "id"], condition=models.Q(plan__isnull=False), name="events_of_plan"),
            models.Index(
                fields=["action", "id"], condition=~models.Q(action=COMMONEST_ACTION), name="events_by_action"
            ),
            models.Index(fields=["actor", "id"], condition=models.Q(actor_kind="person"), name="events_by_person"),
        ]

    def __str__(self) -> str:
        return f"{self.action} by {self.actor}"

    @cached_property
    def data(self) -> dict[str, Any]:
        data: dict[str, Any] = orjson.loads(self.detail)
        return data
