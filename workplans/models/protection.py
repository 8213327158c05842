from django.db import models
from django.utils import timezone

from tidepool.protocol import limits
from tidepool.protocol.hidden import visible
from workplans.models.accounts import Project
from workplans.models.plans import Plan
from workplans.models.review import Comment, Deviation
from workplans.support.text import listed


class ProtectedPath(models.Model):
    """A rule: what the pattern covers is written only under a plan that enough of the right people approved."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="protected_paths", db_index=False)
    pattern = models.CharField(
        max_length=limits.ID_CHARACTERS,
        help_text="A file, folder or glob, from the checkout's root, as in “infra/” or “**/migrations/*.py”.",
    )
    approvers = models.PositiveIntegerField(default=1, help_text="How many different people must approve.")
    people = models.JSONField(default=list, blank=True, help_text="Whose yes counts. With none, any reviewer's does.")

    class Meta:
        ordering = ["pattern"]
        constraints = [models.UniqueConstraint(fields=["project", "pattern"], name="one_rule_per_pattern")]

    def __str__(self) -> str:
        return visible(self.pattern)

    def accepts(self, name: str) -> bool:
        return not self.people or name in self.people

    @property
    def demand(self) -> str:
        """Completes "It needs the approval of"."""
        if len(self.people) == self.approvers:
            return listed(self.people)
        if self.people:
            return listed(self.people, "or") if self.approvers == 1 else f"{self.approvers} of {listed(self.people)}"
        return "a reviewer" if self.approvers == 1 else f"{self.approvers} different reviewers"


class Approval(models.Model):
    """One person's yes to a revision, or to a modification, that needed more. The last yes is a Decision instead."""

    plan = models.ForeignKey(Plan, models.PROTECT, related_name="approvals")
    revision = models.IntegerField()
    modification = models.ForeignKey(Deviation, models.PROTECT, null=True, blank=True, related_name="approvals")
    by = models.CharField(max_length=150)
    via = models.CharField(max_length=10)
    at = models.DateTimeField(default=timezone.now)
    comment = models.ForeignKey(
        Comment, models.SET_NULL, null=True, blank=True, related_name="+", help_text="The note that came with it."
    )

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"Yes by {self.by}"
