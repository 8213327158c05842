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
from workplans.plans.mailbox import Mailbox
from workplans.protection import quorum
from workplans.sessions.tracking import find, heard_from
from workplans.support.database import writing
from workplans.support.errors import Invalid, PersonRequired


def status(actor: AgentActor, arguments: StatusArguments) -> PlanAnswer:
    mail = _mail(actor, arguments)
    heard_from(actor.agent, mail.plan)
    detail: answers.Detail = "full" if arguments.full else "steps"
    # A program that waits in a loop shows the model only its last answer.
    is_polling = arguments.wait and actor.via != "mcp" and mail.awaits_a_person and not mail.calls_for_the_agent
    if not (arguments.peek or is_polling):
        return answers.deliver(actor, mail, detail=detail, outcome=True)
    answer = answers.answer(actor, mail, detail=detail)
    if arguments.peek and (plan := mail.plan):  # `submit` must know whether the plan is someone else's
        answer["in_force"] = plan.in_force
        if plan.status == statuses.PLANNING:
            entered = Event.objects.filter(plan=plan, action__in=["plan.entered", "plan.goal_replaced"])
            answer["entered_via"] = entered.order_by("pk").values_list("via", flat=True).last() or ""
    return answer


def undecided(actor: AgentActor, arguments: StatusArguments) -> Hashable | None:
    """While a person is needed, a value that changes when one acts. None if there is nothing to wait for."""
    mail = _mail(actor, arguments)
    if not mail.awaits_a_person or (mail.calls_for_the_agent and not arguments.peek):
        return None
    heard_from(actor.agent, mail.plan)
    decided = sum(bool(each.decided_at) for each in mail.modifications)
    return mail.plan and (mail.plan.pk, mail.plan.decision_id), decided, len(mail.open_questions)


def _mail(actor: AgentActor, arguments: StatusArguments) -> Mailbox:
    plan = _current(actor, arguments)
    return Mailbox(plan, None if plan and plan.is_open else find(actor.agent, arguments.session))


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
    if can_relay and tool == "plan_approve":
        can_relay = not any(each.reached for each in quorum.of_waiting([plan]).get(plan.pk, ()))
    relay = " If they decided in this conversation, send `revision` and `user_said`." if can_relay else ""
    raise PersonRequired(
        f"Only a person can decide this, at {plan.url} .{relay} {wording.next_action(plan)}", on_record=True
    )
