from django.db import models
from django.utils import timezone

from tidepool.protocol.hidden import visible
from workplans.models.accounts import Project
from workplans.models.plans import Plan


class Destination(models.Model):
    """Where a project's alerts go."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="destinations")
    # Any part of it may be a secret, the host included, so no part is ever shown.
    url = models.TextField(editable=False)
    service = models.CharField(max_length=100, editable=False)
    label = models.CharField(max_length=100, blank=True, help_text="What to call it, since its URL is never shown.")
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    last_attempt = models.CharField(
        max_length=200, default="none yet", editable=False, help_text="How the last alert or test went."
    )

    class Meta:
        verbose_name = "alert destination"

    def __str__(self) -> str:
        return f"{visible(self.label) or self.service} ({self.pk})"


class Alert(models.Model):
    """The outbox: one message for one destination."""

    class Kind(models.TextChoices):
        PLAN_WAITS = "plan.submitted", "A plan waits for approval"
        MODIFICATION_WAITS = "modification.requested", "A change to a step waits for approval"
        QUESTION_WAITS = "question.asked", "A question waits for an answer"
        STALLED = "plan.stalled", "A plan has stalled"
        EXPIRED = "plan.expired", "An idle plan was paused, and waits to be resumed"
        COMPLETED = "plan.completed", "A plan was completed"
        REJECTED = "plan.rejected", "A plan was rejected"
        CANCELLED = "plan.cancelled", "A plan was cancelled"

    class Status(models.TextChoices):
        QUEUED = "queued"
        RETRYING = "retrying"
        SENT = "sent"
        FAILED = "failed"

    destination = models.ForeignKey(Destination, models.CASCADE, related_name="alerts")
    plan = models.ForeignKey(Plan, models.PROTECT, null=True, blank=True, related_name="alerts")
    kind = models.CharField(max_length=30, choices=Kind)
    title = models.TextField()
    body = models.TextField()
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED, db_index=True)
    attempts = models.IntegerField(default=0)
    error = models.CharField(max_length=200, blank=True, help_text="Why the last attempt failed.")
    created_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField("next attempt", null=True, blank=True, default=timezone.now)
    sent_at = models.DateTimeField(null=True, blank=True)
    quiet_since = models.DateTimeField(null=True, blank=True, help_text="For a stall, the plan's last sign of life.")

    class Meta:
        indexes = [models.Index(fields=["due_at"], condition=models.Q(due_at__isnull=False), name="alerts_due")]

    def __str__(self) -> str:
        return self.title
