"""Which session and agent a plan belongs to: finding it for a tool call, joining it, and handing it over."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.utils import timezone

from tidepool.protocol import statuses
from workplans.accounts import access
from workplans.accounts.rate_limit import changing_call
from workplans.events.actors import AgentActor, PersonActor
from workplans.events.log import record
from workplans.models import Agent, Plan, Session
from workplans.plans import results, wording
from workplans.plans.arguments import HandOverArguments, PlanArguments
from workplans.sessions.tracking import bind, find
from workplans.support.database import writing
from workplans.support.errors import Invalid, WrongState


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
        place = bind(actor, arguments.session, plan)
        record(actor, "plan.joined", plan, session=arguments.session, place=place)
    if plan and plan.is_open:
        plan.active_at = timezone.now()
        plan.save(update_fields=["active_at"])
    return plan


def look_up(actor: AgentActor, arguments: PlanArguments) -> Plan | None:
    session = find(actor.agent, arguments.session)
    own = session.plan
    if not arguments.plan_id:
        return own
    named = access.get_plan(actor, arguments.plan_id)
    if own and own != named and named.is_open and not may_leave(session):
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
    session = find(agent, arguments.session)
    if session.plan == plan or not may_leave(session):
        return False
    # Naming a finished plan must not take the session off an open plan, or off one that may hold it.
    return plan.is_open or not ((session.plan and session.plan.in_force) or session.possible_plans)


def may_leave(session: Session) -> bool:
    """A session may leave a running plan that it only inherited, but never a plan that holds its writes."""
    plan = session.plan
    if plan is None or not plan.in_force:
        return True
    # A session that has not yet heard that its result was sent back takes the plan to be finished.
    return plan.status == statuses.EXECUTING and (session.inherited or bool(results.unheard_send_back(plan)))


def hand_over(actor: PersonActor, plan_key: str, arguments: HandOverArguments) -> Plan:
    """A reviewer gives an open plan to another agent of its project, which takes it up by its id."""
    plan = access.get_plan(actor, plan_key)
    access.require_reviewer(actor, plan.project_id)
    agent = plan.project.agents.filter(name=arguments.agent, revoked_at=None).first()
    if agent is None:
        raise Invalid.at({"agent": f"The project {plan.project} has no active agent of that name."})
    first, second = sorted([plan.agent_id, agent.pk])  # in one order, so that two hand-overs can't deadlock
    with writing(first), writing(second):
        plan = access.get_plan(actor, plan_key)
        if plan.agent_id == agent.pk:
            return plan
        if not plan.is_open or plan.agent_id not in (first, second):
            raise WrongState(f"The plan has ended, or has gone to another agent. See where it stands: {plan.url}")
        record(actor, "plan.handed_over", plan, to=agent.name, to_id=agent.pk)
        plan.sessions.update(plan=None, inherited=False, possible_plans=[plan.pk])
        giver, plan.agent, plan.gated = plan.agent, agent, False
        plan.save(update_fields=["agent", "gated"])
        record(actor, "plan.taken_over", plan, previous=giver.name)
    return plan
