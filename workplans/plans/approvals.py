"""A yes to a plan or a modification, which a protected path may need from several people."""

from workplans.events.actors import Actor, PersonActor
from workplans.events.log import record
from workplans.models import Deviation, Plan
from workplans.plans import comments, revisions
from workplans.plans.arguments import CommentDraft
from workplans.protection import quorum
from workplans.support.errors import PersonRequired


def give(actor: Actor, plan: Plan, modification: Deviation | None, note: str) -> list[str] | None:
    """Inside a transaction. None if more are needed, and then this one has been stored.

    Otherwise the caller goes on to approve. It gets the names of all who approved, or none if no rule applied.
    """
    before = quorum.of(plan, modification)
    if not isinstance(actor, PersonActor):
        if before.reached:
            record(actor, "plan.self_decision_refused", plan, tool="plan_approve")
            raise PersonRequired(
                f"A relayed yes never counts for a protected path, and {before.demands}. "
                f"Ask the user to decide at {plan.url} , and change nothing yet.",
                on_record=True,
            )
        return []
    after = before.with_yes(actor.name)
    if after.is_met:
        return after.approvers if after.reached or before.said_yes else []
    _store(actor, plan, modification, note, is_repeat=after is before)
    return None


def _store(actor: PersonActor, plan: Plan, modification: Deviation | None, note: str, *, is_repeat: bool) -> None:
    """Its note becomes a comment, which the mailbox keeps back until the matter is decided."""
    step = modification.step_number if modification else None
    comment = comments.attach(actor, plan, CommentDraft(text=note, step_id=step)) if note.strip() else None
    if is_repeat and (comment is None or plan.approvals.filter(comment=comment).exists()):
        return
    approval = plan.approvals.create(
        revision=plan.revision, modification=modification, by=actor.name, via=actor.via, comment=comment
    )
    detail = {"approval_id": approval.pk, "comment_id": approval.comment_id}
    if modification:
        record(actor, "modification.approval_given", plan, id=modification.pk, step_id=step, **detail)
    else:
        record(actor, "plan.approval_given", plan, content_hash=revisions.current_digest(plan), **detail)
