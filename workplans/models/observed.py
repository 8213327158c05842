import hashlib
from typing import Self

import orjson
from django.db import models
from django.utils import timezone

from tidepool.protocol import limits
from workplans.models.plans import Plan
from workplans.models.sessions import Session


class CommandRun(models.Model):
    """A run of one of the plan's checks, or of `git stash`, which sets aside the files that checks run on."""

    plan = models.ForeignKey(Plan, models.PROTECT, related_name="command_runs")
    command = models.TextField()
    folder = models.TextField(blank=True, help_text="Where the line started, from the project's root.")
    root = models.TextField(blank=True)
    succeeded = models.BooleanField(null=True, help_text="Unknown for a command left in the background.")
    files_state = models.CharField(max_length=32, blank=True, help_text="The plan's, when it ran.")
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.command


class TriedRun(models.Model):
    """A run under `tidepool try`, before approval. If the session has no plan yet, its next plan takes the run."""

    session = models.ForeignKey(Session, models.PROTECT, related_name="tried_runs")
    plan = models.ForeignKey(Plan, models.PROTECT, null=True, blank=True, related_name="tried_runs")
    command = models.TextField()
    folder = models.TextField(blank=True, help_text="Where the line started, from the project's root.")
    root = models.TextField(blank=True)
    succeeded = models.BooleanField()
    is_outlined = models.BooleanField(default=False, help_text="Only the words that the plan's checks need are left.")
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.command


class Checkout(models.Model):
    """A place from which a plan's changes are reported."""

    class Source(models.TextChoices):
        GIT = "git"  # a hook compares snapshots
        TOOLS = "tools"  # only the files that write tools changed
        POSTED = "posted"  # the agent sent a diff

    plan = models.ForeignKey(Plan, models.PROTECT, related_name="checkouts")
    source = models.CharField(max_length=10, choices=Source)
    machine = models.CharField(max_length=limits.ID_CHARACTERS, blank=True)
    root = models.TextField(blank=True)
    repository = models.CharField(max_length=64, blank=True, help_text="An old commit of it, which its clones have.")
    subfolder = models.TextField(blank=True, help_text="Where the root is in the repository, if not at its top.")
    missing = models.JSONField(default=list, blank=True, help_text="What could not be seen at the last report.")
    settled = models.BooleanField(default=True, help_text="The last part of the last report has arrived.")
    base = models.CharField(max_length=64, blank=True, help_text="Stands for what git brought in from others.")
    overflowed = models.BooleanField(default=False, help_text="Files past the limit were left out.")
    file_count = models.IntegerField(default=0)
    patch_bytes = models.BigIntegerField(default=0)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.root or self.source


class FileChangeQuerySet(models.QuerySet["FileChange"]):
    def current(self) -> Self:
        return self.filter(until=None)

    def at(self, moment: int) -> Self:
        """As the files were when that moment ended."""
        return self.filter(models.Q(until=None) | models.Q(until__gt=moment), since__lte=moment)

    def during(self, moment: int) -> Self:
        """The versions that began or ended in that moment."""
        return self.filter(models.Q(since=moment) | models.Q(until=moment))

    def latest_of_each(self) -> dict[str, "FileChange"]:
        """By path, without the patches."""
        rows = sorted(self.defer("patch"), key=FileChange.precedence)
        return {row.path: row for row in rows}

    def digest(self) -> str:
        """SHA-256 of each path with its version. It is the same after the patches have been deleted."""
        return hashlib.sha256(orjson.dumps(sorted(set(self.values_list("path", "version"))))).hexdigest()


class FileChange(models.Model):
    """One version of a file that differs from what it was at approval.

    It stood from the moment `since` up to, but not in, the moment `until`. See `Plan.moment`.
    """

    class Status(models.TextChoices):
        ADDED = "added"
        MODIFIED = "modified"
        DELETED = "deleted"
        RENAMED = "renamed"

    class Withheld(models.TextChoices):
        NOT_SHARED = "not_shared", "The agent's machine does not share code."
        BINARY = "binary", "It is a binary file."
        SECRET = "secret", "It looks like a file of secrets, so its content is never kept."
        TOO_LARGE = "too_large", "Its changes are past the limit on size."
        IGNORED = "ignored", "Git ignores it, so its content is never sent."
        OUTSIDE = "outside", "It is outside the project, so its content is never sent."
        EXPIRED = "expired", "Its changes were deleted some time after the plan ended."

    plan = models.ForeignKey(Plan, models.PROTECT, related_name="file_changes", db_index=False)
    checkout = models.ForeignKey(Checkout, models.PROTECT, related_name="files")
    path = models.TextField()
    path_key = models.CharField(max_length=32)
    status = models.CharField(max_length=10, choices=Status, blank=True, help_text="Empty if it was not said.")
    old_path = models.TextField(blank=True)
    lines_added = models.IntegerField(null=True, blank=True)
    lines_removed = models.IntegerField(null=True, blank=True)
    before = models.CharField(max_length=64, blank=True, help_text="Git's id of the content at approval.")
    after = models.CharField(max_length=64, blank=True, help_text="Git's id of this content.")
    old_mode = models.CharField(max_length=6, blank=True)
    mode = models.CharField(max_length=6, blank=True)
    version = models.CharField(max_length=32, help_text="Changes with the content.")
    since = models.IntegerField(default=0)
    until = models.IntegerField(null=True, blank=True)
    withheld = models.CharField(max_length=10, choices=Withheld, blank=True, help_text="Why there is no patch.")
    patch_bytes = models.IntegerField(default=0)
    patch = models.TextField(blank=True, help_text="Unified hunks, against the file at approval.")

    objects = FileChangeQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["plan", "path_key"], name="changes_by_path"),
            models.Index(fields=["path_key"], name="changes_of_all_plans"),
            models.Index(fields=["status"], condition=models.Q(status="renamed"), name="renames"),
            models.Index(fields=["plan"], condition=models.Q(patch_bytes__gt=0), name="changes_with_patches"),
        ]

    def __str__(self) -> str:
        return self.path

    def precedence(self) -> tuple[bool, int]:
        """Among several checkouts' versions the newest wins, but one with only a name loses to any other."""
        return bool(self.status), self.pk

    @property
    def paths(self) -> list[str]:
        """A rename changes two."""
        return [self.path, self.old_path] if self.old_path else [self.path]
