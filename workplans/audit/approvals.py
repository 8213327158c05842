"""Checking the texts that were submitted and approved, and the results that were accepted, against their hashes."""

from collections.abc import Iterator
from typing import Any

import orjson

from workplans.audit.stored import CHUNK
from workplans.models import Decision, Plan
from workplans.plans import revisions
from workplans.support import database

APPROVALS = ("plan.approved", "modification.approved")
WITH_CONTENT = frozenset({"plan.submitted", "plan.edited", *APPROVALS})
# Plain SQL, because it runs for each such event, and building QuerySets took half the time of `audit verify`.
_REVISION = """
    SELECT plan.key, revision.text, revision.digest FROM workplans_plan plan
    LEFT JOIN workplans_planrevision revision ON revision.plan_id = plan.id AND revision.number = %s
    WHERE plan.id = %s
"""


def revision_text(plan_id: int, number: int) -> str | None:
    _, text, _ = _stored(plan_id, number)
    return None if text is None else str(text)


def problems_of(event: Any) -> Iterator[str]:
    """For an intact event whose action is one of `WITH_CONTENT`."""
    key, text, digest = _stored(event.plan_id, event.revision)
    if key is None:
        yield f"The plan that event {event.id} is about (number {event.plan_id}) was removed."
        return
    approved = event.action in APPROVALS
    place = f"Plan {key}, revision {event.revision}"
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


def _stored(plan_id: int, number: int) -> tuple[Any, ...]:
    """The plan's key, and the revision's text and digest. Each is None if its row is gone."""
    return next(iter(database.rows(_REVISION, [number, plan_id])), (None, None, None))
