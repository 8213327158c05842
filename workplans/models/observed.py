from django.db import models
from django.utils import timezone

from workplans.models.plans import Plan


class CommandRun(models.Model):
    """A verification command that the hook saw run."""

    plan = models.ForeignKey(Plan, models.PROTECT, related_name="command_runs")
    command = models.TextField()
    succeeded = models.BooleanField(null=True, help_text="Unknown for a command left in the background.")
    outdated = models.BooleanField(default=False, help_text="A file was written after it ran.")
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.command


class FileChange(models.Model):
    """A file that the hook saw change since the plan was approved. Only git gives line counts."""

    plan = models.ForeignKey(Plan, models.PROTECT, related_name="file_changes")
    path = models.TextField()
    lines_added = models.IntegerField(null=True, blank=True)
    lines_removed = models.IntegerField(null=True, blank=True)

    def __str__(self) -> str:
        return self.path
