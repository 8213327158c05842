"""Other open plans of a project that touch the same files."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Q

from tidepool.protocol import limits
from workplans.models import Checkout, Plan, PlanFile
from workplans.support.paths import Patterns, folders_of, is_glob

# Each glob is tried on each path, so both are bounded. Plain paths and folders are not.
_MOST_GLOBS = 20
_MOST_PATHS_PER_GLOB = 500


@dataclass(frozen=True)
class Overlap:
    plan: Plan
    paths: list[str]


def of(plan: Plan, paths: Sequence[str]) -> list[Overlap]:
    others = (
        Plan.objects.open().filter(project=plan.project_id).exclude(pk=plan.pk).exclude(_in_another_repository(plan))
    )
    named = PlanFile.objects.filter(plan__in=others).paths().order_by().values_list("plan_id", "path")
    ours = _Footprint(paths)
    shared = defaultdict(list)
    for plan_id, path in named[: limits.PLAN_FILES]:
        if ours.meets(path):
            shared[plan_id].append(path)
    if not shared:
        return []
    plans = Plan.objects.select_related("agent").filter(pk__in=shared).order_by("pk")
    return [Overlap(other, shared[other.pk]) for other in plans]


def _in_another_repository(plan: Plan) -> Q:
    """`connect` gives each repository on a machine its own agent. Clones are known once both have changes."""
    if not (plan.machine and plan.root):
        return Q()
    known = Checkout.objects.exclude(repository="")
    clones = known.filter(repository__in=known.filter(plan__agent=plan.agent_id).values("repository"))
    same = Q(agent=plan.agent_id) | Q(root=plan.root) | Q(agent__in=clones.values("plan__agent"))
    return Q(machine=plan.machine) & ~same


class _Footprint:
    def __init__(self, paths: Sequence[str]) -> None:
        self._paths = paths[:_MOST_PATHS_PER_GLOB]
        self._named = set(paths)
        globs = [path for path in paths if is_glob(path)][:_MOST_GLOBS]
        self._patterns = Patterns([*globs, *(path for path in paths if not is_glob(path))])
        self._folders = {".", *folders_of(paths)} if paths else set()
        self._globs_met: dict[str, bool] = {}

    def meets(self, theirs: str) -> bool:
        """Either side may be the folder or the glob that covers the other."""
        if theirs in self._named or theirs in self._folders or self._patterns.covers(theirs):
            return True
        if is_glob(theirs) and theirs not in self._globs_met and len(self._globs_met) < _MOST_GLOBS:
            self._globs_met[theirs] = any(map(Patterns([theirs]).covers, self._paths))
        return self._globs_met.get(theirs, False)
