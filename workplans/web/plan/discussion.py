"""Where each comment is shown: in the revision that is being read, and among the changes between two revisions."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from workplans.models import Comment, Plan, PlanRevision
from workplans.plans import places
from workplans.plans.content import Content
from workplans.web.diff.revisions import RevisionDiff, StepChange, diff_revisions
from workplans.web.diff.text import LineChange


@dataclass(frozen=True)
class Discussion:
    by_step: dict[int, list[Comment]]
    elsewhere: list[Comment]
    """On the whole plan, on a passage, or on a step that this revision no longer has."""
    occurrences: dict[int, int | None]
    """By comment, which match of its quote to mark in this revision."""


def placed(plan: Plan, shown: PlanRevision | None, comments: Sequence[Comment]) -> Discussion:
    number = shown.number if shown else 0
    comments = [comment for comment in comments if comment.revision <= number]
    steps = places.steps_now(plan, number, comments)
    by_step, elsewhere = defaultdict(list), []
    for comment in comments:
        if (step := steps.get(comment.pk)) is None:
            elsewhere.append(comment)
        else:
            by_step[step].append(comment)
    return Discussion(dict(by_step), elsewhere, places.quotes_now(plan, shown, comments, steps) if shown else {})


@dataclass(frozen=True)
class Changes:
    diff: RevisionDiff
    steps: list[tuple[StepChange, list[Comment]]]
    lines: list[tuple[LineChange, list[Comment]]]


def changes_between(
    old: PlanRevision, new: Content, comments: Sequence[Comment], modified: Collection[int | None] = ()
) -> Changes:
    """`modified` has the ids of the steps that were changed after approval."""
    diff = diff_revisions(old.content, new)
    earlier = [comment for comment in comments if comment.revision == old.number]
    by_step = defaultdict(list)
    for comment in earlier:
        if comment.step_number is not None:
            by_step[comment.step_number].append(comment)
    by_line = _by_line(old.content["markdown"] or "", [comment for comment in earlier if comment.step_number is None])
    # In a Markdown plan the lines say it all, but for steps that were commented on, or changed after approval.
    both_markdown = old.content["markdown"] and new["markdown"]
    return Changes(
        diff,
        [
            (step, by_step.get(step.old_id, []) if step.old_id is not None else [])
            for step in diff.steps
            if step.status != "same"
            and (not both_markdown or step.old_id in by_step or (step.new_id or -1) in modified)
        ],
        [(line, by_line.get(line.old_line or 0, []) if line.status != "folded" else []) for line in diff.lines],
    )


def _by_line(markdown: str, comments: Sequence[Comment]) -> dict[int, list[Comment]]:
    """By the line where each quote ends."""
    quoted = [comment for comment in comments if comment.quote]
    lines = places.Passages.of_lines(markdown if quoted else "")
    found = defaultdict(list)
    for comment in quoted:
        if place := lines.find(comment.quote, comment.occurrence):
            found[place[1] + 1].append(comment)
    return found
