"""What was delivered, beside what was approved. It is computed from the plan, its diff and its check runs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from workplans.delivery import diff
from workplans.delivery.diff import Diff
from workplans.evidence import checks, tried
from workplans.evidence.checks import Check
from workplans.models import Decision, Deviation, Plan, PlanStep
from workplans.plans import coverage
from workplans.support.paths import Patterns, Workspace, folders_of, is_glob, normalised_names

_MOST_GLOBS = 100  # each is tried on each changed file


@dataclass(frozen=True)
class Delivery:
    plan: Plan
    steps: Sequence[PlanStep]
    deviations: Sequence[Deviation]
    decisions: Sequence[Decision]

    @cached_property
    def diff(self) -> Diff:
        return diff.of(self.plan)

    @cached_property
    def checks(self) -> list[Check]:
        return tried.mark(self.plan, checks.of(self.plan, self.steps))

    @property
    def passed(self) -> list[Check]:
        return [check for check in self.checks if check.evidence == PlanStep.Evidence.OBSERVED]

    @cached_property
    def named(self) -> Patterns | None:
        return coverage.named(self.plan)

    @cached_property
    def unplanned(self) -> list[str]:
        """A rename changes two paths, and either may be the one that the plan does not name."""
        paths = (path for file in self.diff.files if file.planned is False for path in file.row.paths)
        return [path for path in dict.fromkeys(paths) if self.named and not self.named.covers(path)]

    @property
    def knows_unplanned(self) -> bool:
        """It takes sight of every change, and a list of files to hold them against."""
        return self.diff.complete and self.named is not None

    @cached_property
    def asked_for(self) -> list[str]:
        """Unplanned writes that the gate passed, where no hook could say whether they happened."""
        if self.plan.checkout_watched or self.named is None:
            return []
        asked = [each.files[0] for each in self.of_kind(Deviation.Kind.UNPLANNED_FILE) if each.applies]
        return [path for path in asked if path not in self._changed and not self.named.covers(path)]

    @cached_property
    def untouched(self) -> list[str]:
        """Only once the plan has ended, and only if every change was seen."""
        if self.plan.is_open or not self.diff.complete:
            return []
        return self._not_among(list(self.plan.files.paths().values_list("path", flat=True)), self._changed)

    @cached_property
    def unreported(self) -> set[int]:
        """The steps that the agent never reported, though their files changed while no other step was under way."""
        done = [step for step in self.steps if step.status == PlanStep.Status.COMPLETED]
        if self.plan.is_open or len(done) == len(self.steps):
            return set()
        explained, moments = self._patterns(path for step in done for path in step.files), {s.moment for s in done}
        changed = {
            path
            for file in self.diff.files
            for path in file.row.paths
            if file.row.since not in moments or not explained.covers(path)
        }
        left = (step for step in self.steps if step.status != PlanStep.Status.COMPLETED)
        named = {step.number: normalised_names(step.files) for step in left}
        unchanged = set(self._not_among([path for paths in named.values() for path in paths], changed))
        return {number for number, paths in named.items() if not unchanged.issuperset(paths)}

    @property
    def lines_added(self) -> int:
        return sum(file.added or 0 for file in self.diff.files)

    @property
    def lines_removed(self) -> int:
        return sum(file.removed or 0 for file in self.diff.files)

    def of_kind(self, kind: str) -> list[Deviation]:
        return [deviation for deviation in self.deviations if deviation.kind == kind]

    def decided(self, kind: str) -> list[Decision]:
        return [decision for decision in self.decisions if decision.kind == kind]

    @cached_property
    def _changed(self) -> set[str]:
        return {path for file in self.diff.files for path in file.row.paths}

    @cached_property
    def _real_paths(self) -> dict[str, str]:
        return {path: real for path, real in self.plan.files.values_list("path", "real_path") if real}

    def _patterns(self, named: Iterable[str]) -> Patterns:
        paths = normalised_names(named)
        return Workspace(self.plan.root).patterns([*paths, *filter(None, map(self._real_paths.get, paths))])

    def _not_among(self, named: list[str], changed: set[str]) -> list[str]:
        touched = {*changed, *folders_of(list(changed)), *(["."] if changed else [])}
        at_root = Workspace(self.plan.root)
        unmet = [path for path in named if touched.isdisjoint({at_root.locate(path), self._real_paths.get(path)})]
        globs = [path for path in unmet if is_glob(path)]
        met = {glob for glob in globs[:_MOST_GLOBS] if any(map(self._patterns([glob]).covers, changed))}
        met.update(globs[_MOST_GLOBS:])  # nothing is claimed of those that were not tried
        return [path for path in unmet if path not in met]


def of(plan: Plan) -> Delivery:
    return Delivery(plan, list(plan.steps.all()), list(plan.deviations.all()), list(plan.decisions.all()))
