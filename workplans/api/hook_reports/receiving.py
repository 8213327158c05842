"""Acting on a hook's report, and saying where its session stands afterwards."""

from collections.abc import Callable
from dataclasses import replace
from typing import NotRequired, cast

from django.utils import timezone

from tidepool.protocol.clients import PROBE_SESSION
from workplans.api.hook_reports import briefing, native, news, snapshots
from workplans.api.hook_reports.reports import Report
from workplans.api.waits import Wait
from workplans.delivery import changes, observed
from workplans.events.actors import AgentActor
from workplans.gate import breaches, plan_after
from workplans.gate.calls import Call
from workplans.models import Plan
from workplans.plans import status
from workplans.sessions import tracking
from workplans.sessions.origins import Origin
from workplans.sessions.standing import Standing, StandingObject
from workplans.support.database import writing


class HookAnswer(StandingObject):
    agent: str
    waiting: bool
    waiting_at: NotRequired[str]
    revision: NotRequired[int]
    approved_seconds_ago: NotRequired[float]
    briefing: NotRequired[str]
    news: NotRequired[str]
    told: NotRequired[str]
    receipt: NotRequired[list[str]]
    advice: NotRequired[str]
    watch: list[breaches.Watch]
    finished: NotRequired[list[str]]
    running: NotRequired[dict[str, list[str]]]


def receive(actor: AgentActor, report: Report) -> HookAnswer | Wait:
    actor = replace(actor, sends_receipts=report.receipts)
    answer = _answer(actor, report)
    if report.event == "news" and report.wait and answer["waiting"]:
        return Wait(
            actor,
            report.wait,
            until=lambda actor: not news.is_awaited(news.mail_of(_standing(actor, report))),
            then=lambda actor: _answer(actor, report),
        )
    return answer


def _answer(actor: AgentActor, report: Report) -> HookAnswer:
    if report.event == "end":
        standing = _standing(actor, report)
    else:  # a hook that still waits for a cleared conversation does not show that it is back
        standing = Standing(actor.agent, tracking.arrive(actor, report, reopens=report.event in ("start", "prompt")))
    if take_in := _CHANGING_THE_SESSION.get(report.event):
        take_in(actor, report)
        standing = _standing(actor, report)
    _note_breach(actor, standing, report)
    plan = standing.plan
    advice = _note_work(actor, plan, report) if plan and plan.is_open and plan.approved_at else None
    mail = news.mail_of(standing)
    is_briefing = report.event == "start" or report.brief
    told = None
    if report.event == "news":
        told = news.at_stop(actor, mail, report)
    elif report.event == "prompt":
        told = news.at_prompt(actor, mail)
    if is_briefing and not told and (plan or mail.questions):
        told = news.situation(actor, mail)
    if plan and not plan.in_force:  # the prompt has just ended a stopped plan's hold
        standing = _standing(actor, report)
    if report.session != PROBE_SESSION:
        tracking.heard_from(actor.agent, standing.plan)

    waiting = report.event in ("news", "state", "plan") and mail.awaits_a_person and not told
    watch = breaches.to_watch(actor.agent, report)
    answer = cast(HookAnswer, {"agent": actor.name, "waiting": waiting, "watch": watch, **standing.described()})
    if plan:
        answer["revision"] = plan.revision
    if plan and plan.approved_at:
        answer["approved_seconds_ago"] = (timezone.now() - plan.approved_at).total_seconds()
    if report.snapshots:
        answer["finished"] = snapshots.finished(actor.agent, report)
    if report.snapshots and report.event == "state" and report.paths:
        answer["running"] = snapshots.running(actor.agent, report)
    if advice:
        answer["advice"] = advice
    if waiting:
        answer["waiting_at"] = plan.url if plan and plan.waiting_since else mail.open_questions[-1].url
    if told:
        answer["receipt"], answer["told"] = told.receipt, news.state_of(mail)
    if is_briefing:
        answer["briefing"] = briefing.compose(standing, told.text if told else "", introducing=report.event == "start")
    elif told:
        answer["news"] = told.text
    return answer


def _standing(actor: AgentActor, report: Report) -> Standing:
    return Standing(actor.agent, tracking.find(actor.agent, report.session))


def _prompted(actor: AgentActor, report: Report) -> None:
    plan_after.reset(tracking.find(actor.agent, report.session))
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
    "end": _ended,
}


def _note_breach(actor: AgentActor, standing: Standing, report: Report) -> None:
    if report.event == "disturbed":
        breaches.note_disturbed(actor, report, report.plan_id, report.disturbed)
    elif report.event in ("ran", "wrote") and report.verdict != "passed" and (report.command or report.paths):
        tool = "run_command" if report.event == "ran" else "write_file"
        origin = report.model_dump(include=set(Origin.model_fields) - {"plan_mode", "client"})
        call = Call(tool=tool, input={"command": report.command, "path": report.paths}, **origin)
        breaches.note_call(actor, standing, call, refused=report.verdict == "refused")


def _note_work(actor: AgentActor, plan: Plan, report: Report) -> str | None:
    """Returns any advice for the model."""
    if report.checkout_watched or report.event == "changed":
        observed.note_watched(plan)
    match report.event:
        case "ran":
            return observed.note_command(actor, plan, report, report)
        case "wrote":
            observed.note_write(actor, plan, report, report.paths, watched=report.checkout_watched)
        case "changed":
            place = report.model_dump(include=set(Origin.model_fields)) | {"root": report.folder or report.root}
            changes.note(actor, plan, Origin(**place), report)
    return None
