"""May this call run?"""

from tidepool.protocol.clients import PROBE_SESSION
from workplans.events.actors import AgentActor
from workplans.events.log import record
from workplans.gate import executing, held
from workplans.gate.calls import Call, Kind
from workplans.models import Plan
from workplans.plans import coverage
from workplans.sessions.standing import Standing, StandingObject
from workplans.support import database
from workplans.support.text import mask_secrets, shortened


class Verdict(StandingObject):
    allow: bool
    reason: str


def check(actor: AgentActor, call: Call) -> Verdict:
    agent = actor.agent
    standing = Standing.of(agent, call.session)
    plan, objection = standing.plan, None
    if standing.is_held:
        objection = held.objection(agent, plan, call)
    elif plan and (unplanned := executing.unplanned(standing.plans, call)):
        objection = executing.objection(agent, standing.plans, call, unplanned)
        # What a command really wrote is for the hook to find in the checkout afterwards.
        if not objection and call.kind is Kind.WRITE and coverage.unrecorded(plan, unplanned):
            with database.writing(agent.pk):
                plan.refresh_from_db()
                coverage.record_unplanned(actor, plan, unplanned, "written")
    standing.note_gated(call.root or call.cwd)
    if objection and call.session != PROBE_SESSION:
        _note_refusal(actor, plan, call, objection)
    return {"allow": objection is None, "reason": objection or "", **standing.described()}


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
