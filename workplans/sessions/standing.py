"""Which plans a session falls under, and whether its writes are held."""

from dataclasses import dataclass
from functools import cached_property
from typing import NotRequired

from typing_extensions import TypedDict

from workplans.models import Agent, Plan, ProtectedPath, Session
from workplans.protection import rules
from workplans.sessions.tracking import own_plan
from workplans.support import database
from workplans.support.paths import expanded


class PlanLink(TypedDict):
    id: str
    status: str
    url: str


class StandingObject(TypedDict):
    held: bool
    strict: bool
    plan: PlanLink | None
    protected: NotRequired[list[str]]
    """The project's protected paths, if it has any."""
    expires_in: NotRequired[int]
    """Where approvals expire: for how many seconds its running plan may be idle."""
    in_review: NotRequired[str]
    """The id of its completed plan, while the result waits for a person. Later changes are reported for that."""


@dataclass(frozen=True)
class Standing:
    agent: Agent
    session: Session

    @cached_property
    def plans(self) -> list[Plan]:
        """Its own, the deciding one first. A call that names no session could be any session's, so it has them all."""
        own = self.session.plan
        if self.session.key:
            return [own] if own and own.in_force else []
        plans = database.instances(Plan, "agent_id = %s AND in_force", [self.agent.pk])  # plain SQL, as in `find`
        return sorted(plans, key=lambda plan: (not plan.holds_writes, plan != own, -plan.pk))

    @property
    def plan(self) -> Plan | None:
        return self.plans[0] if self.plans else None

    @property
    def in_review(self) -> Plan | None:
        """Its completed plan, while the result waits for a person. That neither holds nor allows anything."""
        own = self.session.plan
        return own if own and not self.plan and own.review == Plan.Review.PENDING else None

    @property
    def at_work_on(self) -> Plan | None:
        """The plan that its reported work belongs to. With no session's name, another's plan may be what holds it."""
        own = self.session.plan
        plan = own if own and own.is_open else self.plan or self.in_review
        return plan if plan and plan.approved_at and plan.takes_changes else None

    @cached_property
    def doubtful_plans(self) -> list[Plan]:
        """For a session with no plan, open ones that may be about its work. They hold it, but never free it."""
        if self.plan or not self.session.key:
            return []
        found = {own_plan(self.agent, "")}
        if self.session.possible_plans:
            found.update(Plan.objects.filter(pk__in=self.session.possible_plans))
        return sorted((plan for plan in found if plan and plan.is_open), key=lambda plan: plan.pk)

    @property
    def holder(self) -> Plan | None:
        """The plan that holds its writes, if one does."""
        return next((plan for plan in self.plans[:1] or self.doubtful_plans if plan.holds_writes), None)

    @property
    def is_held(self) -> bool:
        return bool(self.holder) or (self.agent.strict and not self.plan)

    @cached_property
    def rules(self) -> list[ProtectedPath]:
        return rules.of(self.agent.project_id) if self.agent.has_protected_paths else []

    def described(self) -> StandingObject:
        plan = self.plan
        link: PlanLink | None = {"id": plan.key, "status": plan.status, "url": plan.url} if plan else None
        described: StandingObject = {"held": self.is_held, "strict": self.agent.strict, "plan": link}
        if self.in_review:
            described["in_review"] = self.in_review.key
        if self.rules:
            described["protected"] = [each for rule in self.rules for each in expanded(rule.pattern)]
        if plan and not plan.holds_writes and self.agent.approval_minutes:
            described["expires_in"] = self.agent.approval_minutes * 60
        return described
