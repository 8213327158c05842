"""What may run while writes are held."""

from tidepool.protocol import statuses
from workplans.gate import allowing, exploring
from workplans.gate.calls import Call, Kind
from workplans.models import Agent, Plan
from workplans.plans import wording
from workplans.plans.scope import scope_paths
from workplans.sessions.standing import Standing
from workplans.support.text import shortened

_PLAN_MODE_HOLDS = "Tidepool holds all changes while the client's own plan mode is on; reading is fine."
IN_PLAN_MODE = f"{_PLAN_MODE_HOLDS} To go on with the approved plan, ask the user to switch plan mode off."


def objection(standing: Standing, call: Call) -> str | None:
    """Why the call can't run, or None."""
    plan = standing.plan
    if call.kind is Kind.READ:
        return _outside_scope(plan, call) if plan and plan.status == statuses.PLANNING else None
    why = _why_not_a_read(standing.agent, call)
    return f"{why} {_hold(standing)}" if why else None


def offer(agent: Agent, call: Call) -> str:
    """For a refused call, the pattern that an admin can add to the project's list with one click, if any."""
    if call.kind is Kind.SHELL and (refused := exploring.objection(agent, call)):
        return exploring.offer(refused)
    return allowing.offer_for_tool(call.tool) if call.kind is Kind.UNKNOWN else ""


def _why_not_a_read(agent: Agent, call: Call) -> str | None:
    match call.kind:
        case Kind.WRITE if call.files_written or not call.paths_written:
            return f"{call.tool} would make a change."
        case Kind.SHELL if not (call.commands and all(call.commands)):
            return f"{call.tool} came with no command that Tidepool can read."
        case Kind.SHELL:
            refused = exploring.objection(agent, call)
            return f"{refused} {exploring.way_on(call, refused)}".rstrip() if refused else None
        case Kind.UNKNOWN if not allowing.covers_tool(agent.project_id, call.tool):
            way_on = " If it does, ask the user to have an admin allow it." if offer(agent, call) else ""
            return f"Tidepool doesn't know that {call.tool} only reads.{way_on}"
    return None


def _hold(standing: Standing) -> str:
    plan = standing.holder
    if not standing.is_held:
        return IN_PLAN_MODE if standing.plan else f"{_PLAN_MODE_HOLDS} Finish your plan and hand it over for approval."
    if plan and plan != standing.plan:
        return f"Tidepool holds all changes for now; reading is fine. {wording.not_its_own(plan, standing.agent)}"
    if plan is None:
        return (
            "This agent is strict: it may only read until it has an approved plan. "
            "Call plan_enter, explore, then call plan_exit with your plan."
        )
    if plan.is_open:
        state = f"Tidepool holds all changes while the plan is {plan.get_status_display().lower()}; reading is fine."
    else:
        state = f"Tidepool holds all changes because the plan was {plan.status}."
    return " ".join(filter(None, [state, wording.last_decision(plan), wording.next_action(plan), f"Plan: {plan.url}"]))


def _outside_scope(plan: Plan, call: Call) -> str | None:
    allowed = scope_paths(plan.scope)
    if not allowed or call.only_plan_files(call.paths_read):
        return None
    scope = call.workspace.patterns(allowed)
    doubtful = [path for path in call.paths_read if not scope.covers(call.workspace.locate(path))]
    for path in map(call.workspace.locate, call.real_paths(doubtful)):
        if not call.patterns(allowed, call.checkout).covers(path):
            return (
                f"`{shortened(path)}` is outside the plan's scope ({shortened(plan.scope)}). Name a path inside it, "
                f"or call plan_enter with the same goal and a wider scope. Plan: {plan.url}"
            )
    return None
