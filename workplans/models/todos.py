from django.db import models

from tidepool.protocol import limits
from workplans.models.accounts import Agent
from workplans.support.text import shortened


class TodoItem(models.Model):
    class Status(models.TextChoices):
        PENDING = "pending"
        IN_PROGRESS = "in_progress", "In progress"
        COMPLETED = "completed"

    class Priority(models.TextChoices):
        HIGH = "high"
        MEDIUM = "medium"
        LOW = "low"

    agent = models.ForeignKey(Agent, models.PROTECT, related_name="todos", db_index=False)
    key = models.CharField("ID", max_length=limits.ID_CHARACTERS)
    position = models.BigIntegerField()
    content = models.TextField()
    status = models.CharField(max_length=12, choices=Status)
    priority = models.CharField(max_length=6, choices=Priority)
    dropped = models.BooleanField(default=False, help_text="Left out of a write while it was still open.")
    # Text, because a timestamp that the agent gave comes back as it was given.
    created_at = models.TextField()
    updated_at = models.TextField()
    session = models.TextField(null=True, help_text="The session that has it; none for a person.")  # noqa: DJ001
    subagent = models.TextField(blank=True, default="", help_text="Whose list it is on, if not the session's own.")
    written_at = models.FloatField(default=0, help_text="When its writer last changed it, as Unix time.")

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["agent", "session", "subagent", "key"], name="one_todo_per_id")]

    def __str__(self) -> str:
        return shortened(self.content, 60)
