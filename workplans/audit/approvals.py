"""Checking that what people see of a plan is what its events say was submitted and approved.

Plain SQL, because this runs for every plan and building a queryset takes far longer than running it.
"""

from collections.abc import Iterator
from typing import Any

import orjson
from django.db.models import Exists, OuterRef

from workplans.audit.stored import CHUNK
from workplans.models import Decision, Deviation, Event, Plan
from workplans.plans import revisions
from workplans.plans.content import named_files
from workplans.support import database

PLAN_APPROVED = "plan.approved"
MODIFICATION_APPROVED = "modification.approved"
APPROVALS = (PLAN_APPROVED, MODIFICATION_APPROVED)
WITH_CONTENT = frozenset({"plan.submitted", *APPROVALS})


def revision_text(plan_id: int, number: int) -> str | None:
    found = database.rows(
        "SELECT text FROM workplans_planrevision WHERE plan_id = %s AND number = %s", [plan_id, number]
    )
    return str(found[0][0]) if found else None


def problems_of(event: Any) -> Iterator[str]:
    """For an intact event whose action is one of `WITH_CONTENT`."""
    plans = database.rows(
        'SELECT p."key", p.goal, p.revision, p.agent_id, p.project_id, r.text, r.digest FROM workplans_plan p '
        "LEFT JOIN workplans_planrevision r ON r.plan_id = p.id AND r.number = %s WHERE p.id = %s",
        [event.revision, event.plan_id],
    )
    if not plans:
        yield f"The plan that event {event.id} is about (number {event.plan_id}) was removed."
        return
    [(key, goal, current, agent_id, project_id, text, digest)] = plans
    approved = event.action in APPROVALS
    place = f"Plan {key}, revision {event.revision}"
    since = f"after {event.actor} {'approved' if approved else 'submitted'} it (event {event.id})"
    detail = orjson.loads(event.detail)
    if text is None:
        yield f"{place}, was removed {since}."
    elif not isinstance(text, str) or not revisions.digest(text) == digest == detail.get("content_hash"):
        yield f"{place}, was altered {since}."
    elif approved and current == event.revision:
        if (agent_id, project_id) != (event.agent_id, event.project_id):
            yield f"{place}, was moved to another agent or project {since}."
        yield from (f"{place}: {part} was altered {since}." for part in _altered_parts(event.plan_id, goal, text))
    elif approved and not _is_superseded(event):
        yield f"{place}, is the last that was approved (event {event.id}), but the plan shows revision {current}."
    if approved and not _is_shown(event, detail):
        yield f"{place}: the approval by {event.actor} (event {event.id}) is no longer shown as it was given."


def _altered_parts(plan_id: int, goal: str, text: str) -> Iterator[str]:
    content = orjson.loads(text)
    if goal != content["goal"]:
        yield "the goal"
    stored = database.rows(
        "SELECT number, description, verification, files, depends_on FROM workplans_planstep "
        "WHERE plan_id = %s ORDER BY position",
        [plan_id],
    )
    shown = {row[0]: (*row[1:3], orjson.loads(row[3]), orjson.loads(row[4])) for row in stored}
    approved = {
        step["id"]: (step["description"], step["verification"], step["files"], step["depends_on"])
        for step in content["steps"]
    }
    yield from (f"step {number}" for number in {**approved, **shown} if shown.get(number) != approved.get(number))
    if shown == approved and list(shown) != list(approved):
        yield "the order of the steps"
    files = database.rows("SELECT path, kind FROM workplans_planfile WHERE plan_id = %s", [plan_id])
    if dict(files) != named_files(content):
        yield "the list of files"


def _is_shown(event: Any, detail: dict[str, Any]) -> bool:
    """Whether the row that pages show has the same words. `unrecorded` checks whose they are."""
    if event.action == PLAN_APPROVED:
        source, which = "workplans_decision WHERE kind = 'approve' AND revision = %s", event.revision
    else:
        source, which = "workplans_deviation WHERE status = 'approved' AND id = %s", detail.get("id")
    shown = database.rows(f"SELECT note, user_said FROM {source} AND plan_id = %s", [which, event.plan_id])
    return shown == [(detail.get("note"), detail.get("user_said", ""))]


def _is_superseded(event: Any) -> bool:
    later = "SELECT 1 FROM workplans_event WHERE plan_id = %s AND action = %s AND revision > %s LIMIT 1"
    return bool(database.rows(later, [event.plan_id, MODIFICATION_APPROVED, event.revision]))


def unrecorded() -> Iterator[str]:
    """Approvals that the pages show, and that no event by that person bears out."""
    under_way = Plan.objects.filter(
        ~Exists(Event.objects.filter(plan=OuterRef("pk"), action=PLAN_APPROVED)),
        status__in=[Plan.Status.EXECUTING, Plan.Status.PAUSED, Plan.Status.COMPLETED],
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
    modifications = Deviation.objects.filter(
        ~Exists(of_plan.filter(action=MODIFICATION_APPROVED, actor=OuterRef("decided_by"))),
        status=Deviation.Status.APPROVED,
    )
    for key, step, person in modifications.values_list("plan__key", "step_number", "decided_by").iterator(CHUNK):
        yield f"Plan {key}, step {step}, shows a change approved by {person} that is not on the record."
