"""Adding a reviewer's comment to a plan."""

from workplans.events.actors import PersonActor
from workplans.events.log import record
from workplans.models import Comment, Plan
from workplans.plans.arguments import CommentDraft
from workplans.support.errors import Invalid


def attach(actor: PersonActor, plan: Plan, draft: CommentDraft) -> Comment:
    """Inside a transaction. A comment belongs to the revision that its writer read, whose step ids it uses."""
    revision = plan.revision if draft.revision is None else draft.revision
    if revision > plan.revision:
        raise Invalid.at({"revision": f"The plan's latest revision is {plan.revision}."})
    if draft.step_id is not None and not _has_step(plan, revision, draft.step_id):
        raise Invalid.at({"step_id": f"Revision {revision} has no step {draft.step_id}."})
    comment = plan.comments.create(
        revision=revision,
        step_number=draft.step_id,
        quote=draft.quote,
        occurrence=draft.occurrence,
        text=draft.text,
        by=actor.name,
    )
    record(actor, "comment.added", plan, id=comment.pk, step_id=draft.step_id, quote=draft.quote, text=draft.text)
    return comment


def _has_step(plan: Plan, revision: int, number: int) -> bool:
    if revision >= plan.submitted_revision:
        return plan.steps.filter(number=number).exists()
    earlier = plan.revisions.filter(number=revision).first()
    return bool(earlier and any(step["id"] == number for step in earlier.content["steps"]))
