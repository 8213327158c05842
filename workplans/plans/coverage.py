"""The files that a plan names, and writes to those that it doesn't."""

from collections.abc import Iterable

from workplans.events.actors import Actor
from workplans.events.log import record
from workplans.models import Deviation, Plan
from workplans.plans import search
from workplans.sessions.origins import Origin
from workplans.support.paths import Patterns, Workspace, normalised


def names(plan: Plan) -> list[str]:
    return list(plan.files.values_list("path", flat=True))


def unplanned(plans: list[Plan], origin: Origin, located: list[str]) -> list[str]:
    """Those that none of the plans names. Links are followed only for a path that seems unplanned without them."""
    named = [name for plan in plans for name in names(plan)]
    as_written = origin.workspace.patterns(named)
    if located := [path for path in located if not as_written.covers(path)]:
        as_meant = origin.patterns(named, origin.checkout)
        return [path for path in located if not as_meant.covers(path)]
    return []


def withheld(plan: Plan, workspace: Workspace) -> Patterns:
    """What pending and rejected modifications name."""
    undecided = plan.deviations.filter(status__in=[Deviation.Status.PENDING, Deviation.Status.REJECTED])
    named = undecided.values_list("files", flat=True)
    return workspace.patterns(normalised(path.strip()) for paths in named for path in paths if path.strip())


def unrecorded(plan: Plan, paths: Iterable[str]) -> list[str]:
    """Of these unplanned paths, the ones that should be on the record and are not yet."""
    if plan.from_markdown and not plan.files.exists():
        return []  # with no list to go by, every write would count
    recorded = plan.deviations.filter(kind=Deviation.Kind.UNPLANNED_FILE).values_list("files", flat=True)
    known = {path for (path,) in recorded}
    return [path for path in dict.fromkeys(paths) if path not in known]


def record_unplanned(actor: Actor, plan: Plan, paths: Iterable[str], how: str) -> None:
    """Inside a transaction: one Deviation for each file, once. `how` completes "PATH was …"."""
    if new := unrecorded(plan, paths):
        Deviation.objects.bulk_create(
            Deviation(
                plan=plan,
                kind=Deviation.Kind.UNPLANNED_FILE,
                files=[path],
                description=f"{path} was {how}, and the plan does not name it.",
            )
            for path in new
        )
        search.index(plan)
        record(actor, "file.unplanned", plan, files=new, how=how)
