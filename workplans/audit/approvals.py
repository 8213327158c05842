"""Checking the texts that were submitted and approved, and the results that were accepted, against their hashes."""

from collections.abc import Iterator
from typing import Any

import orjson

from workplans.audit.stored import CHUNK
from workplans.models import Decision, Plan, PlanRevision
from workplans.plans import revisions

APPROVALS = ("plan.approved", "modification.approved")
WITH_CONTENT = frozenset({"plan.submitted", "plan.edited", *APPROVALS})


def revision_text(plan_id: int, number: int) -> str | None:
    text = PlanRevision.objects.filter(plan=plan_id, number=number).values_list("text", flat=True).first()
    return None if text is None else str(text)


def problems_of(event: Any) -> Iterator[str]:
    """For an intact event whose action is one of `WITH_CONTENT`."""
    plan = Plan.objects.only("key").filter(pk=event.plan_id).first()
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


def changed_since_accepted() -> Iterator[str]:
    for plan in Plan.objects.filter(review=Plan.Review.ACCEPTED).only("key").iterator(CHUNK):
        if not plan.decisions.filter(kind=Decision.Kind.ACCEPT, digest=plan.file_changes.current().digest()).exists():
            yield f"Plan {plan.key} is accepted, but its changes are not those that a person accepted."
