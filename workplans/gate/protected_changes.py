"""Flagging a change to a protected path that the gate could not see beforehand, such as one made by a script."""

from collections.abc import Iterable

from tidepool.protocol import statuses
from workplans.events.actors import AgentActor
from workplans.events.log import record
from workplans.gate import breaches
from workplans.models import Deviation, Plan
from workplans.plans.clearance import Clearance
from workplans.protection import rules
from workplans.sessions.origins import Origin
from workplans.support.database import writing
from workplans.support.text import listed, shortened

ACTION = "file.protected_changed"


def note_under_plan(actor: AgentActor, plan: Plan, origin: Origin, paths: list[str]) -> None:
    """Inside a transaction: these files have a new version in the plan's diff. Each is flagged once."""
    if not (files := _not_allowed(actor, origin, paths, plan)):
        return
    kind = Deviation.Kind.UNAPPROVED_WRITE
    flagged = {path for known in plan.deviations.filter(kind=kind).values_list("files", flat=True) for path in known}
    if new := [path for path in files if path not in flagged]:
        shown = shortened(listed(new), 500)
        description = f"A protected path changed without the approval that its rule asks for: {shown}."
        added = breaches.add(plan, kind, description, new, breached=True)
        record(actor, ACTION, plan, files=new, deviations=[added])


def note_without_plan(actor: AgentActor, origin: Origin, paths: list[str]) -> None:
    if files := _not_allowed(actor, origin, map(origin.workspace.locate_named, paths)):
        with writing(actor.agent.pk):
            record(actor, ACTION, actor.agent, files=files, session=origin.session, deviations=[])


def _not_allowed(actor: AgentActor, origin: Origin, paths: Iterable[str], own: Plan | None = None) -> list[str]:
    """Those that are protected, and that no plan which runs in that checkout may change."""
    project_id = actor.agent.project_id
    found = rules.of(project_id) if actor.agent.has_protected_paths else []
    if not (protected := {path: covering for path in paths if (covering := rules.covering(found, path))}):
        return []
    running = Plan.objects.open().filter(project=project_id, status=statuses.EXECUTING)
    plans = {*running.filter(root=origin.checkout, machine=origin.machine), *([own] if own else [])}
    clearances = [Clearance.as_stored(plan) for plan in plans]
    return sorted(
        path
        for path, covering in protected.items()
        if not any(all(each.allows(path, rule) for rule in covering) for each in clearances)
    )
