"""Storing a revision, and keeping the plan's steps and files in line with it."""

import hashlib

import orjson

from workplans.models import Plan, PlanRevision
from workplans.plans import search
from workplans.plans.content import Content, named_files
from workplans.support import database


def current(plan: Plan) -> PlanRevision | None:
    return plan.revisions.filter(number=plan.revision).first() if plan.revision else None


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def as_text(value: object) -> str:
    return orjson.dumps(value).decode()


def add(plan: Plan, content: Content) -> PlanRevision:
    """The caller saves the plan."""
    text = as_text(content)
    plan.revision += 1
    revision = PlanRevision.objects.create(plan=plan, number=plan.revision, text=text, digest=digest(text))
    if plan.revision > 1:
        plan.files.all().delete()
    database.execute_many(
        "INSERT INTO workplans_planfile (plan_id, path, kind) VALUES (%s, %s, %s)",
        [(plan.pk, path, kind.value) for path, kind in named_files(content).items()],
    )
    search.index(plan, content)
    return revision


def replace_steps(plan: Plan, content: Content) -> None:
    if plan.steps_total:
        plan.steps.all().delete()
    # Plain SQL: making 1,000 model instances would hold the write lock several times as long.
    database.execute_many(
        "INSERT INTO workplans_planstep (plan_id, position, number, description, files, depends_on, verification,"
        " status, verification_result, evidence) VALUES (%s, %s, %s, %s, %s, %s, %s, 'pending', '', '')",
        [
            (
                plan.pk,
                place,
                step["id"],
                step["description"],
                as_text(step["files"]),
                as_text(step["depends_on"]),
                step["verification"],
            )
            for place, step in enumerate(content["steps"])
        ],
    )
    plan.steps_total = len(content["steps"])
