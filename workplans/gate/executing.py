"""What may be written once a plan is approved."""

from fnmatch import fnmatchcase

from tidepool.protocol.toolnames import HOOK_SETTINGS
from workplans.gate.calls import Call
from workplans.models import Agent, Plan
from workplans.plans import coverage
from workplans.support.paths import Patterns, is_glob
from workplans.support.text import shortened

_SETTINGS = [f"/{ending.lower()}/" for ending in HOOK_SETTINGS]
# Removing one of these folders removes the settings in it.
_SETTINGS_FOLDERS = tuple({f"/{ending.rpartition('/')[0].lower()}" for ending in HOOK_SETTINGS if "/" in ending})
_TOP_NAMES = {ending.partition("/")[0].lower() for ending in HOOK_SETTINGS}


def unplanned(plans: list[Plan], call: Call) -> list[str]:
    """The files that the call writes and that none of the plans names."""
    if not call.paths_written:
        return []
    located = [call.workspace.locate(path) for path in call.files_written]
    spelled = dict.fromkeys([*located, *map(call.workspace.locate, call.paths_written)])
    if settings := [path for path in spelled if _installs_hook(path)]:
        named = call.workspace.patterns(name for plan in plans for name in coverage.names(plan))
        settings = [path for path in settings if not _names(named, path)]
    return list(dict.fromkeys([*settings, *coverage.unplanned(plans, call, located)]))


def objection(agent: Agent, plans: list[Plan], call: Call, unplanned_paths: list[str]) -> str | None:
    plan = plans[0]
    withheld = {each: coverage.withheld(each, call.workspace) for each in plans}
    ask = _how_to_ask(plan)
    for path in unplanned_paths:
        shown = f"`{shortened(path)}`"
        if _installs_hook(path):
            return f"{shown} sets up Tidepool's hook, and the plan doesn't name it. {ask} Plan: {plan.url}"
        if asker := next((each for each, patterns in withheld.items() if patterns.covers(path)), None):
            return (
                f"{shown} is named only by a modification that a person has not approved. "
                f"Leave it alone, and call plan_status to see the decision. Plan: {asker.url}"
            )
        if agent.strict and not call.is_scratch(path):
            return f"This agent is strict, and the plan doesn't name {shown}. {ask} Plan: {plan.url}"
    return None


def _how_to_ask(plan: Plan) -> str:
    if plan.steps_done < plan.steps_total or (plan.steps_total and plan.review == Plan.Review.SENT_BACK):
        return "Call plan_modify with it in `new_files`, and wait for a person to approve."
    return "The plan has no open step to change, so call plan_complete, and then submit a plan that names it."


def _names(patterns: Patterns, path: str) -> bool:
    pattern = patterns.covering(path)
    # A catch-all such as `.`, `~` or `*.json` doesn't show a reviewer that the hook is at stake.
    return pattern is not None and (not _installs_hook(path) or _installs_hook(pattern))


def _installs_hook(path: str) -> bool:
    path = f"/{path.lower()}"  # macOS and Windows ignore case
    while is_glob(name := path.rpartition("/")[2]):
        if not name.startswith("*") and any(fnmatchcase(top, name) for top in _TOP_NAMES):
            return True
        path = path.rpartition("/")[0]
    return path.endswith(_SETTINGS_FOLDERS) or any(ending in f"{path}/" for ending in _SETTINGS)
