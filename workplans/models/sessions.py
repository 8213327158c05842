from django.db import models
from django.utils import timezone

from tidepool.protocol import limits
from workplans.models.accounts import Agent
from workplans.models.places import InTerminal
from workplans.models.plans import Plan


class Session(InTerminal):
    """One conversation of an agent. Callers that name no session share the one whose key is empty."""

    class State(models.TextChoices):
        OPEN = "open"
        CONTINUED = "continued"  # cleared or forked, and another session took over in its terminal
        ENDED = "ended"

    agent = models.ForeignKey(Agent, models.PROTECT, related_name="sessions", db_index=False)
    key = models.CharField(max_length=limits.ID_CHARACTERS, blank=True)
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    continues = models.ForeignKey("self", models.PROTECT, null=True, blank=True, related_name="+", db_index=False)
    created_at = models.DateTimeField(default=timezone.now)
    seen_at = models.DateTimeField(null=True, blank=True, help_text="When a call of it last came through the gate.")

    # Where it runs, as its hook last said.
    machine = models.CharField(max_length=limits.ID_CHARACTERS, blank=True)
    root = models.TextField("checkout", blank=True)

    plan = models.ForeignKey(Plan, models.PROTECT, null=True, blank=True, related_name="sessions")
    inherited = models.BooleanField(default=False, help_text="The plan came from the session that it continues.")
    possible_plans = models.JSONField(
        default=list, blank=True, help_text="Plans that may have been its own. They can hold it, but never free it."
    )
    changed_files = models.JSONField(
        default=list, blank=True, help_text="What it has changed with no plan since the last prompt, for `plan_after`."
    )
    todos_seen_at = models.FloatField(
        null=True, blank=True, help_text="It has been shown others' todos up to this Unix time."
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "key"], name="one_session_per_key")]
        indexes = [models.Index(fields=["agent", "seen_at"], name="sessions_by_last_call")]

    def __str__(self) -> str:
        return self.key or "(no session)"

    @property
    def has_guessed_its_plan(self) -> bool:
        """Whether Tidepool only guessed that this session continues the one that had its plan."""
        return self.plan_id in self.possible_plans
