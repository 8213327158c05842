"""A plan's steps as its page lists and draws them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from workplans.models import Comment, PlanStep
from workplans.plans.content import Content
from workplans.review.graph import Graph, Node


@dataclass(frozen=True, slots=True)
class Row:
    step: PlanStep
    comments: Sequence[Comment]
    state: str
    """The step's status, or more exactly `failed`, `asking` (a modification waits) or `next`."""


@dataclass(frozen=True)
class Drawing:
    layout: Graph
    nodes: list[tuple[Node, Row]]


def as_written(content: Content) -> list[PlanStep]:
    """An earlier revision's steps, which have no rows of their own any more."""
    fields = ("description", "files", "depends_on", "verification")
    return [PlanStep(number=step["id"], **{name: step[name] for name in fields}) for step in content["steps"]]


def rows(
    steps: Sequence[PlanStep], comments: Mapping[int, Sequence[Comment]], asking: Collection[int | None], running: bool
) -> list[Row]:
    open_steps = {step.number for step in steps if step.status == PlanStep.Status.PENDING}
    free = open_steps.difference(asking) if running else set()
    upcoming = next((step for step in steps if step.number in free and open_steps.isdisjoint(step.depends_on)), None)

    def state(step: PlanStep) -> str:
        if step.evidence == PlanStep.Evidence.FAILED:
            return "failed"
        return "asking" if step.number in asking else "next" if step is upcoming else str(step.status)

    return [Row(step, comments.get(step.number, ()), state(step)) for step in steps]


def drawn(layout: Graph, step_rows: Sequence[Row]) -> Drawing:
    by_number = {row.step.number: row for row in step_rows}
    return Drawing(layout, [(node, by_number[node.id]) for node in layout.nodes])
