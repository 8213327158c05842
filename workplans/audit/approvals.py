"""Checking that what people see of a plan is what its events say was submitted and approved."""

from collections.abc import Iterator
from typing import Any

import orjson
from django.db.models import Exists, OuterRef, QuerySet

from tidepool.protocol import statuses
from workplans.audit.stored import CHUNK
from workplans.models import Decision, Deviation, Event, Plan, PlanRevision
from workplans.plans import revisions
from workplans.plans.content import named_files

PLAN_APPROVED = "plan.approved"
MODIFICATION_APPROVED = "modification.approved"
ACCEPTED = "plan.accepted"
APPROVALS = (PLAN_APPROVED, MODIFICATION_APPROVED)
WITH_CONTENT = frozenset({"plan.submitted", "plan.edited", *APPROVALS})


def revision_text(plan_id: int, number: int) -> str | None:
    text = PlanRevision.objects.filter(plan=plan_id, number=number).values_list("text", flat=True).first()
    return None if text is None else str(text)


def problems_of(event: Any) -> Iterator[str]:
    """For an intact event whose action is one of `WITH_CONTENT`."""
    plan = Plan.objects.only("key", "goal", "revision", "agent", "project").filter(pk=event.plan_id).first()
    if plan is None:
        yield f"The plan that event {event.id} is about (number {event.plan_id}) was removed."
        return
    text, digest = plan.revisions.filter(number=event.revision).values_list("text", "digest").first() or (None, None)
    approved = event.action in APPROVALS
    place = f"Plan {plan.key}, revision {event.revision}"
    since = f"after {event.actor} {'approved' if approved else 'submitted'} it (event {event.id})"
    detail = orjson.loads(event.detail)
    if text is None:
        yield f"{place}, was removed {since}."
    elif not isinstance(text, str) or not revisions.digest(text) == digest == detail.get("content_hash"):
        yield f"{place}, was altered {since}."
    elif approved and plan.revision == event.revision:
        if (plan.agent_id, plan.project_id) != (_owner_since(event), event.project_id):
            yield f"{place}, was moved to another agent or project {since}."
        yield from (f"{place}: {part} was altered {since}." for part in _altered_parts(plan, text))
    elif approved and not _is_superseded(event):
        yield f"{place}, is the last that was approved (event {event.id}), but the plan shows revision {plan.revision}."
    if approved and not _is_shown(event, detail):
        yield f"{place}: the approval by {event.actor} (event {event.id}) is no longer shown as it was given."


def _altered_parts(plan: Plan, text: str) -> Iterator[str]:
    content = orjson.loads(text)
    if plan.goal != content["goal"]:
        yield "the goal"
    fields = ("description", "verification", "files", "depends_on")
    shown = {number: rest for number, *rest in plan.steps.values_list("number", *fields)}
    approved = {step["id"]: [step[name] for name in fields] for step in content["steps"]}
    yield from (f"step {number}" for number in {**approved, **shown} if shown.get(number) != approved.get(number))
    if shown == approved and list(shown) != list(approved):
        yield "the order of the steps"
    if dict(plan.files.values_list("path", "kind")) != named_files(content):
        yield "the list of files"


def _is_shown(event: Any, detail: dict[str, Any]) -> bool:
    """Whether the row that pages show has the same words. `unrecorded` checks whose they are."""
    rows: QuerySet[Any] = Decision.objects.filter(kind=Decision.Kind.APPROVE, revision=event.revision)
    if event.action == MODIFICATION_APPROVED:
        rows = Deviation.objects.filter(status=Deviation.Status.APPROVED, pk=detail.get("id", 0))
    shown = rows.filter(plan=event.plan_id).values_list("note", "user_said")
    return list(shown) == [(detail.get("note"), detail.get("user_said", ""))]


def _owner_since(event: Any) -> int | None:
    """The agent that the record says has the plan now."""
    handed = Event.objects.filter(plan=event.plan_id, action="plan.taken_over", pk__gt=event.id).order_by("pk")
    return handed.values_list("agent_id", flat=True).last() or event.agent_id


def _is_superseded(event: Any) -> bool:
    return Event.objects.filter(plan=event.plan_id, action=MODIFICATION_APPROVED, revision__gt=event.revision).exists()


def unrecorded() -> Iterator[str]:
    """Approvals that the pages show, and that no event by that person bears out."""
    under_way = Plan.objects.filter(
        ~Exists(Event.objects.filter(plan=OuterRef("pk"), action=PLAN_APPROVED)),
        status__in=statuses.APPROVED,
    )
    for key, status in under_way.values_list("key", "status").iterator(CHUNK):
        yield f"Plan {key} is {status}, but no approval of it is on the record."
    of_plan = Event.objects.filter(plan=OuterRef("plan"))
    decisions = Decision.objects.filter(
        ~Exists(of_plan.filter(action=PLAN_APPROVED, actor=OuterRef("by"), revision=OuterRef("revision"))),
        kind=Decision.Kind.APPROVE,
    )
    for key, revision, person in decisions.values_list("plan__key", "revision", "by").iterator(CHUNK):
        yield f"Plan {key}, revision {revision}, shows an approval by {person} that is not on the record."
    accepted = Decision.objects.filter(kind=Decision.Kind.ACCEPT)
    borne_out = of_plan.filter(action=ACCEPTED, actor=OuterRef("by"), detail__contains=OuterRef("digest"))
    for key, person in accepted.filter(~Exists(borne_out)).values_list("plan__key", "by").iterator(CHUNK):
        yield f"Plan {key} shows a result accepted by {person} that is not on the record."
    for plan in Plan.objects.filter(review=Plan.Review.ACCEPTED).only("key").iterator(CHUNK):
        if not accepted.filter(plan=plan, digest=plan.file_changes.current().digest()).exists():
            yield f"Plan {plan.key} is accepted, but its changes are not those that a person accepted."
    modifications = Deviation.objects.filter(
        ~Exists(of_plan.filter(action=MODIFICATION_APPROVED, actor=OuterRef("decided_by"))),
        status=Deviation.Status.APPROVED,
    )
    for key, step, person in modifications.values_list("plan__key", "step_number", "decided_by").iterator(CHUNK):
        yield f"Plan {key}, step {step}, shows a change approved by {person} that is not on the record."
