"""Putting a refused call on the record. Of a command, the event has only an outline."""

from typing import NamedTuple

from tidepool.protocol.secrets import mask_secrets
from workplans.events import call_texts
from workplans.events.actors import AgentActor
from workplans.events.log import record
from workplans.gate import exploring
from workplans.gate.calls import Call, Kind
from workplans.models import Event, Plan
from workplans.support import database

OWN_CONTROLS = "It reaches Tidepool's own controls."
HELD = "Writes were held."
RESERVED = "It writes a file that another plan reserves."
NEEDS_A_PLAN = "It changes more files than this agent may without a plan."
PROTECTED = "It writes a protected path that no approved plan allows."
UNPLANNED = "It writes a file that the approved plan does not allow."


class Objection(NamedTuple):
    reason: str
    """For the model. It may quote the command."""
    plan: Plan | None
    """The plan on whose page it shows."""
    pattern: str = ""
    """What an admin could allow, to let the call through."""
    ground: str = "The gate's rules do not allow it."
    """For the record, so it quotes nothing."""


def note(actor: AgentActor, call: Call, objection: Objection) -> None:
    is_command = call.kind is Kind.SHELL
    detail = {
        "tool": call.tool,
        "target": call.target,
        "unknown_tool": call.kind is Kind.UNKNOWN,
        "session": call.session,
    }
    if is_command:
        detail |= {"reason": _why(actor, call, objection), "outlined": True}
    else:
        detail |= {"reason": mask_secrets(objection.reason), "pattern": objection.pattern}
    chain = objection.plan.agent_id if objection.plan else actor.agent.pk
    latest = Event.objects.filter(agent=chain).order_by("-sequence").first()
    if latest and latest.data == detail and (not is_command or _was_for(latest, call)):
        return  # a retry adds nothing

    def write() -> None:
        record(actor, "gate.refused", objection.plan or actor.agent, **detail)
        if is_command:
            call_texts.keep(chain, call.as_typed, objection.reason, objection.pattern)

    database.note(chain, write)


def _why(actor: AgentActor, call: Call, objection: Objection) -> str:
    refused = exploring.objection(actor.agent, call) if objection.ground == HELD else None
    return f"{objection.ground} {refused.outlined}".rstrip() if refused else objection.ground


def _was_for(event: Event, call: Call) -> bool:
    text = call_texts.of([event]).get(event.pk)
    return text is not None and text.command == call_texts.masked(call.as_typed)
