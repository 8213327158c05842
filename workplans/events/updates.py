"""Changes that no other event tells of, such as where a plan runs. Only `verify` reads them. Call in a transaction."""

from typing import Any

from django.db.models import QuerySet

from workplans.events.actors import Actor
from workplans.events.fingerprints import fingerprint
from workplans.events.log import record
from workplans.models import Agent, Plan, Question, Session

SUFFIX = ".updated"
SESSION_FIELDS = (
    *("state", "continues_id", "client", "branch", "machine", "root"),
    *("plan_id", "inherited", "possible_plans", "changed_files"),
)


def update_plan(actor: Actor, plan: Plan, **fields: Any) -> None:
    """Nothing is recorded if the stored plan has these values already."""
    if Plan.objects.filter(pk=plan.pk).exclude(**fields).update(**fields):
        if "prompt" in fields:
            fields["prompt"] = fingerprint(fields["prompt"])
        record(actor, "plan.updated", plan, **fields)


def save_session(actor: Actor, agent: Agent, session: Session) -> None:
    stored = Session.objects.filter(pk=session.pk).values(*SESSION_FIELDS).first() if session.pk else None
    session.save()
    if changed := differences(stored or values(Session(), SESSION_FIELDS), session):
        if "changed_files" in changed:  # the list grows by one file at a time
            changed["changed_files"] = fingerprint(session.changed_files)
        record(actor, "session.updated", agent, session=session.key, **changed)


def move_questions(actor: Actor, agent: Agent, questions: QuerySet[Question], to: Plan | Session) -> None:
    if ids := list(questions.values_list("pk", flat=True)):
        field, said = ("plan", {"plan_id": to.pk}) if isinstance(to, Plan) else ("session", {"session": to.key})
        Question.objects.filter(pk__in=ids).update(**{field: to})
        record(actor, "questions.updated", agent, ids=ids, **said)


def values(row: object, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: getattr(row, name) for name in names}


def differences(before: dict[str, Any], row: object) -> dict[str, Any]:
    """Those of the fields in `before` that the row now has another value for."""
    return {name: now for name, value in before.items() if (now := getattr(row, name)) != value}
