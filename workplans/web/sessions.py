"""Conversations, as the pages show them."""

import shlex
from dataclasses import dataclass
from functools import cached_property

from django.utils import timezone

from tidepool.protocol import clients
from workplans.models import Agent, Plan, Session
from workplans.sessions import tracking

_MOST = 20
_CLIENTS = {name: clients.describe(name) for name in clients.NAMES}


@dataclass(frozen=True)
class Row:
    session: Session

    @property
    def title(self) -> str:
        return self.session.client_title or "Unknown client"

    @property
    def state(self) -> str:
        """A client that is killed says nothing, so a long silence is not called open."""
        session = self.session
        if session.state != Session.State.OPEN:
            return session.state
        if session.seen_at is None:
            return "no hook"
        return "silent" if timezone.now() - session.seen_at > tracking.GONE_AFTER else "open"


@dataclass(frozen=True)
class OfPlan:
    plan: Plan

    @cached_property
    def all(self) -> list[Session]:
        return list(self.plan.sessions.order_by("-pk"))

    @cached_property
    def rows(self) -> list[Row]:
        """Newest first, less those that a later one continues."""
        return [Row(each) for each in self.all if each.key and each.state != Session.State.CONTINUED][:_MOST]

    @cached_property
    def is_unattended(self) -> bool:
        """Every conversation that had the plan has ended, left it, or handed it over."""
        return self.plan.is_open and not any(session.state == Session.State.OPEN for session in self.all)

    @cached_property
    def possible_successors(self) -> list[Row]:
        return [Row(session) for session in tracking.possible_successors(self.plan)]

    @property
    def commands(self) -> list[str]:
        """For each client, what continues the plan in another terminal. Its own client comes first."""
        prompt = f"Continue Tidepool plan {self.plan.key}: call plan_status with that plan_id and full=true."
        own = self.rows[0].session.client if self.rows else ""
        names = sorted(_CLIENTS, key=lambda name: name != own)
        return [_CLIENTS[name].prompt_command.format(prompt=shlex.quote(prompt)) for name in names]

    @cached_property
    def other_agents(self) -> list[str]:
        agents = Agent.objects.filter(project=self.plan.project_id, revoked_at=None).exclude(pk=self.plan.agent_id)
        return list(agents.order_by("name").values_list("name", flat=True))


def of_agent(agent: Agent) -> list[Row]:
    """Those that are open, the latest to be heard from first."""
    recent = agent.sessions.filter(state=Session.State.OPEN, seen_at__gt=timezone.now() - tracking.GONE_AFTER)
    return [Row(session) for session in recent.exclude(key="").select_related("plan").order_by("-seen_at")[:_MOST]]
