"""Storing a revision, and keeping the plan's steps and files in line with it."""

import hashlib

import orjson
from django.db.models import QuerySet

from workplans.events.fingerprints import fingerprint
from workplans.models import Plan, PlanFile, PlanRevision, PlanStep
from workplans.plans.content import Content, Submission, named_files


def current(plan: Plan) -> PlanRevision | None:
    return plan.revisions.filter(number=plan.revision).first() if plan.revision else None


def current_digest(plan: Plan) -> str:
    return plan.revisions.values_list("digest", flat=True).get(number=plan.revision)


def submitted_by_the_agent(plan: Plan) -> QuerySet[PlanRevision]:
    """Newest first, without those that a reviewer's edit or a modification made."""
    return plan.revisions.filter(author="", number__lte=plan.submitted_revision).order_by("-number")


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def as_text(value: object) -> str:
    return orjson.dumps(value).decode()


def resubmit(plan: Plan, submitted: Submission, author: str = "") -> PlanRevision:
    """A revision from before approval, whose steps replace the last one's. The caller saves the plan."""
    content = {"goal": plan.goal, **submitted.content}
    plan.checks = list(submitted.checks)
    replace_steps(plan, content)
    revision = add(plan, content, author)
    plan.submitted_revision, plan.from_markdown = revision.number, content["markdown"] is not None
    return revision


def described(plan: Plan, revision: PlanRevision) -> dict[str, object]:
    """What the event of a resubmission says of it."""
    return {"content_hash": revision.digest, "steps": plan.steps_total, "checks": fingerprint(plan.checks)}


def add(plan: Plan, content: Content, author: str = "") -> PlanRevision:
    """The caller saves the plan."""
    text = as_text(content)
    plan.revision += 1
    revision = PlanRevision.objects.create(
        plan=plan, number=plan.revision, text=text, digest=digest(text), author=author
    )
    real_paths: dict[str, str | None] = {}
    if plan.revision > 1:
        real_paths.update(plan.files.values_list("path", "real_path"))
        plan.files.all().delete()
    PlanFile.objects.bulk_create(
        PlanFile(plan=plan, path=path, kind=kind, real_path=real_paths.get(path))
        for path, kind in named_files(content).items()
    )
    return revision


def replace_steps(plan: Plan, content: Content) -> None:
    if plan.steps_total:
        plan.steps.all().delete()
    plan.steps_total = len(PlanStep.objects.bulk_create(steps_of(plan, content)))


def steps_of(plan: Plan, content: Content) -> list[PlanStep]:
    """A revision's steps, as rows that are not saved."""
    fields = ("description", "files", "depends_on", "verification")
    return [
        PlanStep(plan_id=plan.pk, position=place, number=step["id"], **{name: step[name] for name in fields})
        for place, step in enumerate(content["steps"])
    ]
