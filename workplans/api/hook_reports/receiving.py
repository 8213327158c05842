"""Acting on a hook's report, and saying where its session stands afterwards."""

from typing import NotRequired

from django.utils import timezone
from typing_extensions import TypedDict

from workplans.api.hook_reports import briefing, native, news
from workplans.api.hook_reports.reports import Report
from workplans.delivery import observed
from workplans.events.actors import AgentActor
from workplans.gate import verdicts
from workplans.gate.calls import Call
from workplans.models import Plan

_NATIVE = {"plan": native.hand_over, "todos": native.write_todos, "task": native.change_task}


class HookAnswer(TypedDict):
    agent: str
    held: bool
    strict: bool
    plan: verdicts.PlanLink | None
    waiting: bool
    approved_seconds_ago: NotRequired[float]
    briefing: NotRequired[str]
    news: NotRequired[str]
    told: NotRequired[str]
    advice: NotRequired[str]


def receive(actor: AgentActor, report: Report) -> HookAnswer:
    if take_in := _NATIVE.get(report.event):
        take_in(actor, report)
    plan = _plan_in_force(actor, report)
    advice = observed.note(actor, plan, report) if plan else None
    told = news.tell(actor, plan, report) if plan and report.event == "news" else None
    unheard = news.at_prompt(actor, plan) if plan and report.event == "prompt" else None
    # Asking the gate also puts on the plan that its session's calls come through it.
    verdict = verdicts.check(actor, Call(tool="plan_status", session=report.session, root=report.root))
    answer: HookAnswer = {
        "agent": actor.name,
        "held": verdict["held"],
        "strict": verdict["strict"],
        "plan": verdict["plan"],
        "waiting": bool(plan and plan.waiting_since and not told),
    }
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


def _plan_in_force(actor: AgentActor, report: Report) -> Plan | None:
    return next(iter(verdicts.governing_plans(actor.agent, report.session)), None)
