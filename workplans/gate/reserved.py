"""A plan that waits for a person reserves the files that it names, against every other session in its checkout."""

from collections.abc import Iterable

from django.db.models import Q

from tidepool.protocol import statuses
from workplans.gate.calls import Call
from workplans.models import Agent, Plan
from workplans.plans import wording
from workplans.sessions.origins import Origin
from workplans.sessions.standing import Standing
from workplans.support import database
from workplans.support.paths import Patterns, Workspace, folders_of, is_catch_all, is_glob
from workplans.support.text import shortened


def objection(standing: Standing, call: Call) -> tuple[str, Plan] | None:
    """Why the call can't run, and the plan that is the reason."""
    if not call.paths_written:
        return None
    handed_away = [plan for plan in standing.doubtful_plans if plan.agent_id != standing.agent.pk]
    for plan in [*waiting_in(standing.agent, call, call.files_written), *handed_away]:
        if path := next(iter(_unclaimed(standing, call, _reserved_among(plan, call))), None):
            return _reason(standing.agent, plan, path), plan
    return None


def _is_any_waiting(agent: Agent) -> bool:
    """Most calls find none. It is plain SQL, because building the QuerySet would take half of their time."""
    query = "SELECT id FROM workplans_plan WHERE project_id = %s AND status IN (%s, %s) LIMIT 1"
    return bool(database.rows(query, [agent.project_id, *statuses.WAITING]))


def waiting_in(agent: Agent, origin: Origin, paths: Iterable[str] = ()) -> list[Plan]:
    """The waiting plans of this checkout, and of any checkout that one of these absolute paths is in.

    Where a checkout or a machine is not known, only the agent's own plans are taken to be there.
    """
    if not _is_any_waiting(agent):
        return []
    plans = Plan.objects.open().filter(project=agent.project_id, status__in=statuses.WAITING)
    same_machine = Q(machine=origin.machine) | Q(agent=agent, machine="") if origin.machine else Q(agent=agent)
    if origin.checkout:
        plans = plans.filter(root__in={"", origin.checkout, *folders_of(list(paths))})
    return list(plans.filter(same_machine).order_by("pk"))


def names(plan: Plan, root: str) -> list[str]:
    """What the plan reserves, from the root. A catch-all such as `.` or `*.py` reserves nothing."""
    located = map(Workspace(root).locate_named, plan.files.paths().values_list("path", flat=True))
    return [name for name in located if not (is_catch_all(name) or root.startswith(f"{name}/"))]


def _reserved_among(plan: Plan, call: Call) -> list[str]:
    """Of the absolute paths that the call writes, those that the plan names."""
    root = (plan.root if call.checkout else "") or call.checkout
    named = names(plan, root)
    patterns = call.patterns(named, root)
    paths = call.files_written
    if call.root and call.checkout.startswith(f"{root}/"):  # a worktree inside the plan's checkout has its own files
        paths = [path for path in paths if not f"{path}/".startswith(f"{call.checkout}/")]
    located = {Workspace(root).locate(path): path for path in paths}
    reserved = [path for place, path in located.items() if patterns.covers(place)]
    if globs := [place for place in located if is_glob(place)]:  # as in `sed -i … api/*.py`
        reserved += [Workspace(root).absolute(name) for name in filter(Patterns(globs).covers, named)]
    removed = {call.meanings[path] for path in call.paths_removed}
    folders = tuple(f"{path.rstrip('/')}/" for path in paths if path in removed)  # as in `rm -r api`
    return reserved + [path for path in map(Workspace(root).absolute, named) if path.startswith(folders)]


def _unclaimed(standing: Standing, call: Call, paths: list[str]) -> list[str]:
    """Less those that the session's own approved plan names. A catch-all doesn't count here either."""
    located = [call.workspace.locate(path) for path in paths]
    if not (located and standing.plans):
        return located
    own = call.patterns([name for plan in standing.plans for name in names(plan, call.checkout)], call.checkout)
    return [path for path in located if not own.covers(path)]


def _reason(agent: Agent, plan: Plan, path: str) -> str:
    reserved = f"`{shortened(path)}` is reserved by another plan."
    if plan.status not in statuses.WAITING:
        return f"{reserved} {wording.not_its_own(plan, agent)}"
    state = "waits for a person's approval" if plan.status == statuses.AWAITING_APPROVAL else "is paused"
    return (
        f"`{shortened(path)}` is reserved by plan {plan.key}, which {state}: {plan.url} . Don't change it in any "
        "other way. Give the user that link; files that the plan doesn't name are free."
    )
