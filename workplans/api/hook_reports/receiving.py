"""Acting on a hook's report, and saying where its session stands afterwards."""

from collections.abc import Callable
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
from workplans.sessions import tracking
from workplans.sessions.origins import Origin
from workplans.sessions.standing import Standing, StandingObject


class HookAnswer(StandingObject):
    agent: str
    waiting: bool
    revision: NotRequired[int]
    approved_seconds_ago: NotRequired[float]
    briefing: NotRequired[str]
    news: NotRequired[str]
    told: NotRequired[str]
    advice: NotRequired[str]
    watch: list[breaches.Watch]
    finished: NotRequired[list[str]]
    running: NotRequired[dict[str, list[str]]]


def receive(actor: AgentActor, report: Report) -> HookAnswer | Wait:
    answer = _answer(actor, report)
    if report.event == "news" and report.wait and answer["waiting"]:
        return Wait(
            actor,
            report.wait,
            until=lambda actor: not news.is_awaited(_standing(actor, report).plan),
            then=lambda actor: _answer(actor, report),
        )
    return answer


def _answer(actor: AgentActor, report: Report) -> HookAnswer:
    is_ending = report.event == "end"
    standing = _standing(actor, report) if is_ending else Standing(actor.agent, tracking.arrive(actor, report))
    if take_in := _CHANGING_THE_SESSION.get(report.event):
        take_in(actor, report)
        standing = _standing(actor, report)
    _note_breach(actor, standing, report)
    plan = standing.plan
    advice = _note_work(actor, plan, report) if plan and plan.is_open and plan.approved_at else None
    told = news.tell(actor, plan, report) if plan and report.event == "news" else None
    unheard = news.at_prompt(actor, standing) if report.event == "prompt" else None
    if plan and not plan.in_force:  # the prompt has just ended a stopped plan's hold
        standing = _standing(actor, report)
    if report.session != PROBE_SESSION:
        tracking.heard_from(actor.agent, standing.plan)

    waiting = bool(plan and plan.waiting_since and not told)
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
    if told:
        answer["news"], answer["told"] = told
    if unheard:
        answer["news"] = unheard
    if report.event == "start" or report.brief:
        answer["briefing"] = briefing.compose(actor, standing, introducing=report.event == "start")
    return answer


def _standing(actor: AgentActor, report: Report) -> Standing:
    return Standing(actor.agent, tracking.find(actor.agent, report.session))


def _prompted(actor: AgentActor, report: Report) -> None:
    plan_after.reset(tracking.find(actor.agent, report.session))
    if report.markdown:
        native.implement(actor, report)


_CHANGING_THE_SESSION: dict[str, Callable[[AgentActor, Report], None]] = {
    "plan": native.hand_over,
    "todos": native.write_todos,
    "task": native.change_task,
    "prompt": _prompted,
    "end": lambda actor, report: tracking.end(actor, report.session),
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
