from functools import cached_property
from typing import Any, Self

import orjson
from django.conf import settings
from django.db import models
from django.utils import timezone

from tidepool.protocol import limits, statuses
from workplans.models.accounts import Agent, InProjects, Project
from workplans.models.places import InTerminal
from workplans.support.text import shortened

STATUS_CHOICES = [(status, status.replace("_", " ").capitalize()) for status in statuses.ALL]


class PlanQuerySet(InProjects["Plan"]):
    def open(self) -> Self:
        # The subquery makes the database start from the few plans in force, not from all of a project's.
        return self.filter(pk__in=Plan.objects.filter(in_force=True).values("pk"), status__in=statuses.OPEN)

    def waiting(self) -> Self:
        """Those that need a person, for the plan or for a modification, longest wait first."""
        return self.open().filter(waiting_since__isnull=False).order_by("waiting_since", "pk")

    def ready_for_review(self) -> Self:
        """Those that have completed with changes which nobody has accepted or sent back, oldest first."""
        pending = Plan.objects.filter(review=Plan.Review.PENDING).values("pk")
        return self.filter(pk__in=pending).order_by("ended_at", "pk")


class Plan(InTerminal):
    class Review(models.TextChoices):
        PENDING = "pending"
        ACCEPTED = "accepted"
        SENT_BACK = "sent_back", "Sent back"

    key = models.CharField("ID", max_length=12, unique=True)
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="plans")
    project = models.ForeignKey(Project, models.PROTECT, related_name="plans")
    goal = models.TextField()
    scope = models.TextField(blank=True)
    prompt = models.TextField(blank=True, help_text="What led to it, where code is shared. Deleted with the patches.")
    status = models.CharField(max_length=20, choices=STATUS_CHOICES, default=statuses.PLANNING, db_index=True)
    in_force = models.BooleanField(
        default=True, help_text="Open, or stopped by a person and the agent has not been told yet."
    )
    revision = models.IntegerField(default=0, help_text="0 until a plan is submitted.")
    submitted_revision = models.IntegerField(default=0, help_text="Later ones come from modifications.")
    from_markdown = models.BooleanField(default=False, help_text="Its steps and files were read out of text.")
    checks = models.JSONField(null=True, blank=True, help_text="The commands under its heading on verification.")
    struck_files = models.JSONField(default=list, blank=True, help_text="What a reviewer's edits took out of it.")
    steps_done = models.IntegerField(default=0)
    steps_total = models.IntegerField(default=0)
    decision = models.ForeignKey("Decision", models.PROTECT, null=True, blank=True, related_name="+")
    outcome = models.TextField(blank=True, help_text="The agent's closing summary.")
    gated = models.BooleanField(default=False, help_text="Its sessions' calls come through the gate.")
    breached = models.BooleanField(default=False, help_text="Something was written that the gate had not allowed.")
    checkout_watched = models.BooleanField(default=False, help_text="The hook reports what git sees change.")
    open_calls = models.JSONField(default=list, blank=True, help_text="Passed calls that the hook has yet to report.")
    root = models.TextField(blank=True, help_text="The project's folder, as the gate was told.")
    machine = models.CharField(max_length=limits.ID_CHARACTERS, blank=True, help_text="Where that folder is.")
    review = models.CharField(max_length=10, choices=Review, blank=True, help_text="Of the result, if it has changes.")
    moment = models.IntegerField(default=0, help_text="Goes up when a step or the plan is completed, or sent back.")
    files_state = models.CharField(max_length=32, blank=True, help_text="The same whenever its files are the same.")
    search_is_stale = models.BooleanField(default=False, help_text="It has changed since it was indexed.")
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    active_at = models.DateTimeField(default=timezone.now, help_text="The last sign of life.")
    waiting_since = models.DateTimeField(null=True, blank=True)
    approved_at = models.DateTimeField(null=True, blank=True)
    ended_at = models.DateTimeField(null=True, blank=True)

    objects = PlanQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["agent"], condition=models.Q(in_force=True), name="plans_in_force"),
            models.Index(fields=["project", "status"], name="plans_by_status"),
            models.Index(fields=["review"], condition=models.Q(review="pending"), name="plans_to_review"),
            models.Index(fields=["id"], condition=models.Q(search_is_stale=True), name="plans_to_index"),
        ]

    def __str__(self) -> str:
        return f"{self.key}: {shortened(self.goal, 60)}"

    def get_absolute_url(self) -> str:
        return f"/plans/{self.key}/"

    @property
    def url(self) -> str:
        return f"{settings.TIDEPOOL_URL}{self.get_absolute_url()}"

    @property
    def is_open(self) -> bool:
        return self.status in statuses.OPEN

    @property
    def takes_changes(self) -> bool:
        """Its diff goes on following the files until a person has decided on the result."""
        return self.is_open or self.review == Plan.Review.PENDING

    @property
    def guard(self) -> str:
        """What can be claimed about its hold."""
        return "not enforced" if self.breached else "enforced" if self.gated else "advisory"

    @property
    def holds_writes(self) -> bool:
        return self.in_force and self.status != statuses.EXECUTING

    @property
    def is_stalled(self) -> bool:
        """It is the agent's turn, and the agent has gone quiet."""
        return self.is_quiet and not self.questions.open().exists()

    @property
    def is_quiet(self) -> bool:
        if not self.is_open or self.waiting_since:
            return False
        return (timezone.now() - self.active_at).total_seconds() > limits.STALLED_AFTER_SECONDS


class PlanRevision(models.Model):
    """One version of a plan, never changed afterwards, except to strike out a secret."""

    plan = models.ForeignKey(Plan, models.PROTECT, related_name="revisions", db_index=False)
    number = models.IntegerField()
    digest = models.CharField(max_length=64, help_text="SHA-256 of the text, in UTF-8.")
    created_at = models.DateTimeField(default=timezone.now)
    author = models.CharField(max_length=150, blank=True, help_text="The reviewer who edited it, if one did.")
    # Text, because PostgreSQL's jsonb would reorder what was hashed.
    text = models.TextField(help_text="The plan as JSON, exactly as it is hashed.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["plan", "number"], name="one_revision_per_number")]

    def __str__(self) -> str:
        return f"Revision {self.number}"

    @cached_property
    def content(self) -> dict[str, Any]:
        content: dict[str, Any] = orjson.loads(self.text)
        return content


class PlanStep(models.Model):
    """A step of the current revision, and what became of it."""

    class Status(models.TextChoices):
        PENDING = "pending"
        COMPLETED = "completed"
        SKIPPED = "skipped"

    class Evidence(models.TextChoices):
        OBSERVED = "observed"
        FAILED = "failed"
        REPORTED = "reported"

    plan = models.ForeignKey(Plan, models.PROTECT, related_name="steps", db_index=False)
    number = models.IntegerField(help_text="The step's id within its plan.")
    position = models.IntegerField()
    description = models.TextField()
    files = models.JSONField(default=list)
    depends_on = models.JSONField(default=list)
    verification = models.TextField(blank=True)
    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING)
    verification_result = models.TextField(blank=True)
    evidence = models.CharField(max_length=10, choices=Evidence, blank=True)
    completed_at = models.DateTimeField(null=True, blank=True)
    moment = models.IntegerField(null=True, blank=True, help_text="The plan's, which ended with this step.")
    settled = models.BooleanField(default=True, help_text="The hook had reported every call when it was completed.")

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["plan", "number"], name="one_step_per_number")]

    def __str__(self) -> str:
        return f"Step {self.number}"


class PlanFileQuerySet(models.QuerySet["PlanFile"]):
    def paths(self) -> Self:
        """Leaves out the tests that are described in a sentence."""
        return self.exclude(kind=PlanFile.Kind.TEST, path__contains=PlanFile.SENTENCE_MARK)


class PlanFile(models.Model):
    """A file, folder or glob that the current revision names."""

    # Models fill `tests_to_write` with sentences as often as with paths. An entry with a space is a sentence.
    SENTENCE_MARK = " "

    class Kind(models.TextChoices):
        CREATE = "create"
        MODIFY = "modify"
        TEST = "test"

    plan = models.ForeignKey(Plan, models.PROTECT, related_name="files")
    path = models.TextField()
    kind = models.CharField(max_length=10, choices=Kind)
    real_path = models.TextField(  # noqa: DJ001
        null=True, blank=True, help_text="What it means through a symbolic link. Empty if none, null if not known."
    )

    objects = PlanFileQuerySet.as_manager()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.path
