"""Dialogs that wait in a client's terminal: its own questions, permission prompts and plan approvals."""

from datetime import timedelta
from typing import Annotated, Literal

from django.utils import timezone
from pydantic import Field

from tidepool.protocol import limits
from tidepool.protocol.secrets import mask_eagerly
from workplans.events import updates
from workplans.events.actors import Actor, AgentActor, SystemActor
from workplans.events.fingerprints import fingerprint
from workplans.events.log import record
from workplans.models import Question
from workplans.models.questions import QuestionQuerySet
from workplans.sessions.tracking import find
from workplans.support.arguments import Arguments, Text
from workplans.support.database import writing
from workplans.support.text import shortened

_STILL_ON_PAGES = timedelta(minutes=10)

DialogId = Annotated[str, Field(min_length=1, max_length=64)]


class Asked(Arguments):
    text: Annotated[Text, Field(max_length=limits.DIALOG_CHARACTERS)]
    options: list[Annotated[Text, Field(max_length=limits.LABEL_CHARACTERS)]] = Field([], max_length=limits.OPTIONS)
    multiple: bool = False


class Dialog(Arguments):
    id: DialogId
    kind: Literal["question", "permission", "approval"]
    questions: list[Asked] = Field(min_length=1, max_length=limits.OPEN_QUESTIONS)
    answerable: bool = Field(False, description="The hook can give the terminal an answer. Only for a question.")


def show(actor: AgentActor, session_key: str, dialog: Dialog) -> None:
    with writing(actor.agent.pk):
        session = find(actor.agent, session_key)
        if session.pk is None:
            session.save()
        if session.questions.filter(dialog=dialog.id).exists():
            return
        plan = session.plan if session.plan and session.plan.is_open else None
        is_question = dialog.kind == "question"
        shown = []
        for asked in dialog.questions:
            text = mask_eagerly(asked.text)
            question = session.questions.create(
                agent=actor.agent,
                project_id=actor.agent.project_id,
                plan=plan,
                kind=dialog.kind,
                dialog=dialog.id,
                answerable=dialog.answerable and is_question,
                text=text if is_question else shortened(text, limits.LABEL_CHARACTERS),
                options=asked.options,
                multiple=asked.multiple,
            )
            shown.append(_described(question))
        record(actor, "terminal.asked", plan or actor.agent, kind=dialog.kind, session=session_key, questions=shown)


def _described(question: Question) -> dict[str, object]:
    """A permission's text is a command that may hold a secret, which its fingerprint would let a reader guess."""
    words = () if question.kind == Question.Kind.PERMISSION else ("text", "options")
    fingerprints = {name: fingerprint(getattr(question, name)) for name in words}
    return updates.values(question, ("id", "dialog", "answerable", "multiple")) | fingerprints


def of(actor: AgentActor, session_key: str, ids: list[str] | None = None) -> QuestionQuerySet:
    """The questions of these dialogs, or of all the session's."""
    found = Question.objects.filter(session__agent=actor.agent, session__key=session_key).in_terminals()
    return found if ids is None else found.filter(dialog__in=ids)


def close(actor: Actor, agent_id: int, questions: QuestionQuerySet) -> None:
    if not questions.open().exists():
        return
    with writing(agent_id):
        closing = list(questions.open().select_related("plan", "agent"))
        questions.open().update(closed_at=timezone.now())
        for question in {each.dialog: each for each in closing}.values():
            ids = [each.pk for each in closing if each.dialog == question.dialog]
            is_its_own = question.plan and question.plan.agent_id == agent_id  # it may have been handed over since
            record(
                actor, "terminal.went_on", question.plan if is_its_own else question.agent, kind=question.kind, ids=ids
            )


def close_the_forgotten() -> None:
    """A terminal that is killed never says so."""
    long_ago = timezone.now() - timedelta(seconds=limits.HOOK_WAIT_SECONDS)
    old = Question.objects.in_terminals().open().filter(asked_at__lt=long_ago)
    for agent_id in set(old.values_list("agent", flat=True)):
        close(SystemActor("server"), agent_id, old.filter(agent=agent_id))


def delete_old_permissions() -> None:
    """Each holds the start of a command, which nobody needs once the terminal has gone on."""
    over = Question.objects.filter(kind=Question.Kind.PERMISSION, closed_at__lt=timezone.now() - _STILL_ON_PAGES)
    for agent_id in set(over.values_list("agent", flat=True)):
        with writing(agent_id):
            over.filter(agent=agent_id).delete()
