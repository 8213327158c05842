from functools import cached_property
from typing import Any, Self, TypeVar

from django.contrib.auth.models import User
from django.core.validators import MaxValueValidator
from django.db import models
from django.utils import timezone

from tidepool.protocol import limits, policies
from tidepool.protocol.hidden import visible

ModelT = TypeVar("ModelT", bound=models.Model)


def project_ids(user: User, role: str = "") -> list[int] | None:
    """The projects that a person sees, or has that role in. None stands for all of them.

    It filters in Python, so that a page which has prefetched the memberships makes no further query.
    """
    if user.is_superuser:
        return None
    return [each.project_id for each in user.memberships.all() if role in ("", each.role)]


class InProjects(models.QuerySet[ModelT]):
    """Rows that belong to a project."""

    def visible_to(self, user: User) -> Self:
        return self._within(project_ids(user))

    def reviewable_by(self, user: User) -> Self:
        return self._within(project_ids(user, Membership.Role.REVIEWER))

    def _within(self, projects: list[int] | None) -> Self:
        return self if projects is None else self.filter(project_id__in=projects)


class Project(models.Model):
    name = models.SlugField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    approval_minutes = models.PositiveIntegerField(
        "approvals expire after",
        default=0,
        blank=True,
        help_text="A running plan that is idle for longer than this is paused until a person resumes it.",
    )

    def __str__(self) -> str:
        return self.name


class Membership(models.Model):
    """A person's role in a project. Admins (superusers) need none."""

    class Role(models.TextChoices):
        VIEWER = "viewer"
        REVIEWER = "reviewer"

    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    project = models.ForeignKey(Project, models.PROTECT, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role, default=Role.REVIEWER)
    # If a group at the sign-on provider gave the role: its name, and the lower role that an admin gave, if any.
    group = models.CharField(max_length=255, blank=True, default="", editable=False)
    role_without_group = models.CharField(max_length=10, blank=True, default="", editable=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "project"], name="one_role_per_project")]

    def __str__(self) -> str:
        return f"{self.user}, {self.description}"

    @property
    def description(self) -> str:
        return f"{self.role} in {self.project}" + (f" (group {visible(self.group)})" if self.group else "")

    @property
    def role_by_hand(self) -> str:
        return self.role_without_group if self.group else self.role


class Identity(models.Model):
    """A person's account at the sign-on provider."""

    user = models.OneToOneField(User, models.CASCADE, related_name="identity")
    issuer = models.CharField(max_length=255)
    subject = models.CharField(max_length=255)
    admin_group = models.CharField(max_length=255, blank=True, help_text="The group that made them an admin, if any.")
    linked_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        verbose_name = "single sign-on account"
        constraints = [models.UniqueConstraint(fields=["issuer", "subject"], name="one_person_per_subject")]

    def __str__(self) -> str:
        return str(self.user)


class PersonalToken(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    label = models.CharField(max_length=100, blank=True)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    hint = models.CharField(max_length=12, editable=False, help_text="The token's first characters.")
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    revoked_at = models.DateTimeField(null=True, blank=True, editable=False)

    def __str__(self) -> str:
        return f"{self.hint}…"


class Agent(models.Model):
    name = models.SlugField(max_length=64, unique=True)
    project = models.ForeignKey(Project, models.PROTECT, related_name="agents")
    strict = models.BooleanField(default=False, help_text=policies.HELP["strict"])
    relay = models.BooleanField(default=False, help_text=policies.HELP["relay"])
    plan_after = models.PositiveIntegerField(
        default=0,
        blank=True,
        validators=[MaxValueValidator(policies.NUMBERS["plan_after"])],
        help_text=policies.HELP["plan_after"],
    )
    token_digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    revoked_at = models.DateTimeField(null=True, blank=True, editable=False)
    last_seen_at = models.DateTimeField(null=True, blank=True, editable=False)

    # The rate limit: when the current minute began, as Unix time, and the changing calls made in it.
    window_start = models.BigIntegerField(default=0, editable=False)
    window_calls = models.IntegerField(default=0, editable=False)

    # A random value that changes with the todo list.
    todos_stamp = models.CharField(max_length=32, default="", editable=False)

    objects = InProjects.as_manager()

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return f"/agents/{self.name}/"

    # The token's lookup fills in these two, so that the gate needs no query to learn that a project has no rules.

    @cached_property
    def has_protected_paths(self) -> bool:
        return self.project.protected_paths.exists()

    @cached_property
    def approval_minutes(self) -> int:
        return self.project.approval_minutes

    @property
    def policies(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in policies.HELP}

    @property
    def policy_labels(self) -> dict[str, str]:
        """Those that are on, as in "strict" or "plan after 5"."""
        return {
            name: name.replace("_", " ") + (f" {value}" if name in policies.NUMBERS else "")
            for name, value in self.policies.items()
            if value
        }


class AllowedPattern(models.Model):
    """A command or a tool that the gate doesn't know to only read, and that an admin vouches for."""

    class Kind(models.TextChoices):
        TOOL = "tool", "tool"
        TOOLS = "tools", "tools"  # whose names start alike
        COMMAND = "command", "command"

    project = models.ForeignKey(Project, models.PROTECT, related_name="allowed")
    pattern = models.CharField(
        max_length=limits.ID_CHARACTERS,
        help_text="A command's leading words, as in “flask routes *”, or a tool's name, as in “mcp__github__get_*”.",
    )
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.TOOL)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "pattern"], name="each_pattern_once")]

    def __str__(self) -> str:
        return visible(self.pattern)
