from collections.abc import Collection
from datetime import datetime
from typing import Self

from django.conf import settings
from django.db import models
from django.utils import timezone

from workplans.models.accounts import Agent, InProjects, Project
from workplans.models.plans import Plan
from workplans.models.sessions import Session
from workplans.support.text import shortened


class QuestionQuerySet(InProjects["Question"]):
    def open(self) -> Self:
        return self.filter(closed_at=None)

    def open_or(self, ids: Collection[int]) -> Self:
        return self.filter(models.Q(closed_at=None) | models.Q(pk__in=ids))

    def with_place(self) -> Self:
        return self.select_related("agent", "project", "session", "plan")

    def in_terminals(self) -> Self:
        return self.exclude(kind=Question.Kind.ASKED)


class Question(models.Model):
    """Something that an agent asks a person, with or without a plan.

    It may also stand for a dialog in the client's terminal. Clients often say nothing when one is dismissed, so all
    that is known of an open one is that it was shown at `asked_at`, and that the session has not gone on since.
    """

    DISMISSED = "(Dismissed: no answer will come.)"  # the answer that the agent gets

    class Kind(models.TextChoices):
        ASKED = "asked", "Asked with plan_ask"
        QUESTION = "question", "Asked in its terminal"
        PERMISSION = "permission", "Asked for permission in its terminal"
        APPROVAL = "approval", "Asked in its terminal for the client's own approval of the plan"

    agent = models.ForeignKey(Agent, models.PROTECT, related_name="questions")
    project = models.ForeignKey(Project, models.PROTECT, related_name="questions", db_index=False)
    session = models.ForeignKey(Session, models.PROTECT, related_name="questions")
    plan = models.ForeignKey(Plan, models.PROTECT, null=True, blank=True, related_name="questions")
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.ASKED)
    dialog = models.CharField(max_length=64, blank=True, help_text="Shared by the questions of one terminal dialog.")
    answerable = models.BooleanField(default=True, help_text="An answer can be given here, not only in the terminal.")
    text = models.TextField()
    options = models.JSONField(default=list, blank=True)
    multiple = models.BooleanField(default=False, help_text="Several options may be chosen, one on each line.")
    asked_at = models.DateTimeField(default=timezone.now)
    closed_at = models.DateTimeField(
        null=True, blank=True, help_text="When it was answered, or no longer needed to be."
    )
    answer = models.TextField(blank=True)
    answered_by = models.CharField(max_length=150, blank=True)
    collected_at = models.DateTimeField(null=True, blank=True, help_text="When the agent was told.")

    objects = QuestionQuerySet.as_manager()

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["project"], condition=models.Q(closed_at=None), name="questions_open")]

    def __str__(self) -> str:
        return shortened(self.text, 60)

    def get_absolute_url(self) -> str:
        return f"{self.plan.get_absolute_url() if self.plan else '/'}#question-{self.pk}"

    @property
    def is_in_terminal(self) -> bool:
        return self.kind != self.Kind.ASKED

    @property
    def at(self) -> datetime:
        """The time by which it is sorted among the comments."""
        return self.closed_at or self.asked_at

    @property
    def was_dismissed(self) -> bool:
        return self.answer == self.DISMISSED

    @property
    def url(self) -> str:
        return f"{settings.TIDEPOOL_URL}{self.get_absolute_url()}"
