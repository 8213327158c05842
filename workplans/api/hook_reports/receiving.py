"""Acting on a hook's report, and saying where its session stands afterwards."""

from collections.abc import Callable
from dataclasses import replace
from typing import NotRequired, cast

from django.utils import timezone

from tidepool.protocol.clients import PROBE_SESSION
from tidepool.protocol.secrets import mask_secrets
from workplans.api.hook_reports import briefing, native, news, snapshots
from workplans.api.hook_reports.reports import Report
from workplans.api.waits import Wait
from workplans.delivery import changes, observed, trying
from workplans.events import updates
from workplans.events.actors import AgentActor
from workplans.gate import breaches, plan_after, protected_changes
from workplans.gate.calls import Call
from workplans.models import Plan, Session
from workplans.plans import expiry, mailbox, status
from workplans.plans.mailbox import Mailbox
from workplans.sessions import dialogs, open_calls, tracking
from workplans.sessions.origins import Origin
from workplans.sessions.standing import Standing, StandingObject
from workplans.support.database import writing
from workplans.support.errors import Invalid

# The age of a prompt is a little more by the time that its report arrives.
_CLOCK_SLACK_SECONDS = 1


class HookAnswer(StandingObject):
    agent: str
    waiting: bool
    waiting_at: NotRequired[str]
    may_be_called: NotRequired[bool]
    """A person may still say something for which the model should be woken."""
    wake: NotRequired[bool]
    answers: NotRequired[list[str]]
    handed_revision: NotRequired[int]
    """The revision whose text was handed over, or 0."""
    edited: NotRequired[str]
    """The approved Markdown, if a reviewer has edited what was `handed`."""
    revision: NotRequired[int]
    approved_seconds_ago: NotRequired[float]
    briefing: NotRequired[str]
    news: NotRequired[str]
    told: NotRequired[str]
    receipt: NotRequired[list[str]]
    advice: NotRequired[str]
    """After a run of a check: what to tell the model. It is empty if the run needs no remark."""
    watch: NotRequired[list[breaches.Watch]]
    finished: NotRequired[list[str]]
    running: NotRequired[dict[str, list[str]]]


def receive(actor: AgentActor, report: Report) -> HookAnswer | Wait:
    actor = replace(actor, sends_receipts=report.receipts)
    expiry.pause_those_of(actor.agent)
    if report.event in _LOOKING:
        tracking.note_branch(actor, report)
    respond = _LOOKING.get(report.event, _answer)
    answer = respond(actor, report)
    if not report.wait:
        return answer
    if report.event == "news" and answer["waiting"]:
        return Wait(
            actor,
            report.wait,
            until=lambda actor: not news.is_awaited(news.mail_of(_standing(actor, report))),
            then=lambda actor: _answer(actor, report),
        )
    if report.event in _LOOKING and _has_nothing_yet(answer):
        return Wait(
            actor,
            report.wait,
            until=lambda actor: not _has_nothing_yet(respond(actor, report)),
            then=lambda actor: respond(actor, report),
        )
    return answer


def _wake(actor: AgentActor, report: Report) -> HookAnswer:
    """Whether an idle model should be woken. It delivers nothing, and is no sign that the session is at work."""
    standing = _standing(actor, report)
    mail = news.mail_of(standing)
    tracking.heard_from(actor.agent)
    answer = _described(actor, standing, mail, waiting=mail.awaits_a_person)
    if standing.session.state == Session.State.CONTINUED:  # or it would work unseen, beside the one that took over
        return {**answer, "waiting": False}
    answer["may_be_called"], told = news.may_be_called(mail), news.wake_up_for(mail)
    # An answer to a part of a dialog must wait for the rest.
    if told and told != report.told and not dialogs.of(actor, report.session).open().filter(answerable=True).exists():
        answer["wake"], answer["told"] = True, told
    return answer


def _dialog_answers(actor: AgentActor, report: Report) -> HookAnswer:
    asked = list(dialogs.of(actor, report.session, report.dialogs))
    waiting = any(question.closed_at is None for question in asked)
    answer = cast(HookAnswer, {"agent": actor.name, "waiting": waiting, **_standing(actor, report).described()})
    if asked and all(question.answered_by for question in asked):
        answer["answers"], answer["receipt"] = [question.answer for question in asked], mailbox.receipt_for(asked)
    return answer


_LOOKING: dict[str, Callable[[AgentActor, Report], HookAnswer]] = {"wake": _wake, "answers": _dialog_answers}


def _has_nothing_yet(answer: HookAnswer) -> bool:
    return (answer["waiting"] or answer.get("may_be_called", False)) and not answer.get("wake")


def _described(actor: AgentActor, standing: Standing, mail: Mailbox, *, waiting: bool) -> HookAnswer:
    answer = cast(HookAnswer, {"agent": actor.name, "waiting": waiting, **standing.described()})
    if waiting:
        answer["waiting_at"] = mail.plan.url if mail.plan and mail.plan.waiting_since else mail.open_questions[-1].url
    return answer


def _answer(actor: AgentActor, report: Report) -> HookAnswer:
    if report.event == "end":
        standing = _standing(actor, report)
    else:  # a hook that still waits for a cleared conversation does not show that it is back
        standing = Standing(actor.agent, tracking.arrive(actor, report, reopens=report.event in ("start", "prompt")))
    if report.event in ("start", "prompt", "end", "went_on"):
        shown = dialogs.of(actor, report.session, report.dialogs if report.event == "went_on" else None)
        dialogs.close(actor, actor.agent.pk, shown)
    if report.prompt and standing.session.plan:
        _keep_prompt(actor, standing.session.plan, report)
    if take_in := _CHANGING_THE_SESSION.get(report.event):
        take_in(actor, report)
        standing = _standing(actor, report)
    _note_breach(actor, standing, report)
    plan = standing.plan
    advice = _note_work(actor, watched, report) if (watched := standing.at_work_on) else None
    if not (plan and plan.approved_at):
        _note_exploring(actor, standing, report)
    mail = news.mail_of(standing)
    is_briefing = report.event == "start" or report.brief
    told = None
    if report.event == "news":
        told = news.at_stop(actor, mail, report)
    elif report.event == "prompt":
        told = news.at_prompt(actor, mail, standing.session)
    elif report.event == "went_on" and report.brief:
        told, is_briefing = news.of_late_answers(actor, mail), False
    if is_briefing and not told and (plan or mail.questions):
        told = news.situation(actor, mail)
    if plan and not plan.in_force:  # the prompt has just ended a stopped plan's hold
        standing = _standing(actor, report)
    if report.session != PROBE_SESSION:
        tracking.heard_from(actor.agent, standing.plan)

    waiting = report.event in ("news", "state", "plan") and mail.awaits_a_person and not told
    answer = _described(actor, standing, mail, waiting=waiting)
    answer["watch"] = breaches.to_watch(actor.agent, report)
    if plan:
        answer["revision"] = plan.revision
    if plan and report.markdown:
        answer["handed_revision"] = native.revision_with(plan, report.markdown)
    if plan and (edited := native.edited_since(plan, report.handed)):
        answer["edited"] = edited
    if plan and plan.approved_at:
        answer["approved_seconds_ago"] = (timezone.now() - plan.approved_at).total_seconds()
    if report.snapshots:
        answer["finished"] = snapshots.finished(actor.agent, report)
    if report.snapshots and report.event == "state" and report.paths:
        answer["running"] = snapshots.running(actor.agent, report)
    if advice is not None and plan:
        answer["advice"] = advice
    if told:
        answer["receipt"], answer["told"] = told.receipt, news.state_of(mail)
    if is_briefing:
        answer["briefing"] = briefing.compose(
            standing, report, told.text if told else "", introducing=report.event == "start"
        )
    elif told:
        answer["news"] = told.text
    return answer


def _standing(actor: AgentActor, report: Report) -> Standing:
    return Standing(actor.agent, tracking.find(actor.agent, report.session))


def _keep_prompt(actor: AgentActor, plan: Plan, report: Report) -> None:
    """It stays out of the record, which could never let go of it."""
    age = (timezone.now() - plan.created_at).total_seconds()
    if not plan.prompt and plan.is_open and report.prompt_seconds_ago >= age - _CLOCK_SLACK_SECONDS:
        with writing(plan.agent_id):
            if Plan.objects.filter(pk=plan.pk, prompt="").exists():
                updates.update_plan(actor, plan, prompt=mask_secrets(report.prompt))


def _shown(actor: AgentActor, report: Report) -> None:
    if report.dialog is None:
        raise Invalid.at({"dialog": "Required with this event."})
    dialogs.show(actor, report.session, report.dialog)


def _prompted(actor: AgentActor, report: Report) -> None:
    plan_after.reset(actor, report.session)
    if report.markdown:
        native.implement(actor, report)


def _ended(actor: AgentActor, report: Report) -> None:
    with writing(actor.agent.pk):
        tracking.end(actor, report.session)
        status.withdraw_questions(actor, actor.agent.questions.filter(session__key=report.session, plan=None))


_CHANGING_THE_SESSION: dict[str, Callable[[AgentActor, Report], None]] = {
    "plan": native.hand_over,
    "todos": native.write_todos,
    "task": native.change_task,
    "prompt": _prompted,
    "dialog": _shown,
    "end": _ended,
}


def _note_breach(actor: AgentActor, standing: Standing, report: Report) -> None:
    if report.event == "disturbed":
        breaches.note_disturbed(actor, report, report.plan_id, report.disturbed)
    elif report.event == "protected":
        protected_changes.note_without_plan(actor, report, report.paths)
    elif report.event in ("ran", "wrote") and report.verdict != "passed" and (report.command or report.paths):
        tool = "run_command" if report.event == "ran" else "write_file"
        origin = report.model_dump(include=set(Origin.model_fields) - {"plan_mode", "client"})
        call = Call(tool=tool, input={"command": report.command, "path": report.paths}, **origin)
        breaches.note_call(actor, standing, call, refused=report.verdict == "refused")


def _note_exploring(actor: AgentActor, standing: Standing, report: Report) -> None:
    if report.event == "ran":
        trying.note_command(actor, standing, report, report)
    elif report.event == "wrote":
        trying.note_write(actor, standing)


def _note_work(actor: AgentActor, plan: Plan, report: Report) -> str | None:
    """Returns any advice for the model."""
    if report.checkout_watched or report.event == "changed":
        observed.note_watched(actor, plan)
    advice = None
    match report.event:
        case "ran" if not report.is_away:
            advice = observed.note_command(actor, plan, report, report)
        case "wrote":
            observed.note_write(actor, plan, report, report.paths, watched=report.checkout_watched)
        case "changed":
            place = report.model_dump(include=set(Origin.model_fields)) | {"root": report.folder or report.root}
            changes.note(actor, plan, Origin(**place), report)
    if report.all_ended:
        open_calls.close_all(plan)
    elif report.ended:
        open_calls.close(plan, report.ended)
    return advice
