"""A plan's steps as its page lists and draws them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from zlib import crc32

from workplans.delivery.report import Delivery
from workplans.models import Comment, PlanStep
from workplans.plans import wording
from workplans.plans.content import Content

_RUN = 25


@dataclass(frozen=True, slots=True)
class Row:
    step: PlanStep
    comments: Sequence[Comment]
    state: str
    """The step's status, or more exactly `failed`, `unreported`, `asking` (a modification waits) or `next`."""
    text_before: str = ""
    """For a step that is shown in a Markdown plan's text: that text, from the step before."""

    @property
    def needs(self) -> str:
        """As in "steps 1, 2"."""
        numbers = self.step.depends_on
        return f"step{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}"

    @property
    def evidence(self) -> str:
        """The step's evidence as it stands now, since a later run of its check can overturn what was reported."""
        if self.state == "failed":
            return "failed"
        return "observed" if self.step.evidence == "failed" else self.step.evidence


def as_written(content: Content) -> list[PlanStep]:
    """An earlier revision's steps, which have no rows of their own any more."""
    fields = ("description", "files", "depends_on", "verification")
    return [PlanStep(number=step["id"], **{name: step[name] for name in fields}) for step in content["steps"]]


def rows(
    steps: Sequence[PlanStep],
    comments: Mapping[int, Sequence[Comment]],
    asking: Collection[int | None],
    running: bool,
    delivery: Delivery | None,
) -> list[Row]:
    open_steps = {step.number: step.depends_on for step in steps if step.status == PlanStep.Status.PENDING}
    upcoming = wording.next_step(open_steps, asking) if running else None
    failed = failing(delivery) if delivery else set()

    def state(step: PlanStep) -> str:
        if step.number in failed:
            return "failed"
        if delivery and step.number in delivery.unreported:
            return "unreported"
        return "asking" if step.number in asking else "next" if step.number == upcoming else str(step.status)

    return [Row(step, comments.get(step.number, ()), state(step)) for step in steps]


def failing(delivery: Delivery) -> set[int]:
    """The numbers of the completed steps whose check failed the last time that it ran."""
    return {
        step.number
        for check in delivery.checks
        for step in check.steps
        if check.failure and step.status == PlanStep.Status.COMPLETED
        if not check.is_in_doubt or step.evidence == PlanStep.Evidence.FAILED
    }


def checksums(step_rows: Sequence[Row], *, can_comment: bool) -> str:
    """One checksum for each run of rows. An open page sends them back, and unchanged runs are not sent again."""
    states = (" ".join(row.state for row in run) for run in _runs(step_rows))
    return "-".join(f"{crc32(f'{can_comment} {state}'.encode()):x}" for state in states)


def unchanged(step_rows: Sequence[Row], current_sums: str, seen_sums: str) -> set[int]:
    """Numbers of the steps that need not be sent again. A step with comments is always sent, since those change."""
    runs = zip(_runs(step_rows), current_sums.split("-"), seen_sums.split("-"), strict=False)
    return {row.step.number for run, current, seen in runs if current == seen for row in run if not row.comments}


def _runs(step_rows: Sequence[Row]) -> list[Sequence[Row]]:
    return [step_rows[start : start + _RUN] for start in range(0, len(step_rows), _RUN)]
