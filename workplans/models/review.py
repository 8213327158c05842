from typing import Self

from django.conf import settings
from django.db import models
from django.utils import timezone

from workplans.models.plans import Plan
from workplans.support.text import listed


class Decision(models.Model):
    """What a person decided about a plan. The name is copied, so that it outlives the account."""

    EXPIRY = "expiry"  # the `via` of a pause that Tidepool made itself, because the plan was idle

    class Kind(models.TextChoices):
        APPROVE = "approve"
        REQUEST_CHANGES = "request_changes", "Request changes"
        REJECT = "reject"
        PAUSE = "pause"
        RESUME = "resume"
        CANCEL = "cancel"
        ACCEPT = "accept"
        SEND_BACK = "send_back", "Send back"

    plan = models.ForeignKey(Plan, models.PROTECT, related_name="decisions")
    kind = models.CharField(max_length=20, choices=Kind)
    revision = models.IntegerField()
    digest = models.CharField(max_length=64, blank=True, help_text="Of the changes that were accepted or sent back.")
    moment = models.IntegerField(null=True, blank=True, help_text="The plan's, in which they were reviewed.")
    by = models.CharField(max_length=150)
    approvers = models.JSONField(default=list, blank=True, help_text="All who said yes, if a protected path asked.")
    via = models.CharField(max_length=10)
    note = models.TextField(blank=True)
    user_said = models.TextField(blank=True, help_text="The person's words, when the agent relayed them.")
    at = models.DateTimeField(default=timezone.now)
    collected_at = models.DateTimeField(null=True, blank=True, help_text="When the agent was told.")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} by {self.by}"

    @property
    def is_expiry(self) -> bool:
        return self.via == self.EXPIRY

    @property
    def who(self) -> str:
        return "Tidepool" if self.is_expiry else listed(self.approvers) or self.by


class Comment(models.Model):
    """On a step, on a quoted passage, on a changed file or one of its lines, or else on the whole plan."""

    class Side(models.TextChoices):
        NEW = "new"
        OLD = "old"  # a line that was removed

    class Kind(models.TextChoices):
        COMMENT = "comment"
        ASK = "ask"  # it wakes the agent, which is to reply
        EDIT = "edit"  # says what a reviewer changed in the plan

    plan = models.ForeignKey(Plan, models.PROTECT, related_name="comments")
    revision = models.IntegerField()
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.COMMENT)
    step_number = models.IntegerField(null=True, blank=True)
    step_text = models.TextField(blank=True, help_text="The step in the plan's own words.")
    heading = models.TextField(blank=True, help_text="The part of the plan that the quote is in.")
    source_line = models.IntegerField(null=True, blank=True, help_text="Where the step or quote is in the Markdown.")
    quote = models.TextField(blank=True)
    occurrence = models.IntegerField(default=0, help_text="Which of the places that the quote matches, from 0.")
    path = models.TextField(blank=True)
    line = models.IntegerField(null=True, blank=True, help_text="Its text is the quote.")
    side = models.CharField(max_length=3, choices=Side, blank=True)
    version = models.CharField(max_length=32, blank=True, help_text="The file's, when the comment was made.")
    text = models.TextField()
    by = models.CharField(max_length=150)
    at = models.DateTimeField(default=timezone.now)
    collected_at = models.DateTimeField(null=True, blank=True, help_text="When the agent was told.")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"Comment by {self.by}"

    @property
    def can_change(self) -> bool:
        """Whether its author may still edit or delete it."""
        return self.kind != self.Kind.EDIT and not self.collected_at and not self.replies.all()


class Reply(models.Model):
    """The agent's answer to a comment."""

    comment = models.ForeignKey(Comment, models.PROTECT, related_name="replies")
    text = models.TextField()
    by = models.CharField(max_length=150)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]
        verbose_name_plural = "replies"

    def __str__(self) -> str:
        return f"Reply by {self.by}"


class SeenRevision(models.Model):
    """How far one person has read a plan."""

    plan = models.ForeignKey(Plan, models.CASCADE, related_name="seen_revisions", db_index=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    last = models.IntegerField(help_text="The latest revision that they saw.")
    before = models.IntegerField(help_text="The one that they had seen until then, or 0.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["plan", "user"], name="one_seen_revision_per_person")]

    def __str__(self) -> str:
        return f"Revision {self.last}"


class DeviationQuerySet(models.QuerySet["Deviation"]):
    def modifications(self) -> Self:
        return self.filter(kind=Deviation.Kind.MODIFICATION)

    def pending(self) -> Self:
        return self.filter(status=Deviation.Status.PENDING)

    def decided(self) -> Self:
        return self.filter(decided_at__isnull=False)


class Deviation(models.Model):
    """A way in which the work departs, or asks to depart, from what was approved."""

    class Kind(models.TextChoices):
        MODIFICATION = "modification"
        REPORTED = "reported"
        SKIPPED_STEP = "skipped_step", "Skipped step"
        UNPLANNED_FILE = "unplanned_file", "Unplanned file"
        UNAPPROVED_WRITE = "unapproved_write", "Unapproved write"
        CHANGED_WHILE_HELD = "changed_while_held", "Changed while held"

    class Status(models.TextChoices):
        PENDING = "pending"
        APPROVED = "approved"
        REJECTED = "rejected"
        WITHDRAWN = "withdrawn"
        RECORDED = "recorded"  # every kind but a modification

    plan = models.ForeignKey(Plan, models.PROTECT, related_name="deviations")
    kind = models.CharField(max_length=20, choices=Kind)
    status = models.CharField(max_length=10, choices=Status, default=Status.RECORDED, db_index=True)
    step_number = models.IntegerField(null=True, blank=True)
    description = models.TextField(help_text="For a modification, the step's new description.")
    files = models.JSONField(default=list)
    path_key = models.CharField(max_length=32, blank=True, help_text="Finds an unplanned file's Deviation.")
    created_at = models.DateTimeField(default=timezone.now)

    # Modifications only.
    verification = models.TextField(blank=True)
    reason = models.TextField(blank=True)
    before = models.JSONField(default=dict, help_text="The step's description, files and verification then.")
    decided_by = models.CharField(max_length=150, blank=True)
    approvers = models.JSONField(default=list, blank=True, help_text="All who said yes, if a protected path asked.")
    decided_at = models.DateTimeField(null=True, blank=True)
    note = models.TextField(blank=True)
    user_said = models.TextField(blank=True, help_text="The person's words, when the agent relayed them.")
    collected_at = models.DateTimeField(null=True, blank=True, help_text="When the agent was told.")

    objects = DeviationQuerySet.as_manager()

    class Meta:
        ordering = ["id"]
        indexes = [
            models.Index(fields=["plan", "path_key"], name="deviations_by_path"),
            models.Index(fields=["plan", "kind"], name="deviations_by_kind"),
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} {self.pk}"

    @property
    def who_decided(self) -> str:
        return listed(self.approvers) or self.decided_by

    @property
    def applies(self) -> bool:
        return self.status != self.Status.WITHDRAWN

    @property
    def is_breach(self) -> bool:
        """A change that was made while it should have been held."""
        return self.kind in (self.Kind.UNAPPROVED_WRITE, self.Kind.CHANGED_WHILE_HELD)
