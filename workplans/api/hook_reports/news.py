"""What an agent that has stopped should hear: a person's decision, or that its plan is unfinished."""

from typing import NamedTuple

from tidepool.protocol import statuses
from workplans.api.hook_reports.reports import Report
from workplans.events.actors import AgentActor
from workplans.gate.held import IN_PLAN_MODE
from workplans.models import Comment, Deviation, Plan
from workplans.plans import answers, wording
from workplans.plans.answers import CommentObject, PlanAnswer, PlanObject
from workplans.sessions.standing import Standing
from workplans.support.database import writing
from workplans.support.text import shortened

# Claude Code cuts a hook's words at 10,000 characters, and Codex at about 10,000 bytes.
REVIEW_BYTES = 5000
_CUT_SHORT = "…\nThat is cut short: call plan_status to read it all."


class News(NamedTuple):
    text: str
    state: str  # the hook sends it back, so that each state is told once


def is_awaited(plan: Plan | None) -> bool:
    """Whether a person still has to decide, and there is nothing to tell the model meanwhile."""
    return bool(plan and plan.waiting_since and (plan.status in statuses.WAITING or not answers.has_news(plan)))


def tell(actor: AgentActor, plan: Plan, report: Report) -> News | None:
    if plan.status in statuses.WAITING:
        return None
    decided = plan.deviations.decided()
    state = f"{plan.key} {plan.revision} {plan.decision_id} {plan.steps_done} {decided.count()}"
    unheard = plan.is_open and answers.has_news(plan)
    unfinished = plan.status == statuses.EXECUTING and not plan.waiting_since and report.reminding
    sent_back = not plan.is_open or wording.changes_requested(plan)
    if unheard or ((unfinished or sent_back) and state != report.told):
        held_by_client = report.plan_mode and plan.status == statuses.EXECUTING
        return News(situation(actor, plan) + (f"\n{IN_PLAN_MODE}" if held_by_client else ""), state)
    return None


def situation(actor: AgentActor, plan: Plan) -> str:
    """Where the plan stands, for the model. This marks feedback as collected, but not a reject or a cancel."""
    if not answers.has_news(plan):
        return _worded(plan, answers.answer(actor, plan))
    with writing(plan.agent_id):
        plan.refresh_from_db()
        return _worded(plan, answers.hand_to_agent(actor, plan))


def at_prompt(actor: AgentActor, standing: Standing) -> str | None:
    """What was decided while nobody waited for it. The user's prompt also ends a stopped plan's hold."""
    plan = standing.plan or _accepted_with_words(standing.session.plan)
    told = ""
    if plan and answers.has_news(plan):
        with writing(plan.agent_id):
            plan.refresh_from_db()
            told = _worded(plan, answers.hand_to_agent(actor, plan, outcome=True))
    elsewhere = wording.sent_back_elsewhere(actor.agent.pk)
    return (told if elsewhere in told else f"{told}\n{elsewhere}").strip() or None


def _accepted_with_words(plan: Plan | None) -> Plan | None:
    if plan and plan.review == Plan.Review.ACCEPTED and plan.decision:
        return plan if plan.decision.note.strip() or plan.comments.filter(collected_at=None) else None
    return None


def _worded(plan: Plan, answer: PlanAnswer) -> str:
    progress = f", {plan.steps_done} of {plan.steps_total} steps done" if plan.approved_at else ""
    heading = f'Plan {plan.key}, "{shortened(plan.goal)}", is {plan.status}{progress}: {plan.url}'
    return "\n".join(filter(None, [heading, _review(plan, answer["plan"]), answer["next"]]))


def _review(plan: Plan, described: PlanObject | None) -> str:
    decision = wording.last_decision(plan)
    said = "\n".join([decision, *(_remarks(described) if described else [])]).strip().encode()
    whole = len(said) <= REVIEW_BYTES and (plan.decision is None or plan.decision.note in decision)
    return said[:REVIEW_BYTES].decode(errors="ignore") + ("" if whole else _CUT_SHORT)


def _remarks(plan: PlanObject) -> list[str]:
    remarks = [
        f"The modification of step {change['step_id']} is {change['status']}"
        + (f': "{change["note"]}"' if change["note"] else ".")
        for change in reversed(plan["modifications"])
        if change["status"] != Deviation.Status.WITHDRAWN
    ]
    for comment in plan["comments"]:
        step = "" if comment["step_id"] is None else f" on step {comment['step_id']}"
        quote = f' about "{shortened(comment["quote"])}"' if comment["quote"] else ""
        remarks.append(f"Comment by {comment['by']}{step}{_file_and_line(comment)}{quote}: {comment['text']}")
    return remarks


def _file_and_line(comment: CommentObject) -> str:
    removed = " (a removed line, numbered as at approval)" if comment.get("side") == Comment.Side.OLD else ""
    line = f":{comment['line']}{removed}" if comment["line"] else ""
    return f" on {comment['path']}{line}" if comment["path"] else ""
