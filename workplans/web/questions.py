"""The forms that answer or dismiss an agent's question, in the inbox and on a plan's page."""

from django.http import HttpResponse
from django.shortcuts import redirect, render

from workplans.events.actors import PersonActor
from workplans.models import Question
from workplans.plans import questions
from workplans.plans.arguments import CommentText
from workplans.support.errors import Invalid, WrongState
from workplans.web.pages import HtmxRequest, for_people, typed


@for_people("POST")
def answer(request: HtmxRequest, actor: PersonActor, question_id: str) -> HttpResponse:
    question = questions.for_reviewer(actor, int(question_id))
    # Options are sent by number, since a form would change the line breaks in their words.
    picked = set(request.POST.getlist("option"))
    lines = [option for number, option in enumerate(question.options) if str(number) in picked]
    if own_words := typed(request.POST.get("answer", "")).strip():
        lines.append(own_words)
    if not lines:
        raise Invalid("Pick an option or type an answer." if question.options else "Type an answer first.")
    try:
        question = questions.answer(actor, question.pk, CommentText(text="\n".join(lines)))
    except WrongState:
        question.refresh_from_db()
        if not (request.htmx and question.closed_at):
            raise
        return _row(request, question, "late")
    return _row(request, question, "sent")


@for_people("POST")
def dismiss(request: HtmxRequest, actor: PersonActor, question_id: str) -> HttpResponse:
    return _row(request, questions.dismiss(actor, int(question_id)), "dismissed")


def _row(request: HtmxRequest, question: Question, outcome: str) -> HttpResponse:
    """The outcome is for questions.js, which clears the typed text only once it has been sent."""
    if not request.htmx:
        return redirect(question.plan if question.plan and "on_plan" in request.GET else "inbox")
    context = {"question": question, "can_answer": True, "on_plan": "on_plan" in request.GET}
    response = render(request, "parts/question.html", context)
    response["Tidepool-Outcome"] = outcome
    return response
