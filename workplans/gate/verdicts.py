"""May this call run?"""

from typing import NotRequired, cast

from tidepool.protocol.clients import NAMES, PROBE_SESSION
from workplans.events.actors import AgentActor
from workplans.evidence import files_state
from workplans.gate import controls, executing, held, plan_after, protected, refusals, reserved
from workplans.gate.calls import Call, Kind
from workplans.gate.refusals import Objection
from workplans.plans import coverage, expiry
from workplans.sessions import open_calls, tracking
from workplans.sessions.standing import Standing, StandingObject
from workplans.support import database


class Verdict(StandingObject):
    allow: bool
    reason: str
    writes: NotRequired[list[str]]
    """For a hook, under a plan: the files that a command evidently writes. Git does not show all of them."""
    watch_protected: NotRequired[bool]
    """For a hook, with no plan: it should report any protected file that this command changes."""


def check(actor: AgentActor, call: Call) -> Verdict:
    # A visitor's hook reports nothing else, so it is not listed as a session of this checkout.
    session = tracking.find(actor.agent, call.session) if call.visiting else tracking.arrive(actor, call)
    standing = Standing(actor.agent, session)
    if call.visiting and not call.reaches_the_checkout:
        return cast(Verdict, {"allow": True, "reason": "", **standing.described()})
    is_stored = expiry.hold_if_due(actor.agent, standing.plans)
    objection = _own_controls(standing, call) or hold_on(standing, call) or _admit(actor, standing, call)
    if call.session != PROBE_SESSION and is_stored:
        tracking.heard_from(actor.agent, standing.plan)
        if objection:
            refusals.note(actor, call, objection)
    reason = objection.reason if objection else ""
    verdict = cast(Verdict, {"allow": objection is None, "reason": reason, **standing.described()})
    if (standing.plan or standing.in_review) and not (objection or standing.is_held):
        if call.client and call.kind is Kind.SHELL:
            verdict["writes"] = call.paths_written
        if standing.plan and call.call:
            open_calls.add(standing.plan, call.call)
        # Noted now, since no report of the write may follow.
        if call.unwatched and call.kind is Kind.WRITE and call.reaches_the_checkout and (plan := standing.at_work_on):
            database.note(plan.agent_id, lambda: files_state.note_unseen_write(actor, plan))
    if call.client and not objection and protected.should_watch(standing, call):
        verdict["watch_protected"] = True
    return verdict


def _own_controls(standing: Standing, call: Call) -> Objection | None:
    if not (reason := controls.objection(standing, call)):
        return None
    plan = standing.plan or standing.holder
    return Objection(f"{reason} Plan: {plan.url}" if plan else reason, plan, ground=refusals.OWN_CONTROLS)


def hold_on(standing: Standing, call: Call) -> Objection | None:
    """What keeps this call waiting for a person's yes, if anything does. Nothing is stored."""
    if standing.is_held or call.plan_mode:
        if not (reason := held.objection(standing, call)):
            return None
        return Objection(reason, standing.holder or standing.plan, held.offer(standing.agent, call), refusals.HELD)
    reservation = reserved.objection(standing, call)
    return Objection(*reservation, ground=refusals.RESERVED) if reservation else None


def _admit(actor: AgentActor, standing: Standing, call: Call) -> Objection | None:
    """For a session that may write: refuse the call for the files that it names, or else note them."""
    plan = standing.plan
    if standing.is_held or call.plan_mode:
        return None
    if reason := protected.objection(standing, call):
        return Objection(reason, plan, ground=refusals.PROTECTED)
    if plan is None:
        reason = plan_after.objection(actor, standing, call)
        return Objection(reason, None, ground=refusals.NEEDS_A_PLAN) if reason else None
    if unplanned := executing.unplanned(standing.plans, call):
        if reason := executing.objection(actor.agent, standing.plans, call, unplanned):
            return Objection(reason, plan, ground=refusals.UNPLANNED)
        # A hook says afterwards what was really written: the person may decline the call, or it may fail.
        if call.kind is Kind.WRITE and not (call.client in NAMES or plan.checkout_watched):
            coverage.note_asked(actor, plan, unplanned)
    return None
