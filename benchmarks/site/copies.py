"""Growing a history by copying its rows inside the database, which takes seconds where the rules take an hour.

The copied events keep their hashes, so `audit verify` fails on such a history.
"""

from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.models import Max, Model

from workplans.models import Decision, Deviation, Event, Plan, PlanFile, PlanRevision, PlanStep
from workplans.plans import search
from workplans.support import database

_COPIED: list[type[Model]] = [Plan, PlanRevision, PlanStep, PlanFile, Decision, Deviation, Event]


def multiply(more_plans: int) -> None:
    """Add that many plans, each with all its rows, as copies of those that exist."""
    if not more_plans:
        return
    search.catch_up()
    highest = {model: model._default_manager.aggregate(id=Max("pk"))["id"] for model in _COPIED}
    plans = highest[Plan]
    rounds = f"WITH RECURSIVE rounds (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM rounds WHERE n * {plans} < %s)"
    if connection.vendor == "sqlite":
        database.execute("PRAGMA cache_size = -500000")
    with connection.constraint_checks_disabled(), transaction.atomic():
        for model in _COPIED:
            columns = {f'"{field.column}"': _copied(model, field.name, highest) for field in model._meta.fields}
            plan_id = "it.id" if model is Plan else "it.plan_id"
            # Todo writes belong to no plan, and are copied every time.
            wanted = "it.agent_id IS NOT NULL AND it.action <> 'agent.added'" if model is Event else "TRUE"
            database.execute(
                f"{rounds} INSERT INTO {model._meta.db_table} ({', '.join(columns)})"
                f" SELECT {', '.join(columns.values())} FROM rounds CROSS JOIN {model._meta.db_table} it"
                f" WHERE {wanted} AND coalesce({plan_id}, 0) + (n - 1) * {plans} <= %s",
                [more_plans, more_plans],
            )
        database.execute(
            f"{rounds} INSERT INTO {search.TABLE} (rowid, words, files, tags)"
            f" SELECT it.rowid + n * {plans}, words, files, tags FROM rounds CROSS JOIN {search.TABLE} it"
            f" WHERE it.rowid + (n - 1) * {plans} <= %s",
            [more_plans, more_plans],
        )
        for statement in connection.ops.sequence_reset_sql(no_style(), _COPIED):
            database.execute(statement)


def settle() -> None:
    """What the server, and PostgreSQL's autovacuum, would have done while such a history grew."""
    search.catch_up()
    if connection.vendor == "postgresql":
        database.execute("VACUUM ANALYZE")


def _copied(model: type[Model], name: str, highest: dict[type[Model], int]) -> str:
    """The SQL for a field's value in copy number n."""
    field = next(field for field in model._meta.fields if field.name == name)
    column = f'it."{field.column}"'
    if field.primary_key or (model is Event and name == "sequence"):
        return f"{column} + n * {highest[model]}"
    if field.related_model in _COPIED:
        return f"{column} + n * {highest[field.related_model]}"
    return f"'c' || (it.id + n * {highest[Plan]})" if model is Plan and name == "key" else column
