"""Reviewing what a plan delivered: what Accept and Send back require, and the lines that comments point at."""

from typing import Any

from tidepool.protocol import statuses
from workplans.events import updates
from workplans.events.actors import Actor
from workplans.models import Comment, Decision, Deviation, FileChange, Plan, PlanStep, Question
from workplans.plans import wording
from workplans.plans.arguments import CommentDraft
from workplans.support import patches
from workplans.support.errors import Invalid, StaleDigest, WrongState
from workplans.support.paths import Workspace, path_key
from workplans.support.text import shortened

_LONGEST_LINE = 1000


def require_reviewable(plan: Plan, digest: str) -> None:
    if not digest:
        raise Invalid.at({"digest": "Required: the digest of the changes that you read."})
    if plan.review != Plan.Review.PENDING:
        state = "has no result that waits for review" if plan.status == statuses.COMPLETED else f"is {plan.status}"
        raise WrongState(
            f"The plan {state}, so that decision does not apply. {wording.last_decision(plan)} "
            f"See where it stands: {plan.url}"
        )
    if digest != plan.file_changes.current().digest():
        raise StaleDigest(f"The changes are no longer those that you read. Read them, then decide: {plan.url}changes/")


def require_words(plan: Plan, note: str) -> None:
    """An agent can do nothing with a bare Send back."""
    if not (note.strip() or plan.comments.filter(collected_at=None) or plan.comments.filter(at__gte=plan.ended_at)):
        raise Invalid.at({"note": "Say what the agent should change, here or in a comment."})


def reopen(actor: Actor, plan: Plan) -> list[int]:
    """Start another round of work. Returns the skipped steps, which are open again. The caller saves the plan."""
    skipped = plan.steps.filter(status=PlanStep.Status.SKIPPED)
    numbers = list(skipped.values_list("number", flat=True))
    skipped.update(status=PlanStep.Status.PENDING)
    plan.deviations.filter(kind=Deviation.Kind.SKIPPED_STEP).update(status=Deviation.Status.WITHDRAWN)
    # A session with an open plan hears only of that plan's questions.
    updates.move_questions(
        actor, plan.agent, Question.objects.filter(session__plan=plan, plan=None, collected_at=None), plan
    )
    plan.review, plan.moment = Plan.Review.SENT_BACK, plan.moment + 1
    return numbers


def unheard_send_back(plan: Plan) -> Decision | None:
    if plan.review != Plan.Review.SENT_BACK:
        return None
    return plan.decisions.filter(kind=Decision.Kind.SEND_BACK, collected_at=None).last()


def place_of(plan: Plan, draft: CommentDraft) -> dict[str, Any]:
    """A comment's fields that say which file and line it is on. A line's text is its quote."""
    if not draft.path:
        if draft.line is not None:
            raise Invalid.at({"path": "Required with `line`: the file that the line is in."})
        return {}
    path = Workspace(plan.root).locate(draft.path)
    versions = plan.file_changes.filter(path_key=path_key(path)) or plan.file_changes.filter(old_path=path)
    file = max(versions, key=lambda row: (row.until is None, bool(row.status), row.pk), default=None)
    if file is None and draft.quote and draft.line is None:  # it was put back while the comment was written
        return {"path": path}
    if file is None:
        raise Invalid.at({"path": "That file is not among the plan's changes."})
    if draft.line is None:
        return {"path": path, "version": file.version}
    side = draft.side or (Comment.Side.OLD if file.status == FileChange.Status.DELETED else Comment.Side.NEW)
    # A reader of one step's changes sees other line numbers than the whole diff has, and so sends the text.
    text = draft.quote or patches.line_text(file.patch, draft.line, old=side == Comment.Side.OLD) or ""
    quote = shortened(text, _LONGEST_LINE)
    return {"path": path, "version": file.version, "line": draft.line, "side": side, "quote": quote}
