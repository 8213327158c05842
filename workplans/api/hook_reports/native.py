"""A client's own plan mode and todo tools, taken into Tidepool."""

import hashlib

from tidepool.protocol import statuses
from workplans.api.hook_reports.reports import Report
from workplans.delivery import completing
from workplans.events.actors import AgentActor
from workplans.models import Plan
from workplans.plans import content, planning, revisions
from workplans.plans.arguments import CompleteArguments, EnterArguments, ExitArguments
from workplans.sessions.standing import own_plan
from workplans.support.database import writing
from workplans.todos import lists
from workplans.todos.items import WriteArguments


def hand_over(actor: AgentActor, report: Report) -> None:
    session = report.session
    arguments = ExitArguments(session=session, markdown=report.markdown)
    submitted, goal = content.submitted(arguments)
    with writing(actor.agent.pk):
        plan = own_plan(actor.agent, session)
        if plan and _is_decided_repeat(plan, report.markdown):
            return
        if plan and plan.status == statuses.EXECUTING:
            summary = "Closed because the agent handed over a new plan."
            completing.complete(actor, CompleteArguments.read({"session": session, "summary": summary}))
            plan = None
        # A goal that the agent gave to plan_enter says more than a title.
        if plan is None or not plan.is_open or plan.from_markdown:
            scope = plan.scope if plan and plan.is_open else None
            planning.enter(actor, EnterArguments(session=session, goal=goal, scope=scope))
        planning.submit_content(actor, arguments, submitted)


def _is_decided_repeat(plan: Plan, markdown: str) -> bool:
    """The same text again must neither close its own plan nor slip past its rejection."""
    revision = revisions.current(plan) if plan.in_force and plan.status != statuses.PLANNING else None
    return bool(revision and revision.content["markdown"] == markdown)


def write_todos(actor: AgentActor, report: Report) -> None:
    # A subagent's list is its own, and must not replace its parent's.
    writer = f"{report.session}/{report.subagent}" if report.subagent else report.session
    lists.write_own(actor, writer, report.todos)


def change_task(actor: AgentActor, report: Report) -> None:
    """Clients number their tasks from 1 in every session, so an id is made of both."""
    key = f"task-{hashlib.sha256(report.session.encode()).hexdigest()[:8]}-{report.id}"
    with writing(actor.agent.pk):
        own = actor.agent.todos.filter(session=report.session)
        items = {
            item.key: {"id": item.key, "content": item.content, "status": item.status, "priority": item.priority}
            for item in own
        }
        if report.status == "deleted":
            items.pop(key, None)
        elif key in items or report.content.strip():
            item = items.setdefault(key, {"id": key, "status": "pending"})
            item["content"] = report.content if report.content.strip() else item["content"]
            item["status"] = report.status or item["status"]
        lists.write_own(actor, report.session, WriteArguments.read({"todos": [*items.values()]}).todos)
