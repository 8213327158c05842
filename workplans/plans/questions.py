"""Questions, both ways: `plan_ask` and a person's answer, and `plan_reply` to a reviewer's comment."""

from django.utils import timezone

from tidepool.protocol import limits
from workplans.accounts import access
from workplans.accounts.rate_limit import changing_call
from workplans.alerts import outbox
from workplans.events.actors import AgentActor, PersonActor
from workplans.events.log import record
from workplans.models import Plan, Question
from workplans.plans import answers, expiry, joining, status
from workplans.plans.answers import PlanAnswer
from workplans.plans.arguments import AskArguments, CommentText, ReplyArguments
from workplans.plans.mailbox import Mailbox
from workplans.sessions.tracking import find
from workplans.support.database import writing
from workplans.support.errors import Invalid, NotFound, WrongState


def ask(actor: AgentActor, arguments: AskArguments) -> PlanAnswer:
    agent = actor.agent
    with changing_call(actor):
        plan = joining.joined(actor, arguments)
        session = find(agent, arguments.session)
        if session.pk is None:
            session.save()
        # A retry gets the same question back. Once the model has heard an answer, the same words ask anew.
        asked = [each for each in Mailbox(plan, session).questions if each.collected_at is None]
        if not any((each.text, each.options) == (arguments.question, arguments.options) for each in asked):
            if sum(each.closed_at is None for each in asked) >= limits.OPEN_QUESTIONS:
                raise WrongState(
                    f"{limits.OPEN_QUESTIONS} questions already wait, which is the limit. Wait for answers."
                )
            question = session.questions.create(
                agent=agent,
                project_id=agent.project_id,
                plan=plan if plan and plan.is_open else None,
                text=arguments.question,
                options=arguments.options,
            )
            detail = {"id": question.pk, "question": question.text, "options": question.options, "session": session.key}
            record(actor, "question.asked", question.plan or agent, **detail)
            outbox.add_question(question)
        return answers.deliver(actor, Mailbox(plan, session))


def answer(actor: PersonActor, question_id: int, given: CommentText) -> Question:
    """The first answer wins. Sending that same one again is no error."""
    question = for_reviewer(actor, question_id)
    if not question.answerable:
        raise WrongState("This can be answered only in the agent's terminal.")
    with writing(question.plan.agent_id if question.plan else question.agent_id):
        question.refresh_from_db()
        if (question.answered_by, question.answer) == (actor.name, given.text):
            return question
        if question.closed_at:
            fate = (
                f"{question.answered_by} has answered it"
                if question.answered_by
                else "The agent no longer waits for it"
            )
            raise WrongState(f"{fate}, so your answer was not sent.")
        if question.plan:
            expiry.pause_if_due(question.plan)
        question.answer, question.answered_by, question.closed_at = given.text, actor.name, timezone.now()
        question.save(update_fields=["answer", "answered_by", "closed_at"])
        Plan.objects.filter(pk=question.plan_id or 0).update(active_at=question.closed_at)
        record(actor, "question.answered", question.plan or question.agent, id=question.pk, answer=question.answer)
    return question


def dismiss(actor: PersonActor, question_id: int) -> Question:
    """An agent that used `plan_ask` is told, or it would wait for ever. A terminal's dialog is left as it is."""
    question = for_reviewer(actor, question_id)
    with writing(question.plan.agent_id if question.plan else question.agent_id):
        question.refresh_from_db()
        if question.closed_at:
            return question
        if not question.is_in_terminal:
            return answer(actor, question_id, CommentText(text=Question.DISMISSED))
        status.withdraw_questions(actor, question.session.questions.in_terminals().filter(dialog=question.dialog))
        question.refresh_from_db()
    return question


def for_reviewer(actor: PersonActor, question_id: int) -> Question:
    question = Question.objects.visible_to(actor.user).filter(pk=question_id).first()
    if question is None:
        raise NotFound(f"Your projects have no question {question_id}. Check the id.")
    access.require_reviewer(actor, question.project_id)
    return question


def reply(actor: AgentActor, arguments: ReplyArguments) -> PlanAnswer:
    with joining.working_on(actor, arguments) as plan:
        comment = plan.comments.filter(pk=arguments.comment_id).first()
        if comment is None:
            raise Invalid.at({"comment_id": "The plan has no such comment. plan_status lists them, each with its id."})
        _, is_new = comment.replies.get_or_create(text=arguments.text, by=actor.name)
        if is_new:
            record(actor, "comment.replied", plan, id=comment.pk, text=arguments.text)
        return answers.hand_to_agent(actor, plan)
