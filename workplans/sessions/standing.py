"""Which plan a session falls under, whether its writes are held, and when it was last heard from."""

from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone
from typing_extensions import TypedDict

from tidepool.protocol import limits
from tidepool.protocol.clients import PROBE_SESSION
from workplans.models import Agent, Plan, Session
from workplans.support import database


class PlanLink(TypedDict):
    id: str
    status: str
    url: str


class StandingObject(TypedDict):
    held: bool
    strict: bool
    plan: PlanLink | None


@dataclass(frozen=True)
class Standing:
    agent: Agent
    session: str
    plans: list[Plan]
    """The deciding one comes first. Only a sessionless call has more than one."""

    @classmethod
    def of(cls, agent: Agent, session: str) -> "Standing":
        return cls(agent, session, _governing_plans(agent, session))

    @property
    def plan(self) -> Plan | None:
        return self.plans[0] if self.plans else None

    @property
    def is_held(self) -> bool:
        return self.plan.holds_writes if self.plan else self.agent.strict

    def described(self) -> StandingObject:
        plan = self.plan
        link: PlanLink | None = {"id": plan.key, "status": plan.status, "url": plan.url} if plan else None
        return {"held": self.is_held, "strict": self.agent.strict, "plan": link}

    def note_gated(self, root: str) -> None:
        """Note that this session's calls come through the gate."""
        if self.session == PROBE_SESSION:  # a check of the set-up says nothing about the agent's own calls
            return
        plan = self.plan
        if plan and plan.is_open and (not plan.enforced or (root and not plan.root)):
            stored = Plan.objects.filter(pk=plan.pk)
            database.note(plan.agent_id, lambda: stored.update(enforced=True, root=plan.root or root))
        heard_from(self.agent, plan)


def _governing_plans(agent: Agent, session: str) -> list[Plan]:
    if not session:
        plans = list(agent.plans.filter(in_force=True).order_by("-pk"))
        own = own_plan(agent, "") if len(plans) > 1 else None
        return sorted(plans, key=lambda plan: (not plan.holds_writes, plan != own))
    own = own_plan(agent, session)
    if own and own.in_force:
        return [own]
    shared = own_plan(agent, "")
    # Only a session that never had a plan could collect the sessionless one's outcome, so only it waits for that.
    return [shared] if shared and (shared.is_open or (shared.in_force and own is None)) else []


def plan_of(agent: Agent, session: str) -> Plan | None:
    """The session's latest plan. One that never had a plan acts on the agent's sessionless one."""
    return own_plan(agent, session) or (own_plan(agent, "") if session else None)


def own_plan(agent: Agent, session: str) -> Plan | None:
    return Plan.objects.filter(sessions__agent=agent, sessions__key=session).first()


def bind(agent: Agent, session: str, plan: Plan) -> None:
    Session.objects.update_or_create(agent=agent, key=session, defaults={"plan": plan})


def heard_from(agent: Agent, plan: Plan | None = None) -> None:
    """Note a call that changed nothing. Its answer must not depend on this being stored."""
    now = timezone.now()
    open_plan = plan if plan and plan.is_open else None
    if _is_recent(agent.last_seen_at, now) and (not open_plan or _is_recent(open_plan.active_at, now)):
        return

    def store() -> None:
        Agent.objects.filter(pk=agent.pk).update(last_seen_at=now)
        if open_plan:
            Plan.objects.filter(pk=open_plan.pk).update(active_at=now)

    database.note(agent.pk, store)


def _is_recent(moment: datetime | None, now: datetime) -> bool:
    return moment is not None and (now - moment).total_seconds() < limits.HEARD_FROM_PRECISION_SECONDS
