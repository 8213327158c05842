"""What a hook should tell the model: what people have said, or that its plan is unfinished."""

from typing import NamedTuple
from zlib import crc32

from tidepool.protocol import statuses
from workplans.api.hook_reports.reports import Report
from workplans.events.actors import AgentActor
from workplans.gate.held import IN_PLAN_MODE
from workplans.models import Comment, Decision, Deviation, Plan, Question, Session
from workplans.plans import mailbox, status, wording
from workplans.plans.mailbox import Item, Mailbox
from workplans.sessions.standing import Standing
from workplans.support.text import shortened

# Claude Code cuts a hook's words at 10,000 characters, and Codex at about 10,000 bytes.
REVIEW_BYTES = 5000
_STILL_ASKING = "You have just asked the user something. Unless this answers it, end your turn."
_TOO_LATE = "The dialog had closed in the terminal before this answer from Tidepool's inbox could reach it."
_CUT_SHORT = "That is cut short: call plan_status to read it all."


class News(NamedTuple):
    text: str
    receipt: list[str]


def mail_of(standing: Standing) -> Mailbox:
    """People may still speak of a plan that has ended."""
    return Mailbox(standing.plan or standing.session.plan, standing.session)


def is_awaited(mail: Mailbox) -> bool:
    """Whether a person still has to act, and there is nothing to tell the model meanwhile."""
    can_work = mail.plan is not None and mail.plan.status == statuses.EXECUTING
    return mail.awaits_a_person and not mail.calls_for_the_agent and not (can_work and mail.undelivered)


def may_be_called(mail: Mailbox) -> bool:
    """A plan that runs can still be paused and resumed or be asked about, and a result can be sent back."""
    plan = mail.plan
    is_with_people = plan and ((plan.is_open and plan.revision) or plan.review == Plan.Review.PENDING)
    return bool(is_with_people) or mail.awaits_a_person


def wake_up_for(mail: Mailbox) -> str:
    """Empty if an idle model can stay idle. Otherwise a stamp, so that it is woken only once for the same words."""
    is_live = mail.plan is not None and mail.plan.in_force
    if not (mail.calls_for_the_agent if is_live else any(map(_needs_no_plan, mail.undelivered))):
        return ""
    return str(crc32(" ".join(mailbox.receipt_for(mail.undelivered)).encode()))


def state_of(mail: Mailbox) -> str:
    """The hook sends this back as `told`, so that the model is reminded only once of each state."""
    plan = mail.plan
    progress = f"{plan.key} {plan.revision} {plan.decision_id} {plan.steps_done}" if plan else ""
    return f"{progress} {len(mail.items)}"


def at_stop(actor: AgentActor, mail: Mailbox, report: Report) -> News | None:
    plan = mail.plan
    if is_awaited(mail):
        return None
    is_live = plan is not None and plan.in_force
    unheard = mail.undelivered if is_live else [item for item in mail.undelivered if _needs_no_plan(item)]
    # An item too long for a hook's words stays undelivered, and must not keep the model going for ever.
    is_fresh = any(map(_fits, unheard)) or (unheard and state_of(mail) != report.told)
    unfinished = plan and plan.status == statuses.EXECUTING and not mail.awaits_a_person and report.reminding
    sent_back = plan and is_live and (not plan.is_open or wording.changes_requested(plan))
    if not (is_fresh or ((unfinished or sent_back) and not report.asking and state_of(mail) != report.told)):
        return None
    only_comments = all(isinstance(item, Comment) and not _needs_no_plan(item) for item in unheard)
    news = situation(actor, mail, _STILL_ASKING if report.asking and only_comments else "")
    held_by_client = report.plan_mode and plan and plan.status == statuses.EXECUTING
    return news._replace(text=f"{news.text}\n{IN_PLAN_MODE}") if held_by_client else news


def at_prompt(actor: AgentActor, mail: Mailbox, session: Session) -> News | None:
    """What was said while nobody waited for it. The user's prompt also ends a stopped plan's hold."""
    plan = mail.plan
    is_stopped = bool(plan and plan.in_force and not plan.is_open)
    if plan:
        status.release(actor, plan)
    text, receipt = situation(actor, mail) if is_stopped or any(map(_has_words, mail.undelivered)) else ("", [])
    text = f"{text}\n{wording.sent_back_elsewhere(actor.agent.pk)}{wording.said_of_earlier_plans(session)}".strip()
    return News(text, receipt) if text else None


def of_late_answers(actor: AgentActor, mail: Mailbox) -> News | None:
    """Two people may answer a dialog at once. The terminal takes the first, and the model should hear both."""
    if not any(isinstance(item, Question) and item.is_in_terminal for item in mail.undelivered):
        return None
    return situation(actor, mail, f"{_TOO_LATE} If the two answers differ, ask the user which one holds.")


def situation(actor: AgentActor, mail: Mailbox, instead_of_next: str = "") -> News:
    """Where things stand. Only what is in the text whole counts as delivered, so what is new is fitted in first."""
    room, lines = REVIEW_BYTES, {}
    items = list(enumerate(mail.items))
    for place, item in sorted(items, key=lambda each: each[1].collected_at is not None):
        if (size := len((line := _worded(item)).encode()) + 1) <= room:
            room, lines[place] = room - size, line
    receipt = mailbox.deliver(actor, [item for place, item in items if place in lines])
    said = [lines[place] for place in sorted(lines)] + [_CUT_SHORT] * (len(lines) < len(items))
    heading = [_heading(mail.plan)] if mail.plan else []
    return News("\n".join([*heading, *said, instead_of_next or wording.next_for(actor.agent, mail)]), receipt)


def _heading(plan: Plan) -> str:
    progress = f", {plan.steps_done} of {plan.steps_total} steps done" if plan.approved_at else ""
    return f'Plan {plan.key}, "{shortened(plan.goal)}", is {plan.status}{progress}: {plan.url}'


def _worded(item: Item) -> str:
    match item:
        case Decision():
            return wording.decided(item)
        case Deviation():
            note = f': "{item.note}"' if item.note else "."
            return f"The modification of step {item.step_number} is {item.status}{note}"
        case Question():
            return f'{item.answered_by} answered your question "{shortened(item.text)}": {item.answer}'
    kind = "Question" if item.kind == Comment.Kind.ASK else "Comment"
    quote = f' about "{shortened(item.quote)}"' if item.quote else ""
    return f"{kind} by {item.by} (comment {item.pk}) on {wording.place_of(item)}{quote}: {item.text}"


def _fits(item: Item) -> bool:
    return len(_worded(item).encode()) < REVIEW_BYTES


def _needs_no_plan(item: Item) -> bool:
    return isinstance(item, Question) or (isinstance(item, Comment) and item.kind == Comment.Kind.ASK)


def _has_words(item: Item) -> bool:
    """A bare Accept is nothing that the model needs to hear."""
    return not (isinstance(item, Decision) and item.kind == Decision.Kind.ACCEPT and not item.note.strip())
