"""Moving a plan to a status, with all that goes with it."""

from django.utils import timezone

from tidepool.protocol import statuses
from workplans.events.actors import Actor
from workplans.events.log import record
from workplans.models import Deviation, Plan
from workplans.models.questions import QuestionQuerySet
from workplans.support.database import writing


def move(actor: Actor, plan: Plan, status: str) -> None:
    """Saves the plan. The caller records the event that explains the move."""
    now = timezone.now()
    plan.status, plan.active_at = status, now
    if plan.is_open:
        plan.ended_at, plan.in_force = None, True  # a result that is sent back opens its plan again
    else:
        plan.ended_at = plan.ended_at or now
        # After a reject or a cancel the gate goes on refusing until the agent has been told.
        plan.in_force = status != statuses.COMPLETED
        for modification in plan.deviations.pending():
            withdraw(actor, plan, modification)
        withdraw_questions(actor, plan.questions.filter(dialog=""))  # a terminal goes on showing its own
    save_with_wait(plan)


def release(actor: Actor, plan: Plan) -> None:
    """End the hold of a plan that a person stopped, now that the agent is being told."""
    if plan.in_force and not plan.is_open:
        with writing(plan.agent_id):
            plan.in_force = False
            if Plan.objects.filter(pk=plan.pk, in_force=True).update(in_force=False):
                record(actor, "plan.released", plan)


def withdraw_questions(actor: Actor, questions: QuestionQuerySet) -> None:
    """Closes the open ones, since no conversation is left to take their answers."""
    for question in questions.open():
        question.closed_at = timezone.now()
        question.save(update_fields=["closed_at"])
        record(actor, "question.withdrawn", question.plan or question.agent, id=question.pk)


def withdraw(actor: Actor, plan: Plan, modification: Deviation) -> None:
    modification.status = Deviation.Status.WITHDRAWN
    modification.save(update_fields=["status"])
    record(actor, "modification.withdrawn", plan, id=modification.pk, step_id=modification.step_number)


def save_with_wait(plan: Plan) -> None:
    """`waiting_since` is when a person was first needed, for the plan or one of its modifications."""
    if plan.status in statuses.WAITING:
        plan.waiting_since = plan.waiting_since or timezone.now()
    elif plan.status == statuses.EXECUTING:
        pending = plan.deviations.pending()
        plan.waiting_since = pending.values_list("created_at", flat=True).first()
    else:
        plan.waiting_since = None
    plan.save()
