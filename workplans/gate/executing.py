"""What may be written once a plan is approved."""

from workplans.gate.calls import Call
from workplans.models import Agent, Plan
from workplans.plans import coverage
from workplans.support.text import shortened


def unplanned(plans: list[Plan], call: Call) -> list[str]:
    """The files that the call writes and that none of the plans names."""
    if not call.paths_written:
        return []
    located = [call.workspace.locate(path) for path in call.files_written]
    return coverage.still_struck(plans, call.workspace, located) or coverage.unplanned(plans, call, located)


def objection(agent: Agent, plans: list[Plan], call: Call, unplanned_paths: list[str]) -> str | None:
    plan = plans[0]
    withheld = {each: coverage.withheld(each, call.workspace) for each in plans}
    ask = how_to_ask(plan)
    for path in unplanned_paths:
        shown = f"`{shortened(path)}`"
        if striker := next((each for each in plans if coverage.struck(each, call.workspace).covers(path)), None):
            return f"A reviewer took {shown} out of the plan, so leave it alone. Plan: {striker.url}"
        if asker := next((each for each, patterns in withheld.items() if patterns.covers(path)), None):
            return (
                f"{shown} is named only by a modification that a person has not approved. "
                f"Leave it alone, and call plan_status to see the decision. Plan: {asker.url}"
            )
        if agent.strict and not call.is_scratch(path):
            return f"This agent is strict, and the plan doesn't name {shown}. {ask} Plan: {plan.url}"
    return None


def how_to_ask(plan: Plan) -> str:
    if plan.steps_done < plan.steps_total or (plan.steps_total and plan.review == Plan.Review.SENT_BACK):
        return "Call plan_modify with it in `new_files`, and wait for a person to approve."
    return "The plan has no open step to change, so call plan_complete, and then submit a plan that names it."
