"""Replaying a plan's own course: its revisions, decisions, steps and changes to steps."""

from typing import Any

import orjson

from tidepool.protocol import statuses
from workplans.audit import approvals
from workplans.audit.replay import sessions
from workplans.audit.replay.ledger import LENGTH, UNKNOWN, Ledger
from workplans.audit.replay.replaying import Fact, replays
from workplans.models import Approval, Comment, Decision, Deviation, Plan, PlanFile, PlanRevision, PlanStep
from workplans.plans import revisions
from workplans.plans.content import Content, named_files

_DECISIONS = {
    "plan.approved": ("approve", statuses.EXECUTING),
    "plan.changes_requested": ("request_changes", statuses.PLANNING),
    "plan.rejected": ("reject", statuses.REJECTED),
    "plan.paused": ("pause", statuses.PAUSED),
    "plan.resumed": ("resume", statuses.EXECUTING),
    "plan.cancelled": ("cancel", statuses.CANCELLED),
    "plan.accepted": ("accept", statuses.COMPLETED),
    "plan.sent_back": ("send_back", statuses.EXECUTING),
}
_UNRECORDED_IN_0_1 = dict.fromkeys(("key", "gated", "checkout_watched", "root"), UNKNOWN)
_MODIFIABLE = ("description", "files", "verification")


@replays("plan.entered")
def _entered(ledger: Ledger, event: Fact) -> None:
    owner = {"agent_id": event.agent_id, "project_id": event.project_id}
    more = event.given("key") or _UNRECORDED_IN_0_1
    ledger.put(Plan, id=event.plan_id, **owner, **event.given("goal", "scope"), **more, created_at=event.at)
    sessions.bind(ledger, event)


@replays("plan.updated", "plan.rescoped")
def _updated(ledger: Ledger, event: Fact) -> None:
    ledger.update(Plan, {"id": event.plan_id}, **event.detail)


@replays("plan.goal_replaced")
def _goal_replaced(ledger: Ledger, event: Fact) -> None:
    _move(ledger, event, statuses.PLANNING, **event.given("goal", "scope"))


@replays("plan.released")
def _released(ledger: Ledger, event: Fact) -> None:
    ledger.update(Plan, {"id": event.plan_id}, in_force=False)


@replays("plan.taken_over")
def _taken_over(ledger: Ledger, event: Fact) -> None:
    ledger.update(Plan, {"id": event.plan_id}, agent_id=event.agent_id, gated=False)


@replays("plan.submitted")
def _submitted(ledger: Ledger, event: Fact) -> None:
    _resubmit(ledger, event, author="")


@replays("plan.edited")
def _edited(ledger: Ledger, event: Fact) -> None:
    _resubmit(ledger, event, author=event.actor)
    note = {"id": event.detail["comment_id"], "kind": "edit", "text": event.detail.get("comment", UNKNOWN)}
    ledger.put(Comment, plan_id=event.plan_id, **note, revision=event.revision, by=event.actor, at=event.at)


def _resubmit(ledger: Ledger, event: Fact, author: str) -> None:
    content = _add_revision(ledger, event, author)
    ledger.delete(PlanStep, plan_id=event.plan_id)
    for position, step in enumerate(content["steps"] if content else ()):
        fields = {name: step[name] for name in (*_MODIFIABLE, "depends_on")}
        ledger.put(PlanStep, plan_id=event.plan_id, number=step["id"], position=position, **fields)
    _move(
        ledger,
        event,
        statuses.AWAITING_APPROVAL,
        submitted_revision=event.revision,
        steps_total=event.detail["steps"],
        from_markdown=content["markdown"] is not None if content else UNKNOWN,
        **event.given("checks", "struck_files"),
    )


def _add_revision(ledger: Ledger, event: Fact, author: str) -> Content | None:
    """Its content, unless that was altered. Events hold only its hash, so the stored text is read."""
    plan_id, digest = event.plan_id, event.detail["content_hash"]
    ledger.put(PlanRevision, plan_id=plan_id, number=event.revision, digest=digest, author=author, created_at=event.at)
    ledger.update(Plan, {"id": plan_id}, revision=event.revision)
    text = approvals.revision_text(plan_id, event.revision)
    if text is None or revisions.digest(text) != digest:
        ledger.unreadable_plans.add(plan_id)
        return None
    content: Content = orjson.loads(text)
    real_paths = {file["path"]: file["real_path"] for file in ledger.rows(PlanFile, plan_id=plan_id)}
    ledger.delete(PlanFile, plan_id=plan_id)
    for path, kind in named_files(content).items():
        ledger.put(PlanFile, plan_id=plan_id, path=path, kind=kind, real_path=real_paths.get(path))
    return content


@replays("links.updated")
def _links_updated(ledger: Ledger, event: Fact) -> None:
    for file in list(ledger.rows(PlanFile, plan_id=event.plan_id)):
        ledger.change(file, real_path=event.detail["real_paths"].get(file["path"], ""))


@replays(*_DECISIONS)
def _decided(ledger: Ledger, event: Fact) -> None:
    kind, status = _DECISIONS[event.action]
    of_plan = {"plan_id": event.plan_id}
    moment = ledger.get(Plan, id=event.plan_id)["moment"]
    ledger.append(
        Decision,
        **of_plan,
        **event.given("id", "note", "user_said", "digest", "approvers"),
        kind=kind,
        revision=event.revision,
        moment=moment if "digest" in event.detail else None,
        by=event.actor,
        via="relay" if event.detail.get("user_said") else event.via,
        at=event.at,
    )
    fields: dict[str, Any] = {"decision__plan_id": event.plan_id, "decision__kind": kind, "decision__at": event.at}
    if kind == "approve":
        fields["approved_at"] = event.at
    elif kind == "accept":
        fields["review"] = "accepted"
    elif kind == "send_back":
        fields |= {"review": "sent_back", "moment": moment + 1}
        ledger.update(PlanStep, {**of_plan, "status": "skipped"}, status="pending")
        ledger.update(Deviation, {**of_plan, "kind": "skipped_step"}, status="withdrawn")
    _move(ledger, event, status, **fields)


@replays("plan.approval_given", "modification.approval_given")
def _approval_given(ledger: Ledger, event: Fact) -> None:
    which = {"plan_id": event.plan_id, "id": event.detail["approval_id"], "revision": event.revision}
    links = {"modification_id": event.detail.get("id"), "comment_id": event.detail["comment_id"]}
    ledger.put(Approval, **which, **links, by=event.actor, via=event.via, at=event.at)


@replays("step.completed")
def _step_completed(ledger: Ledger, event: Fact) -> None:
    done = {"status": "completed", "verification_result": event.detail["result"], "completed_at": event.at}
    step = {"plan_id": event.plan_id, "number": event.detail["step_id"]}
    ledger.update(PlanStep, step, **done, **event.given("evidence", "moment", "settled"))
    plan = ledger.get(Plan, id=event.plan_id)
    ledger.change(plan, steps_done=plan["steps_done"] + 1, moment=plan["moment"] + ("moment" in event.detail))


@replays("plan.completed")
def _completed(ledger: Ledger, event: Fact) -> None:
    made = {"plan_id": event.plan_id, "created_at": event.at}
    for number in event.detail["skipped"]:
        description = _step(ledger, event, number).get("description", UNKNOWN)
        ledger.append(Deviation, **made, kind="skipped_step", step_number=number, description=description)
        ledger.update(PlanStep, {"plan_id": event.plan_id, "number": number}, status="skipped")
    earlier = {each["description"] for each in ledger.rows(Deviation, plan_id=event.plan_id, kind="reported")}
    for text in event.detail["deviations"]:
        if text not in earlier:
            ledger.append(Deviation, **made, kind="reported", description=text)
    moment = ledger.get(Plan, id=event.plan_id)["moment"] + ("moment" in event.detail)
    _move(ledger, event, statuses.COMPLETED, outcome=event.detail["summary"], moment=moment, **event.given("review"))


@replays("modification.requested")
def _modification_requested(ledger: Ledger, event: Fact) -> None:
    step = _step(ledger, event, event.detail["step_id"])
    ledger.append(
        Deviation,
        plan_id=event.plan_id,
        kind="modification",
        status="pending",
        step_number=event.detail["step_id"],
        before={name: step[name] for name in _MODIFIABLE} if step else UNKNOWN,
        created_at=event.at,
        **event.given("id", "reason", *_MODIFIABLE),
    )
    _move(ledger, event)


@replays("modification.approved", "modification.rejected")
def _modification_decided(ledger: Ledger, event: Fact) -> None:
    modification = ledger.get(Deviation, plan_id=event.plan_id, kind="modification", id=event.detail["id"])
    decided = {"decided_by": event.actor, "decided_at": event.at, **event.given("note", "user_said", "approvers")}
    ledger.change(modification, status=event.action.removeprefix("modification."), **decided)
    if modification["status"] == "approved":
        step = {"plan_id": event.plan_id, "number": modification["step_number"]}
        ledger.update(PlanStep, step, **{name: modification[name] for name in _MODIFIABLE})
        _add_revision(ledger, event, author="")
    _move(ledger, event)


@replays("modification.withdrawn")
def _modification_withdrawn(ledger: Ledger, event: Fact) -> None:
    which = {"plan_id": event.plan_id, "kind": "modification", "id": event.detail["id"]}
    ledger.update(Deviation, which, status="withdrawn")


def _step(ledger: Ledger, event: Fact, number: int) -> dict[str, Any]:
    if event.plan_id in ledger.unreadable_plans:
        return {}
    return ledger.get(PlanStep, plan_id=event.plan_id, number=number)


def _move(ledger: Ledger, event: Fact, status: str = "", /, **fields: Any) -> None:
    """To a status, with all that follows from it. With none, only the time since which it waits may change."""
    plan = ledger.get(Plan, id=event.plan_id)
    if status:
        ended_at = None if status in statuses.OPEN else plan["ended_at"] or event.at
        fields |= {"status": status, "ended_at": ended_at, "in_force": status != statuses.COMPLETED}
    if "open_calls" in event.detail:
        fields["open_calls"] = {LENGTH: event.detail["open_calls"]}
    elif status == statuses.EXECUTING:  # they come and go with no event, until the plan ends
        fields["open_calls"] = UNKNOWN
    status, waiting_since = status or plan["status"], None
    if status in statuses.WAITING:
        waiting_since = plan["waiting_since"] or event.at
    elif status == statuses.EXECUTING:
        pending = ledger.first(Deviation, plan_id=event.plan_id, kind="modification", status="pending")
        waiting_since = pending["created_at"] if pending else None
    ledger.change(plan, **fields, waiting_since=waiting_since)
