"""May this call run?"""

from typing import NamedTuple, NotRequired, cast

from tidepool.protocol.clients import NAMES, PROBE_SESSION
from tidepool.protocol.secrets import mask_secrets
from workplans.events.actors import AgentActor
from workplans.events.log import record
from workplans.gate import controls, executing, held, plan_after, reserved
from workplans.gate.calls import Call, Kind
from workplans.models import Event, Plan
from workplans.plans import coverage
from workplans.sessions import tracking
from workplans.sessions.standing import Standing, StandingObject
from workplans.support import database


class Verdict(StandingObject):
    allow: bool
    reason: str
    writes: NotRequired[list[str]]
    """For a hook, under a plan: the files that a command evidently writes. Git does not show all of them."""


class Objection(NamedTuple):
    reason: str
    plan: Plan | None
    """The plan on whose page it shows."""
    pattern: str = ""
    """What an admin could allow, to let the call through."""


def check(actor: AgentActor, call: Call) -> Verdict:
    # A visitor's hook reports nothing else, so it is not listed as a session of this checkout.
    session = tracking.find(actor.agent, call.session) if call.visiting else tracking.arrive(actor, call)
    standing = Standing(actor.agent, session)
    if call.visiting and not call.reaches_the_checkout:
        return cast(Verdict, {"allow": True, "reason": "", **standing.described()})
    objection = _own_controls(standing, call) or hold_on(standing, call) or _admit(actor, standing, call)
    if call.session != PROBE_SESSION:
        tracking.heard_from(actor.agent, standing.plan)
        if objection:
            _note_refusal(actor, call, objection)
    reason = objection.reason if objection else ""
    verdict = cast(Verdict, {"allow": objection is None, "reason": reason, **standing.described()})
    if call.client and call.kind is Kind.SHELL and standing.plan and not (objection or standing.is_held):
        verdict["writes"] = call.paths_written
    return verdict


def _own_controls(standing: Standing, call: Call) -> Objection | None:
    if not (reason := controls.objection(standing, call)):
        return None
    plan = standing.plan or standing.holder
    return Objection(f"{reason} Plan: {plan.url}" if plan else reason, plan)


def hold_on(standing: Standing, call: Call) -> Objection | None:
    """What keeps this call waiting for a person's yes, if anything does. Nothing is stored."""
    if standing.is_held or call.plan_mode:
        reason = held.objection(standing, call)
        return Objection(reason, standing.holder or standing.plan, held.offer(standing.agent, call)) if reason else None
    reservation = reserved.objection(standing, call)
    return Objection(*reservation) if reservation else None


def _admit(actor: AgentActor, standing: Standing, call: Call) -> Objection | None:
    """For a session that may write: refuse the call for the files that it names, or else note them."""
    plan = standing.plan
    if standing.is_held or call.plan_mode:
        return None
    if plan is None:
        reason = plan_after.objection(standing, call)
        return Objection(reason, None) if reason else None
    if unplanned := executing.unplanned(standing.plans, call):
        if reason := executing.objection(actor.agent, standing.plans, call, unplanned):
            return Objection(reason, plan)
        # A hook says afterwards what was really written: the person may decline the call, or it may fail.
        if call.kind is Kind.WRITE and not (call.client in NAMES or plan.checkout_watched):
            coverage.note_asked(actor, plan, unplanned)
    return None


def _note_refusal(actor: AgentActor, call: Call, objection: Objection) -> None:
    detail = {
        "tool": call.tool,
        "target": call.target,
        "reason": mask_secrets(objection.reason),
        "unknown_tool": call.kind is Kind.UNKNOWN,
        "pattern": objection.pattern,
        "session": call.session,
    }
    about = objection.plan or actor.agent
    chain = objection.plan.agent_id if objection.plan else actor.agent.pk
    latest = Event.objects.filter(agent=chain).order_by("-sequence").first()
    if latest is None or latest.data != detail:  # a retry adds nothing
        database.note(chain, lambda: record(actor, "gate.refused", about, **detail))
