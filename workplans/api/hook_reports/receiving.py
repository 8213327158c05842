"""Acting on a hook's report, and saying where its session stands afterwards."""

from typing import NotRequired

from django.utils import timezone

from workplans.api.hook_reports import briefing, native, news
from workplans.api.hook_reports.reports import Report
from workplans.api.waits import Wait
from workplans.delivery import observed
from workplans.events.actors import AgentActor
from workplans.models import Plan
from workplans.sessions.standing import Standing, StandingObject
from workplans.support.paths import Workspace

_NATIVE = {"plan": native.hand_over, "todos": native.write_todos, "task": native.change_task}


class HookAnswer(StandingObject):
    agent: str
    waiting: bool
    approved_seconds_ago: NotRequired[float]
    briefing: NotRequired[str]
    news: NotRequired[str]
    told: NotRequired[str]
    advice: NotRequired[str]


def receive(actor: AgentActor, report: Report) -> HookAnswer | Wait:
    answer = _answer(actor, report)
    if report.event == "news" and report.wait and answer["waiting"]:
        return Wait(
            actor,
            report.wait,
            until=lambda actor: not news.is_awaited(Standing.of(actor.agent, report.session).plan),
            then=lambda actor: _answer(actor, report),
        )
    return answer


def _answer(actor: AgentActor, report: Report) -> HookAnswer:
    if take_in := _NATIVE.get(report.event):
        take_in(actor, report)
    standing = Standing.of(actor.agent, report.session)
    plan = standing.plan
    advice = _note_work(actor, plan, report) if plan and plan.is_open and plan.approved_at else None
    told = news.tell(actor, plan, report) if plan and report.event == "news" else None
    unheard = news.at_prompt(actor, plan) if plan and report.event == "prompt" else None
    if plan and not plan.in_force:  # the prompt has just ended a stopped plan's hold
        standing = Standing.of(actor.agent, report.session)
    standing.note_gated(report.root)

    waiting = bool(plan and plan.waiting_since and not told)
    answer: HookAnswer = {"agent": actor.name, "waiting": waiting, **standing.described()}  # type: ignore[typeddict-item]
    if plan and plan.approved_at:
        answer["approved_seconds_ago"] = (timezone.now() - plan.approved_at).total_seconds()
    if advice:
        answer["advice"] = advice
    if told:
        answer["news"], answer["told"] = told
    if unheard:
        answer["news"] = unheard
    if report.event == "start" or report.brief:
        answer["briefing"] = briefing.compose(actor, plan, introducing=report.event == "start")
    return answer


def _note_work(actor: AgentActor, plan: Plan, report: Report) -> str | None:
    """Returns any advice for the model."""
    if report.checkout_watched or report.event == "changed":
        observed.note_watched(plan)
    workspace = Workspace(report.cwd, report.root)
    match report.event:
        case "ran":
            return observed.note_command(actor, plan, report)
        case "wrote":
            observed.note_write(actor, plan, set(map(workspace.locate, report.paths)))
        case "changed":
            observed.note_changes(actor, plan, report.root, report.files)
    return None
