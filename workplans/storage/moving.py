"""Copying a SQLite install into an empty PostgreSQL database, with every id and time as it was."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from django.apps import apps
from django.contrib.auth.models import User
from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, DatabaseError, connections, transaction
from django.db.backends.sqlite3.base import DatabaseWrapper
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import JSONField, Model

from workplans.audit.stored import CHUNK
from workplans.plans import search
from workplans.support import database
from workplans.support.errors import Invalid, WrongState

_SOURCE = "source"


def copy_from(file: Path, report: Callable[[str], object]) -> None:
    """All of it or nothing. The file is only read. Browser sessions are left behind."""
    target = connections[DEFAULT_DB_ALIAS]
    if target.vendor != "postgresql":
        raise WrongState("Set DATABASE_URL to the PostgreSQL database that the data should move to.")
    models: list[type[Model]] = [User]
    for app in ("axes", "workplans"):
        models += apps.get_app_config(app).get_models()
    with _opened(file), database.writing(None):
        if any(model._base_manager.exists() for model in models):
            raise WrongState("The database at DATABASE_URL already holds Tidepool data. Move into a new, empty one.")
        for model in models:
            if count := _copy(model):
                report(f"Copied {model._meta.verbose_name_plural}: {count:,}")
        for statement in target.ops.sequence_reset_sql(no_style(), models):
            database.execute(statement)
        for model in models:
            database.execute(f"ANALYZE {model._meta.db_table}")
        report("Rebuilding the search index, which takes longest.")
        search.rebuild()


@contextmanager
def _opened(file: Path) -> Iterator[None]:
    settings = {**connections[DEFAULT_DB_ALIAS].settings_dict, "NAME": f"{file.resolve().as_uri()}?mode=ro"}
    source = connections[_SOURCE] = DatabaseWrapper({**settings, "OPTIONS": {}}, _SOURCE)
    try:
        try:
            applied = MigrationRecorder(source).applied_migrations().keys()
        except DatabaseError as error:
            raise Invalid(f"{file} can't be read as a SQLite database: {error}.") from None
        if applied != MigrationRecorder(connections[DEFAULT_DB_ALIAS]).applied_migrations().keys():
            raise Invalid(
                f"{file} is not from this version of Tidepool. "
                "Run `tidepool backup FILE` with this version and no DATABASE_URL, and move that file."
            )
        with transaction.atomic(_SOURCE):
            yield
    finally:
        source.close()


def _copy(model: type[Model]) -> int:
    target, fields = connections[DEFAULT_DB_ALIAS], model._meta.concrete_fields
    columns = ", ".join(f'"{field.column}"' for field in fields)
    rows = model._base_manager.using(_SOURCE).order_by("pk").values_list(*(field.attname for field in fields))
    json_fields = [(index, field) for index, field in enumerate(fields) if isinstance(field, JSONField)]
    count = 0
    with (
        target.wrap_database_errors,
        target.cursor() as cursor,
        cursor.copy(f"COPY {model._meta.db_table} ({columns}) FROM STDIN") as copy,
    ):
        for row in map(list, rows.iterator(CHUNK)):
            for index, field in json_fields:
                row[index] = field.get_db_prep_save(row[index], target)
            copy.write_row(row)
            count += 1
    return count
