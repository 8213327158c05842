"""How an agent learns what a person decided: `plan_status`, `plan_approve` and `plan_reject`."""

from collections.abc import Hashable
from typing import NoReturn

from tidepool.protocol import statuses
from workplans.events.actors import AgentActor
from workplans.events.log import record
from workplans.models import Decision, Deviation, Event, Plan
from workplans.plans import answers, decisions, joining, modifications, wording
from workplans.plans.answers import PlanAnswer
from workplans.plans.arguments import CollectArguments, StatusArguments
from workplans.sessions.tracking import heard_from
from workplans.support.database import writing
from workplans.support.errors import Invalid, PersonRequired


def status(actor: AgentActor, arguments: StatusArguments) -> PlanAnswer:
    plan = _current(actor, arguments)
    detail: answers.Detail = "full" if arguments.full else "steps"
    if plan is None or arguments.peek or not answers.has_news(plan):
        heard_from(actor.agent, plan)
        answer = answers.answer(actor, plan, detail=detail)
        if plan and arguments.peek:  # `submit` must know whether the plan is someone else's
            answer["in_force"] = plan.in_force
            if plan.status == statuses.PLANNING:
                entered = Event.objects.filter(plan=plan, action__in=["plan.entered", "plan.goal_replaced"])
                answer["entered_via"] = entered.order_by("pk").values_list("via", flat=True).last() or ""
        return answer
    with writing(actor.agent.pk):
        plan.refresh_from_db()
        return answers.hand_to_agent(actor, plan, detail=detail, outcome=True)


def undecided(actor: AgentActor, arguments: StatusArguments) -> Hashable | None:
    """While a person is needed, a value that changes when one decides. None if there is nothing to wait for."""
    plan = _current(actor, arguments)
    if plan is None or plan.waiting_since is None:
        return None
    heard_from(actor.agent, plan)
    decided = list(plan.deviations.decided().values_list("collected_at", flat=True))
    if None in decided and plan.status == statuses.EXECUTING and not arguments.peek:
        return None  # one of several modifications was decided just before this call
    return plan.pk, plan.decision_id, len(decided)


def _current(actor: AgentActor, arguments: StatusArguments) -> Plan | None:
    plan = joining.look_up(actor, arguments)
    if plan and not arguments.peek and joining.must_join(actor.agent, arguments, plan):
        with writing(actor.agent.pk):
            return joining.joined(actor, arguments)
    return plan


def approve(actor: AgentActor, arguments: CollectArguments) -> PlanAnswer:
    with joining.working_on(actor, arguments) as plan:
        if not _relayed(actor, plan, Decision.Kind.APPROVE, arguments):
            if plan.status == statuses.AWAITING_APPROVAL or _pending_modification(plan, arguments):
                _refuse_self_decision(actor, plan, "plan_approve")
            if plan.status != statuses.EXECUTING:
                raise wording.wrong_state(plan, "collect an approval")
        return answers.hand_to_agent(actor, plan, detail="full")


def reject(actor: AgentActor, arguments: CollectArguments) -> PlanAnswer:
    with joining.working_on(actor, arguments) as plan:
        if not _relayed(actor, plan, Decision.Kind.REJECT, arguments):
            if (plan.is_open and plan.holds_writes) or _pending_modification(plan, arguments):
                _refuse_self_decision(actor, plan, "plan_reject")
            if plan.status not in statuses.STOPPED:
                raise wording.wrong_state(plan, "collect a rejection")
        return answers.hand_to_agent(actor, plan, outcome=True)


def _relayed(actor: AgentActor, plan: Plan, kind: Decision.Kind, arguments: CollectArguments) -> bool:
    """Apply a decision that a person gave in the conversation, if this agent may pass one on."""
    if not actor.agent.relay or not arguments.user_said.strip():
        return False
    modification = _pending_modification(plan, arguments)
    if modification is None and arguments.step_id is not None:
        decided = plan.deviations.modifications().filter(step_number=arguments.step_id).last()
        if decided and decided.status == modifications.OUTCOMES[kind]:
            return True
        raise wording.wrong_state(plan, f"decide a modification of step {arguments.step_id}, as none is pending")
    if modification is None and plan.status != statuses.AWAITING_APPROVAL:
        return False
    if arguments.revision is None:
        raise Invalid.at({"revision": "Required with `user_said`: the revision that the person saw."})
    if modification:
        decisions.require_current(plan, arguments.revision)
        modifications.apply(actor, plan, modification, kind, user_said=arguments.user_said)
    else:
        decisions.apply(actor, plan, kind, arguments.revision, user_said=arguments.user_said)
    return True


def _pending_modification(plan: Plan, arguments: CollectArguments) -> Deviation | None:
    if arguments.step_id is None:
        return None
    return plan.deviations.pending().filter(step_number=arguments.step_id).first()


def _refuse_self_decision(actor: AgentActor, plan: Plan, tool: str) -> NoReturn:
    record(actor, "plan.self_decision_refused", plan, tool=tool)
    can_relay = actor.agent.relay and plan.status in (statuses.AWAITING_APPROVAL, statuses.EXECUTING)
    relay = " If they decided in this conversation, send `revision` and `user_said`." if can_relay else ""
    raise PersonRequired(
        f"Only a person can decide this, at {plan.url} .{relay} {wording.next_action(plan)}", on_record=True
    )
