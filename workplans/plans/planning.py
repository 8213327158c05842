"""Before approval: `plan_enter` and `plan_exit`."""

import secrets

from tidepool.protocol import statuses
from workplans.accounts.rate_limit import changing_call
from workplans.alerts import outbox
from workplans.events.actors import AgentActor
from workplans.events.log import record
from workplans.models import Alert, Plan
from workplans.plans import answers, content, joining, revisions, scope, status, wording
from workplans.plans.answers import PlanAnswer
from workplans.plans.arguments import EnterArguments, ExitArguments
from workplans.protection import quorum
from workplans.sessions.tracking import bind, find
from workplans.support.paths import normalised
from workplans.support.text import shortened

_KEY_LETTERS = "23456789abcdefghjkmnpqrstuvwxyz"  # none that are easily mistaken for each other


def enter(actor: AgentActor, arguments: EnterArguments) -> PlanAnswer:
    with changing_call(actor):
        if arguments.plan_id:
            joining.joined(actor, arguments)
        session = find(actor.agent, arguments.session)
        plan = session.plan
        previous, left = None, plan
        if plan and plan.in_force and not plan.is_open:
            previous = answers.hand_to_agent(actor, plan, outcome=True)
            unheard = wording.last_decision(plan)
        if plan is None or not plan.is_open or (plan.goal != arguments.goal and joining.may_leave(session)):
            plan = _start(actor, arguments)
        elif plan.goal != arguments.goal:
            _replace_goal(actor, plan, arguments)
        elif plan.status == statuses.PLANNING and arguments.scope not in (None, plan.scope):
            plan.scope = arguments.scope or ""
            plan.save(update_fields=["scope"])
            record(actor, "plan.rescoped", plan, scope=plan.scope)
        answer = answers.hand_to_agent(actor, plan)
    if plan.scope.strip() and plan.status == statuses.PLANNING:
        answer["scope_enforced"] = bool(scope.scope_paths(plan.scope))
        answer["next"] += f" {scope.explained(plan.scope)}"
    if left and left != plan and left.review == Plan.Review.SENT_BACK:
        answer["next"] += wording.sent_back_elsewhere(actor.agent.pk)
    if left and left != plan:
        answer["next"] += wording.said_of_earlier_plans(find(actor.agent, arguments.session))
    if previous and previous["plan"]:
        answer["previous_plan"] = previous["plan"]
        if "receipt" in previous:
            answer["receipt"] = [*previous["receipt"], *answer.get("receipt", [])]
        answer["next"] += f" About your previous plan, whose comments are in `previous_plan`: {unheard}"
    return answer


def submit(actor: AgentActor, arguments: ExitArguments) -> PlanAnswer:
    return submit_content(actor, arguments, content.submitted(arguments))


def submit_content(actor: AgentActor, arguments: ExitArguments, submitted: content.Submission) -> PlanAnswer:
    """Reading a large plan takes time, so `submitted` is made before the transaction starts."""
    with joining.working_on(actor, arguments) as plan:
        whole = {"goal": plan.goal, **submitted.content}
        if not _is_repeat(plan, whole):
            if plan.status not in statuses.BEFORE_APPROVAL:
                raise wording.wrong_state(plan, "submit a new revision")
            revision = revisions.resubmit(plan, submitted)
            status.move(actor, plan, statuses.AWAITING_APPROVAL)
            record(actor, "plan.submitted", plan, **revisions.described(plan, revision))
            outbox.add(Alert.Kind.PLAN_WAITS, plan)
        answer = answers.hand_to_agent(actor, plan)
    if actor.agent.has_protected_paths and (demands := quorum.of(plan).demands):
        answer["next"] += f" It covers protected paths, so tell the user who must decide: {shortened(demands, 600)}."
    if actor.agent.strict and not content.named_files(whole):
        answer["next"] += (
            " This agent is strict and the plan names no file, so none could be written. If the work changes "
            "files, submit it again with their paths."
        )
    return answer


def _start(actor: AgentActor, arguments: EnterArguments) -> Plan:
    plan = Plan.objects.create(
        key="".join(secrets.choice(_KEY_LETTERS) for _ in range(10)),
        agent=actor.agent,
        project_id=actor.agent.project_id,
        goal=arguments.goal,
        scope=arguments.scope or "",
        root=arguments.root and normalised(arguments.root),
        machine=arguments.machine,
    )
    place = {"root": plan.root, "machine": plan.machine} | bind(actor, arguments.session, plan)
    detail = {"session": arguments.session, "key": plan.key, "place": place}
    record(actor, "plan.entered", plan, goal=plan.goal, scope=plan.scope, **detail)
    return plan


def _replace_goal(actor: AgentActor, plan: Plan, arguments: EnterArguments) -> None:
    if plan.status not in statuses.BEFORE_APPROVAL:
        raise wording.wrong_state(plan, "start on another goal before this plan has ended")
    plan.goal, plan.scope = arguments.goal, arguments.scope or ""
    status.move(actor, plan, statuses.PLANNING)
    record(actor, "plan.goal_replaced", plan, goal=plan.goal, scope=plan.scope)


def _is_repeat(plan: Plan, whole: content.Content) -> bool:
    # A plan that left the queue only because its goal was changed, and changed back, may return to it.
    if plan.status == statuses.PLANNING and not wording.changes_requested(plan):
        return False
    # A retry of the agent's own last text must not undo a reviewer's edit of it.
    own = revisions.submitted_by_the_agent(plan).values_list("number", flat=True)[:1]
    latest = plan.revisions.filter(number__in=[plan.submitted_revision, plan.revision, *own])
    return latest.filter(digest=revisions.digest(revisions.as_text(whole))).exists()
