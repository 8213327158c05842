"""A client's own plan mode and todo tools, taken into Tidepool."""

import hashlib
from dataclasses import replace

from tidepool.protocol import limits, statuses
from workplans.api.hook_reports.reports import Report
from workplans.delivery import completing
from workplans.events import updates
from workplans.events.actors import AgentActor
from workplans.events.log import record
from workplans.models import Plan
from workplans.plans import content, joining, planning, revisions
from workplans.plans.arguments import CompleteArguments, EnterArguments, ExitArguments
from workplans.plans.mailbox import Mailbox
from workplans.sessions.tracking import bind, find
from workplans.support.database import writing
from workplans.todos import lists
from workplans.todos.items import WriteArguments
from workplans.todos.store import Writer


def hand_over(actor: AgentActor, report: Report) -> None:
    session = report.session
    arguments = ExitArguments(session=session, markdown=report.markdown)
    submitted = content.submitted(arguments)
    actor = replace(actor, sends_receipts=True)  # the tools' answers below go to nobody
    with writing(actor.agent.pk):
        row = find(actor.agent, session)
        plan = row.plan
        if plan and _is_decided_repeat(plan, report.markdown):
            return
        if plan and plan.in_force and not plan.is_open and Mailbox(plan).undelivered:
            return  # the model must first hear why the last plan was stopped
        if plan and plan.status == statuses.EXECUTING:
            if joining.may_leave(row):
                row.plan = None
                updates.save_session(actor, actor.agent, row)
                record(actor, "plan.left", plan, session=session)
            else:
                summary = "Closed because the agent handed over a new plan."
                completing.complete(actor, CompleteArguments.read({"session": session, "summary": summary}))
            plan = None
        # A goal that the agent gave to plan_enter says more than a title.
        if plan is None or not plan.is_open or plan.from_markdown:
            scope = plan.scope if plan and plan.is_open else None
            planning.enter(actor, EnterArguments(session=session, goal=submitted.goal, scope=scope))
        planning.submit_content(actor, arguments, submitted)


def implement(actor: AgentActor, report: Report) -> None:
    """The client has told a new conversation to carry out a plan. The text shows for sure which plan that is."""
    with writing(actor.agent.pk):
        for plan in actor.agent.plans.filter(in_force=True, from_markdown=True).order_by("-pk"):
            if any(text.split() == report.markdown.split() for text in _standing_texts(plan).values()):
                session = find(actor.agent, report.session)
                is_settled = session.plan == plan and not session.has_guessed_its_plan
                if not is_settled and (session.inherited or joining.may_leave(session)):
                    place = bind(actor, report.session, plan, inherited=True)
                    record(actor, "plan.continued", plan, session=report.session, place=place)
                return
        # The client calls this text approved, and nobody has reviewed it. A plan that holds the session stays as it is.
        own = find(actor.agent, report.session).plan
        if not (own and own.in_force and own.holds_writes):
            hand_over(actor, report)


def _is_decided_repeat(plan: Plan, markdown: str) -> bool:
    """The same text again must neither close its own plan nor slip past its rejection."""
    return plan.in_force and plan.status != statuses.PLANNING and markdown in _standing_texts(plan).values()


def revision_with(plan: Plan, markdown: str) -> int:
    return max((number for number, text in _standing_texts(plan).items() if text == markdown), default=0)


def _standing_texts(plan: Plan) -> dict[int, str]:
    """By revision: the plan's Markdown, and the agent's own last text if a reviewer has edited that since."""
    own = revisions.submitted_by_the_agent(plan).first()
    found = (revision for revision in (own, revisions.current(plan)) if revision)
    return {revision.number: text for revision in found if (text := revision.content["markdown"])}


def edited_since(plan: Plan, handed: str) -> str | None:
    key, _, number = handed.partition(" ")
    if key != plan.key or plan.status != statuses.EXECUTING or not number.isdecimal():
        return None
    if int(number) >= plan.submitted_revision:
        return None
    edit = plan.revisions.filter(number=plan.submitted_revision).exclude(author="").first()
    return edit.content["markdown"] if edit else None


def write_todos(actor: AgentActor, report: Report) -> None:
    lists.write_native(actor, Writer(report.session, report.subagent), report.todos)


def change_task(actor: AgentActor, report: Report) -> None:
    """Clients number their tasks from 1 in every session, so an id is made of both."""
    key = f"task-{hashlib.sha256(report.session.encode()).hexdigest()[:8]}-{report.id}"
    with writing(actor.agent.pk):
        own = actor.agent.todos.filter(session=report.session, subagent="")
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
        if len(items) > limits.TODOS:  # the oldest finished task makes room
            items.pop(next((old for old, item in items.items() if item["status"] == "completed"), ""), None)
        lists.write_native(actor, Writer(report.session), WriteArguments.read({"todos": [*items.values()]}).todos)
