"""Where each comment is shown: in the revision that is being read, and among the changes between two revisions."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from workplans.markdown.parsing import normalise_newlines
from workplans.models import Comment, Plan, PlanRevision
from workplans.plans.content import Content
from workplans.web.diff.revisions import RevisionDiff, StepChange, diff_revisions, match_steps
from workplans.web.diff.text import LineChange

_MOST_REVISIONS = 10

_NOT_LETTERS = re.compile(r"[\W_]+")


@dataclass(frozen=True)
class Discussion:
    by_step: dict[int, list[Comment]]
    elsewhere: list[Comment]
    """On the whole plan, on a passage, or on a step that this revision no longer has."""


def placed(plan: Plan, shown: PlanRevision | None, comments: Sequence[Comment]) -> Discussion:
    number = shown.number if shown else 0
    comments = [comment for comment in comments if comment.revision <= number]
    # A modification keeps the steps' ids. A resubmission may not, so those steps are found by their content.
    same_ids_from = min(number, plan.submitted_revision)
    earlier = {c.revision for c in comments if c.step_number is not None and c.revision < same_ids_from}
    moves = {
        revision.number: match_steps(revision.content["steps"], shown.content["steps"])
        for revision in plan.revisions.filter(number__in=sorted(earlier)[-_MOST_REVISIONS:])
        if shown
    }
    by_step, elsewhere = defaultdict(list), []
    for comment in comments:
        step = comment.step_number
        if step is not None and comment.revision < same_ids_from:
            step = moves.get(comment.revision, {}).get(step)
        if step is None:
            elsewhere.append(comment)
        else:
            by_step[step].append(comment)
    return Discussion(dict(by_step), elsewhere)


@dataclass(frozen=True)
class Changes:
    diff: RevisionDiff
    steps: list[tuple[StepChange, list[Comment]]]
    lines: list[tuple[LineChange, list[Comment]]]


def changes_between(old: PlanRevision, new: Content, comments: Sequence[Comment]) -> Changes:
    diff = diff_revisions(old.content, new)
    earlier = [comment for comment in comments if comment.revision == old.number]
    by_step = defaultdict(list)
    for comment in earlier:
        if comment.step_number is not None:
            by_step[comment.step_number].append(comment)
    by_line = _by_line(old.content["markdown"] or "", [comment for comment in earlier if comment.step_number is None])
    # In a Markdown plan the lines say it all, but for steps that were commented on.
    both_markdown = old.content["markdown"] and new["markdown"]
    return Changes(
        diff,
        [
            (step, by_step.get(step.old_id, []) if step.old_id is not None else [])
            for step in diff.steps
            if step.status != "same" and (not both_markdown or step.old_id in by_step)
        ],
        [(line, by_line.get(line.old_line or 0, []) if line.status != "folded" else []) for line in diff.lines],
    )


def _by_line(markdown: str, comments: Sequence[Comment]) -> dict[int, list[Comment]]:
    """The line where each quote ends. It was taken from the rendered text, so only its letters are compared."""
    quoted = [(comment, letters) for comment in comments if (letters := _NOT_LETTERS.sub("", comment.quote))]
    lines = [_NOT_LETTERS.sub("", line) for line in normalise_newlines(markdown).split("\n")] if quoted else []
    text, ends = "".join(lines), list(accumulate(map(len, lines)))
    found = defaultdict(list)
    for comment, letters in quoted:
        start = text.find(letters)
        for _ in range(min(comment.occurrence, text.count(letters) - 1)):
            start = text.find(letters, start + len(letters))
        if start >= 0:
            found[bisect_right(ends, start + len(letters) - 1) + 1].append(comment)
    return found
