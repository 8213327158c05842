"""Reviewing what a plan delivered: what Accept and Send back require, and reopening a plan."""

from tidepool.protocol import statuses
from workplans.events import updates
from workplans.events.actors import Actor
from workplans.models import Decision, Deviation, Plan, PlanStep, Question
from workplans.plans import wording
from workplans.support.errors import Invalid, StaleDigest, WrongState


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
    """Send back needs a note or a comment, or the agent would not know what to change."""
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
