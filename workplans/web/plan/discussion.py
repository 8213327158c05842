"""Where each comment belongs in the revision that is being read."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from workplans.models import Comment, Plan, PlanRevision
from workplans.web.diff.revisions import match_steps

_MOST_REVISIONS = 10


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
