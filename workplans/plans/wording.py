"""What the model is told about where a plan stands, and what to do next."""

from collections.abc import Collection, Mapping

from tidepool.protocol import limits, statuses
from workplans.evidence import checks
from workplans.models import Agent, Decision, Plan, PlanStep, Session
from workplans.support.errors import WrongState
from workplans.support.text import shortened

_WAIT = f"To wait for a person's decision, call plan_status with wait={limits.WAIT_SECONDS}."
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
    decision = plan.decision
    if decision is None:
        return ""
    what = "the result" if decision.digest else f"revision {decision.revision}" if decision.revision else "the plan"
    said = decision.note or decision.user_said
    return f"{decision.by} {_DECIDED[decision.kind]} {what}" + (f': "{shortened(said, 2000)}"' if said else ".")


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
            return f"Show the user the plan's link, and change nothing yet. {_WAIT}"
        case statuses.PAUSED:
            return f"A person paused this plan, so change nothing. {_WAIT}"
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
    """Results that were sent back unheard, after their conversation ended or went on to another plan.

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


def _after_send_back(plan: Plan) -> str:
    still_open = plan.steps.filter(status=PlanStep.Status.PENDING).values_list("number", flat=True)
    steps = f" Steps that are still open: {shortened(', '.join(map(str, still_open)))}." if still_open else ""
    undecided = f" A modification waits for a person. {_WAIT}" if plan.waiting_since else ""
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
    return f"The remaining steps wait on a modification. {_WAIT}"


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
