"""A reviewer's comments on a plan."""

from typing import Any

from django.db.models import Q

from workplans.accounts import access
from workplans.events import updates
from workplans.events.actors import PersonActor
from workplans.events.fingerprints import fingerprint
from workplans.events.log import record
from workplans.models import Comment, FileChange, Plan
from workplans.plans import places
from workplans.plans.arguments import CommentDraft, CommentText
from workplans.support import patches
from workplans.support.errors import Forbidden, Invalid, NotFound, WrongState
from workplans.support.paths import Workspace, path_key
from workplans.support.text import shortened

_LONGEST_LINE = 1000


def add(actor: PersonActor, plan_key: str, draft: CommentDraft) -> Comment:
    with access.reviewing(actor, plan_key) as plan:
        return attach(actor, plan, draft)


def attach(actor: PersonActor, plan: Plan, draft: CommentDraft) -> Comment:
    """Inside a transaction. A comment belongs to the revision that its writer read, whose step ids it uses."""
    revision = plan.revision if draft.revision is None else draft.revision
    if revision > plan.revision:
        raise Invalid.at({"revision": f"The plan's latest revision is {plan.revision}."})
    read = places.of(plan, revision) if draft.step_id is not None or draft.quote else None
    if draft.step_id is not None and not (read and draft.step_id in read.steps):
        raise Invalid.at({"step_id": f"Revision {revision} has no step {draft.step_id}."})
    fields = {
        "revision": revision,
        "kind": Comment.Kind.ASK if draft.ask else Comment.Kind.COMMENT,
        "step_number": draft.step_id,
        "quote": draft.quote,
        "occurrence": draft.occurrence,
        "text": draft.text,
        "by": actor.name,
        **_place_in_code(plan, draft),
    }
    # The same comment sent twice is stored once. If it was delivered before the last decision, it counts as new.
    since_the_decision = Q(collected_at=None) | Q(at__gt=plan.decision.at) if plan.decision else Q()
    if same := plan.comments.filter(since_the_decision, **{"path": "", "line": None, **fields}).first():
        return same
    in_words = read.describe(draft.step_id, draft.quote, draft.occurrence) if read and not draft.path else {}
    comment = plan.comments.create(**fields, **in_words)
    # A line of code stays out of the record, because code must expire and events never do.
    place = {"path": comment.path, "line": comment.line, "side": comment.side} if comment.path else {}
    quote = "" if comment.path else comment.quote
    said = {"step_id": draft.step_id, "quote": quote, "text": draft.text, "ask": draft.ask}
    anchor = {
        **updates.values(comment, ("revision", "occurrence", "source_line", "version")),
        **{name: fingerprint(getattr(comment, name)) for name in ("step_text", "heading")},
        **({"quote": fingerprint(comment.quote)} if comment.path else {}),
    }
    record(actor, "comment.added", plan, id=comment.pk, **said, **place, anchor=anchor)
    return comment


def _place_in_code(plan: Plan, draft: CommentDraft) -> dict[str, Any]:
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


def edit(actor: PersonActor, plan_key: str, comment_id: int, change: CommentText) -> Comment:
    with access.reviewing(actor, plan_key) as plan:
        comment = _own_and_undelivered(actor, plan, comment_id)
        if comment.text != change.text:
            comment.text = change.text
            comment.save(update_fields=["text"])
            record(actor, "comment.edited", plan, id=comment.pk, text=comment.text)
    return comment


def follow_up(actor: PersonActor, plan_key: str, comment_id: int, change: CommentText) -> Comment:
    """A new comment in the place of one that can no longer be changed."""
    with access.reviewing(actor, plan_key) as plan:
        first = _get(plan, comment_id)
        place = {"revision": first.revision, "step_id": first.step_number, "occurrence": first.occurrence}
        code = {"path": first.path, "line": first.line, "side": first.side or None}
        said = {"text": change.text, "quote": first.quote, "ask": first.kind == Comment.Kind.ASK}
        return attach(actor, plan, CommentDraft.read({**place, **code, **said}))


def delete(actor: PersonActor, plan_key: str, comment_id: int) -> None:
    with access.reviewing(actor, plan_key) as plan:
        _own_and_undelivered(actor, plan, comment_id).delete()
        record(actor, "comment.deleted", plan, id=comment_id)


def _get(plan: Plan, comment_id: int) -> Comment:
    comment = plan.comments.filter(pk=comment_id).first()
    if comment is None:
        raise NotFound(f"The plan has no comment {comment_id}. It may have been deleted.")
    return comment


def _own_and_undelivered(actor: PersonActor, plan: Plan, comment_id: int) -> Comment:
    comment = _get(plan, comment_id)
    if comment.by != actor.name or comment.kind == Comment.Kind.EDIT:
        raise Forbidden("Only its author can change a comment, and nobody can change the note of an edit.")
    if not comment.can_change:
        raise WrongState("The agent already has this comment, so it can't be changed. Add another that corrects it.")
    return comment
