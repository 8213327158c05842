"""What the model is told about where a plan stands, and what to do next."""

from collections.abc import Collection, Mapping

from django.db.models import QuerySet

from tidepool.protocol import limits, statuses
from tidepool.protocol.clients import END_TURN
from workplans.evidence import checks
from workplans.models import Agent, Comment, Decision, Plan, PlanStep, Session
from workplans.plans.mailbox import Mailbox, unheard_on_earlier_plans
from workplans.support.errors import WrongState
from workplans.support.text import shortened

_POLL = f"To wait for a person, call plan_status with wait={limits.WAIT_SECONDS}."
_DECIDED: dict[str, str] = {
    Decision.Kind.APPROVE: "approved",
    Decision.Kind.REQUEST_CHANGES: "requested changes to",
    Decision.Kind.REJECT: "rejected",
    Decision.Kind.PAUSE: "paused",
    Decision.Kind.RESUME: "resumed",
    Decision.Kind.CANCEL: "cancelled",
    Decision.Kind.ACCEPT: "accepted",
    Decision.Kind.SEND_BACK: "sent back",
}


def wrong_state(plan: Plan, attempt: str) -> WrongState:
    parts = [
        f"You can't {attempt}: the plan is {plan.status}.",
        last_decision(plan),
        next_action(plan),
        plan.url,
    ]
    return WrongState(" ".join(filter(None, parts)))


def last_decision(plan: Plan) -> str:
    return decided(plan.decision, 2000) if plan.decision else ""


def decided(decision: Decision, most: int | None = None) -> str:
    """With `most`, a longer note is cut."""
    if decision.is_expiry:
        return f"Tidepool paused the plan. {decision.note}"
    what = "the result" if decision.digest else f"revision {decision.revision}" if decision.revision else "the plan"
    said = decision.note or decision.user_said
    whose = f". {decision.by} said" if len(decision.approvers) > 1 else ""
    words = f'{whose}: "{shortened(said, most) if most else said}"' if said else "."
    return f"{decision.who} {_DECIDED[decision.kind]} {what}{words}"


def how_to_wait(sessions: QuerySet[Session]) -> str:
    """With a hook, the model ends its turn and the hook waits for it. Without one, the model has to poll."""
    return END_TURN if sessions.filter(state=Session.State.OPEN).exclude(client="").exists() else _POLL


def place_of(comment: Comment) -> str:
    """What a comment is on, in words that still hold if the plan's steps are numbered anew."""
    if comment.path:
        removed = " (a removed line, numbered as at approval)" if comment.side == Comment.Side.OLD else ""
        return comment.path + (f":{comment.line}{removed}" if comment.line else "")
    line = f"line {comment.source_line} of " if comment.source_line else ""
    within = f"({line}revision {comment.revision})"
    if comment.step_number is not None:
        step = f'the step "{shortened(comment.step_text)}"' if comment.step_text else f"step {comment.step_number}"
        return f"{step} {within}"
    if comment.quote:
        heading = f' under "{shortened(comment.heading)}"' if comment.heading else ""
        which = f", occurrence {comment.occurrence + 1}" if comment.occurrence else ""
        return f"a passage{heading}{which} {within}"
    return "the whole plan"


def next_for(agent: Agent, mail: Mailbox) -> str:
    """What to do next. A question, whichever way it goes, comes before the plan's own next step."""
    plan, parts = mail.plan, []
    if asks := mail.unanswered_asks:
        ids = ", ".join(str(comment.pk) for comment in asks)
        parts.append(
            f"A reviewer asks you something in comment {ids}: first answer with plan_reply. It decides nothing."
        )
    if edit := mail.overwritten_edit:
        parts.append(
            f"Your revision has replaced {edit.by}'s edit of the plan, which comment {edit.pk} describes. "
            "If yours lacks those changes, first make them and submit it again."
        )
    if (questions := mail.open_questions) and not (plan and plan.status in statuses.WAITING):
        how = how_to_wait(Session.objects.filter(pk=questions[-1].session_id))
        parts.append(f"Your question waits for a person at {questions[-1].url} . Don't guess the answer. {how}")
    else:
        parts.append(next_action(plan) if plan else without_plan(agent))
        if plan and plan.status == statuses.EXECUTING and (mail.comments or any(each.note for each in mail.decisions)):
            parts.append("Where the person's note or comments say otherwise than a step, follow them.")
    return " ".join(parts)


def next_action(plan: Plan) -> str:
    match plan.status:
        case statuses.PLANNING if changes_requested(plan):
            return (
                "Changes were requested. Address the note and every comment, then call plan_exit with the "
                "revised plan; an unchanged one is not submitted again."
            )
        case statuses.PLANNING:
            return "Explore with read-only tools, then call plan_exit with your plan."
        case statuses.AWAITING_APPROVAL:
            return f"Show the user the plan's link, and change nothing yet. {how_to_wait(plan.sessions.all())}"
        case statuses.PAUSED if plan.decision and plan.decision.is_expiry:
            how = how_to_wait(plan.sessions.all())
            return f"Its approval has expired, so change nothing. Ask the user to resume the plan on its page. {how}"
        case statuses.PAUSED:
            return f"A person paused this plan, so change nothing. {how_to_wait(plan.sessions.all())}"
        case statuses.EXECUTING if plan.review == Plan.Review.SENT_BACK:
            return _after_send_back(plan)
        case statuses.EXECUTING:
            return _after_approval(plan)
        case statuses.COMPLETED if plan.review == Plan.Review.PENDING:
            return (
                f"The plan is finished, and a person can review its changes at {plan.url}changes/ . Don't wait for "
                "that. Call plan_enter for the next piece of work that needs a plan."
            )
        case statuses.COMPLETED:
            return "The plan is finished. Call plan_enter for the next piece of work that needs a plan."
    if plan.in_force:
        return f'Do not carry it out. Call plan_reject with plan_id "{plan.key}" to return to normal mode.'
    return f"The plan was {plan.status}: do not carry it out. Tell the user, and call plan_enter for a new one."


def without_plan(agent: Agent) -> str:
    start = "Call plan_enter before a feature, a refactor or a change across files."
    others = agent.plans.open().order_by("-pk")[:5]
    listed = "; ".join(f"{plan.key} ({plan.status}: {shortened(plan.goal, 60)})" for plan in others)
    return (
        f"{start} Only if the user wants another session's plan continued, pass its plan_id: {listed}."
        if listed
        else start
    )


def changes_requested(plan: Plan) -> bool:
    decision = plan.decision
    return bool(decision and decision.kind == Decision.Kind.REQUEST_CHANGES and decision.revision == plan.revision)


def sent_back_elsewhere(agent_id: int, *, unattended: bool = True) -> str:
    """Names the results that were sent back after their conversation had ended or gone on to another plan.

    Without `unattended` it also names those whose conversation is only silent, as one is that was killed.
    """
    plans = Plan.objects.open().filter(agent=agent_id, review=Plan.Review.SENT_BACK, decision__collected_at=None)
    if unattended:
        plans = plans.exclude(sessions__state=Session.State.OPEN)
    return "".join(
        f' The result of plan {plan.key}, "{shortened(plan.goal, 80)}", was sent back and waits for more work. '
        f"{shortened(last_decision(plan), 400)} Tell the user. Unless they want other work first, and once this "
        f'session has no open plan, call plan_status with plan_id "{plan.key}" to take it up and read the comments.'
        for plan in plans.select_related("decision").order_by("pk")[:3]
    )


def said_of_earlier_plans(session: Session) -> str:
    return "".join(
        f' A reviewer has said something about your earlier plan "{shortened(plan.goal, 80)}". '
        f'Call plan_status with plan_id "{plan.key}" to read it, and pass that plan_id with any plan_reply.'
        for plan in unheard_on_earlier_plans(session)[:3]
    )


def _after_send_back(plan: Plan) -> str:
    still_open = plan.steps.filter(status=PlanStep.Status.PENDING).values_list("number", flat=True)
    steps = f" Steps that are still open: {shortened(', '.join(map(str, still_open)))}." if still_open else ""
    undecided = f" A modification waits for a person. {how_to_wait(plan.sessions.all())}" if plan.waiting_since else ""
    return (
        "The result was sent back. Address the note and every comment, run the plan's checks again, then call "
        f"plan_complete with a summary of the whole work.{steps}{undecided}"
    )


def _after_approval(plan: Plan) -> str:
    open_steps = dict(plan.steps.filter(status=PlanStep.Status.PENDING).values_list("number", "depends_on"))
    if not open_steps:
        if plan.steps_total:
            return f"Every step is done.{_checks_to_run(plan)} Call plan_complete with a summary."
        return f"Carry out the plan, then call plan_complete with a summary.{_checks_to_run(plan)}"
    pending = plan.deviations.pending().values_list("step_number", flat=True)
    undecided = set(pending) if plan.waiting_since else set()
    if (number := next_step(open_steps, undecided)) is not None:
        return f"Do step {number}, then call plan_step_complete."
    return f"The remaining steps wait on a modification. {how_to_wait(plan.sessions.all())}"


def _checks_to_run(plan: Plan) -> str:
    """Later steps put earlier runs out of date, and the whole plan's checks belong to no step."""
    unproven = [check for check in checks.of(plan) if check.evidence != PlanStep.Evidence.OBSERVED]
    due = [check.command for check in unproven if check.failure or check.earlier or not check.steps]
    listed = shortened(", ".join(f"`{command}`" for command in due), 600)
    return f" These checks have not passed on the files as they end up, so run them first: {listed}." if due else ""


def next_step(open_steps: Mapping[int, list[int]], undecided: Collection[int | None]) -> int | None:
    """The first open step that waits for no other and for no modification. `open_steps` gives their dependencies."""
    for number, depends_on in open_steps.items():
        if number not in undecided and open_steps.keys().isdisjoint(depends_on):
            return number
    return None


def not_its_own(plan: Plan, agent: Agent) -> str:
    """For a session that a plan of doubtful ownership may hold. It is never told to carry that plan out."""
    named = f'Plan {plan.key}, "{shortened(plan.goal)}", is {plan.status}: {plan.url} .'
    if plan.agent_id != agent.pk:
        return f"{named} A person handed it to another agent, so leave its work alone. Call plan_enter for other work."
    return (
        f"{named} Tidepool can't tell whether this conversation continues it. If the user wants it continued here, "
        f'call plan_status with plan_id "{plan.key}" and full=true. For other work, call plan_enter.'
    )
