"""What was delivered, beside what was approved."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from workplans.models import Decision, Deviation, FileChange, Plan, PlanStep
from workplans.sessions import tracking
from workplans.support.paths import Patterns, Workspace, folders_of, is_glob

_MOST_GLOBS = 100  # each is tried on each changed file


@dataclass(frozen=True)
class Delivery:
    plan: Plan
    approval: Decision | None
    steps: Sequence[PlanStep]
    deviations: Sequence[Deviation]
    named_paths: Sequence[str]
    changes: Sequence[FileChange]

    @property
    def has_exceptions(self) -> bool:
        found = (
            self.breaches,
            self.failed,
            self.undone,
            self.unplanned,
            self.modifications,
            self.admitted,
            self.reported,
        )
        return any(found) or self.may_have_gone_on or bool(self.untouched and not self.plan.is_open)

    @cached_property
    def may_have_gone_on(self) -> bool:
        return bool(tracking.possible_successors(self.plan))

    @cached_property
    def breaches(self) -> list[Deviation]:
        return [deviation for deviation in self.deviations if deviation.is_breach]

    @cached_property
    def failed(self) -> list[PlanStep]:
        return self._with_evidence(PlanStep.Evidence.FAILED)

    @cached_property
    def reported(self) -> list[PlanStep]:
        return self._with_evidence(PlanStep.Evidence.REPORTED)

    @cached_property
    def observed(self) -> list[PlanStep]:
        return self._with_evidence(PlanStep.Evidence.OBSERVED)

    @cached_property
    def undone(self) -> list[PlanStep]:
        """Skipped by the agent, or still open when a person cancelled the plan."""
        return [] if self.plan.is_open else [step for step in self.steps if step.status != PlanStep.Status.COMPLETED]

    @cached_property
    def unplanned(self) -> list[Deviation]:
        return self._of_kind(Deviation.Kind.UNPLANNED_FILE)

    @property
    def knows_unplanned(self) -> bool:
        """It takes a hook to see the writes, and a list of files to hold them against."""
        has_list = bool(self.named_paths) or not self.plan.from_markdown
        return bool(self.unplanned) or (has_list and (self.plan.gated or self.plan.checkout_watched))

    @cached_property
    def admitted(self) -> list[Deviation]:
        return self._of_kind(Deviation.Kind.REPORTED)

    @cached_property
    def modifications(self) -> list[Deviation]:
        asked = self._of_kind(Deviation.Kind.MODIFICATION)
        return [change for change in asked if change.status != Deviation.Status.PENDING]

    @cached_property
    def untouched(self) -> list[str]:
        if not self.plan.checkout_watched:
            return []  # a file that seems untouched may have been written through the shell
        changed = [change.path for change in self.changes]
        touched = {".", *changed, *folders_of(changed)}
        at_root = Workspace(self.plan.root)
        located = {path: at_root.locate(path) for path in self.named_paths}
        unmet = {path: place for path, place in located.items() if place not in touched}
        globs = [path for path in unmet if is_glob(path)][:_MOST_GLOBS]
        met = {glob for glob in globs if any(map(Patterns([unmet[glob]]).covers, changed))}
        return [path for path in unmet if path not in met]

    @property
    def lines_added(self) -> int:
        return sum(change.lines_added or 0 for change in self.changes)

    @property
    def lines_removed(self) -> int:
        return sum(change.lines_removed or 0 for change in self.changes)

    def _with_evidence(self, evidence: str) -> list[PlanStep]:
        return [step for step in self.steps if step.evidence == evidence]

    def _of_kind(self, kind: str) -> list[Deviation]:
        return [
            deviation
            for deviation in self.deviations
            if deviation.kind == kind and (deviation.applies or kind == Deviation.Kind.MODIFICATION)
        ]


def of(plan: Plan) -> Delivery:
    return Delivery(
        plan,
        plan.decisions.filter(kind=Decision.Kind.APPROVE).last(),
        list(plan.steps.all()),
        list(plan.deviations.all()),
        list(plan.files.paths().values_list("path", flat=True)),
        list(plan.file_changes.current().defer("patch").order_by("path")),
    )


def how_it_changed(unplanned: Deviation) -> str:
    """The rest of the sentence that starts with the file's path."""
    return unplanned.description.removeprefix(unplanned.files[0]).strip()
