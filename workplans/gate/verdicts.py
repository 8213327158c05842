"""May this call run?"""

from typing_extensions import TypedDict

from tidepool.protocol.toolnames import PROBE_SESSION
from workplans.accounts.rate_limit import heard_from
from workplans.events.actors import AgentActor
from workplans.events.log import record
from workplans.gate import executing, held
from workplans.gate.calls import Call, Kind
from workplans.models import Agent, Plan
from workplans.plans import coverage, joining
from workplans.support import database
from workplans.support.text import mask_secrets, shortened


class PlanLink(TypedDict):
    id: str
    status: str
    url: str


class Verdict(TypedDict):
    allow: bool
    reason: str
    held: bool
    strict: bool
    plan: PlanLink | None


def check(actor: AgentActor, call: Call) -> Verdict:
    agent = actor.agent
    plans = governing_plans(agent, call.session)
    plan = plans[0] if plans else None
    is_held = plan.holds_writes if plan else agent.strict
    objection = None
    if is_held:
        objection = held.objection(agent, plan, call)
    elif plan and (unplanned := executing.unplanned(plans, call)):
        objection = executing.objection(agent, plans, call, unplanned)
        # What a command really wrote is for the hook to find in the checkout afterwards.
        if not objection and call.kind is Kind.WRITE and coverage.unrecorded(plan, unplanned):
            with database.writing(agent.pk):
                plan.refresh_from_db()
                coverage.record_unplanned(actor, plan, unplanned, "written")
    if call.session != PROBE_SESSION:  # a check of the set-up says nothing about the agent's own calls
        if plan and plan.is_open:
            _note_enforced(plan, call)
        if objection:
            _note_refusal(actor, plan, call, objection)
        heard_from(agent, plan)
    return {
        "allow": objection is None,
        "reason": objection or "",
        "held": is_held,
        "strict": agent.strict,
        "plan": {"id": plan.key, "status": plan.status, "url": plan.url} if plan else None,
    }


def governing_plans(agent: Agent, session: str) -> list[Plan]:
    """The plans that a call falls under, the deciding one first. Only a sessionless call has more than one."""
    if not session:
        plans = joining.plans_in_force(agent)
        own = joining.own_plan(agent, "") if len(plans) > 1 else None
        return sorted(plans, key=lambda plan: (not plan.holds_writes, plan != own))
    own = joining.own_plan(agent, session)
    if own and own.in_force:
        return [own]
    shared = joining.own_plan(agent, "")
    # Only a session that never had a plan could collect the sessionless one's outcome, so only it waits for that.
    return [shared] if shared and (shared.is_open or (shared.in_force and own is None)) else []


def _note_enforced(plan: Plan, call: Call) -> None:
    root = plan.root or call.root or call.cwd
    if not plan.enforced or root != plan.root:
        database.note(plan.agent_id, lambda: Plan.objects.filter(pk=plan.pk).update(enforced=True, root=root))


def _note_refusal(actor: AgentActor, plan: Plan | None, call: Call, reason: str) -> None:
    detail = {
        "tool": call.tool,
        "target": shortened(mask_secrets(call.target), 2000),
        "reason": mask_secrets(reason),
        "unknown_tool": call.kind is Kind.UNKNOWN,
    }
    latest = actor.agent.events.order_by("-sequence").first()
    if latest is None or latest.data != detail:  # a retry adds nothing
        database.note(actor.agent.pk, lambda: record(actor, "gate.refused", plan or actor.agent, **detail))
