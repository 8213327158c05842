"""Finding the plan that a tool call is about, and joining one that it names by `plan_id`."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.utils import timezone

from workplans.accounts import access
from workplans.accounts.rate_limit import changing_call
from workplans.events.actors import AgentActor
from workplans.events.log import record
from workplans.models import Agent, Plan
from workplans.plans import wording
from workplans.plans.arguments import PlanArguments
from workplans.sessions.standing import bind, own_plan, plan_of
from workplans.support.errors import WrongState


@contextmanager
def working_on(actor: AgentActor, arguments: PlanArguments) -> Iterator[Plan]:
    """The transaction of a tool that needs a plan, and that plan."""
    with changing_call(actor):
        plan = joined(actor, arguments)
        if plan is None:
            raise WrongState(f"This session has no plan. {wording.without_plan(actor.agent)}")
        yield plan


def joined(actor: AgentActor, arguments: PlanArguments) -> Plan | None:
    """Inside a transaction: the plan that a call is about, with the session bound to it if it named one."""
    plan = look_up(actor, arguments)
    if plan and must_join(actor.agent, arguments, plan):
        bind(actor.agent, arguments.session, plan)
        record(actor, "plan.joined", plan, session=arguments.session)
    if plan and plan.is_open:
        plan.active_at = timezone.now()
        plan.save(update_fields=["active_at"])
    return plan


def look_up(actor: AgentActor, arguments: PlanArguments) -> Plan | None:
    if not arguments.plan_id:
        return plan_of(actor.agent, arguments.session)
    named = access.get_plan(actor, arguments.plan_id)
    own = own_plan(actor.agent, arguments.session)
    if own and own.in_force and named.is_open and own != named:
        if not own.is_open:
            raise wording.wrong_state(own, f"join {named.key} before you have collected the outcome of {own.key}")
        raise WrongState(
            f"This session already has the open plan {own.key}, so it can't join {named.key}. "
            f"Leave out plan_id to go on with it: {own.url}"
        )
    return named


def must_join(agent: Agent, arguments: PlanArguments, plan: Plan) -> bool:
    if not arguments.plan_id:
        return False
    own = own_plan(agent, arguments.session)
    return own is None or (own != plan and not own.in_force)
