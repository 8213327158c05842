"""Write transactions, and plain SQL for the paths that every tool call takes."""

import fcntl
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import cache
from typing import Any, TypeVar

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, InterfaceError, OperationalError, connections, models, transaction

from tidepool.protocol import limits
from workplans.support.errors import Refusal, Unavailable

ModelT = TypeVar("ModelT", bound=models.Model)

# Locked, full, restarting or out of reach: what trying again may cure.
OUTAGES = (OperationalError, InterfaceError)

_NOTE_SECONDS = 1

_sqlite_writer = threading.Lock()


@contextmanager
def writing(agent_id: int | None, seconds: float = limits.DATABASE_WAIT_SECONDS) -> Iterator[None]:
    """A transaction with sole use of one agent's plans, todos and events; with None, of the accounts.

    Read again, inside it, whatever the write depends on. A refusal rolls it back unless it is `on_record`.
    """
    connection = connections[DEFAULT_DB_ALIAS]
    queues = connection.vendor == "sqlite" and not connection.in_atomic_block
    recorded_refusal = None
    with _turn_to_write(seconds) if queues else nullcontext(), transaction.atomic():
        if connection.vendor == "postgresql":
            execute("SELECT pg_advisory_xact_lock(%s)", [agent_id or 0])
        try:
            yield
        except Refusal as refusal:
            if not refusal.on_record:
                raise
            recorded_refusal = refusal
    if recorded_refusal:
        raise recorded_refusal


def note(agent_id: int, write: Callable[[], object]) -> None:
    """Store what an answer doesn't depend on. In an outage the note is dropped, and the answer stands."""
    with suppress(Unavailable, *OUTAGES), writing(agent_id, _NOTE_SECONDS):
        write()


@contextmanager
def _turn_to_write(seconds: float) -> Iterator[None]:
    """Queue behind other threads, then other processes. SQLite would sleep and retry, which starves some."""
    if not _sqlite_writer.acquire(timeout=seconds):
        raise Unavailable
    try:
        with open(settings.TIDEPOOL_DATA / "write.lock", "ab", buffering=0) as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
    finally:
        _sqlite_writer.release()


@contextmanager
def snapshot() -> Iterator[None]:
    """Read the database as it stood at one moment, while writers go on. Write nothing inside it."""
    connection = connections[DEFAULT_DB_ALIAS]
    if connection.in_atomic_block:
        yield
        return
    # Not `atomic`, which on SQLite takes the write lock, and on PostgreSQL sees each new commit.
    execute("BEGIN" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
    try:
        yield
    finally:
        with suppress(*OUTAGES):
            execute("ROLLBACK")


def execute(sql: str, params: Sequence[Any] = ()) -> None:
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(sql, params)


def execute_many(sql: str, param_rows: Sequence[Sequence[Any]]) -> None:
    if param_rows:
        with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
            cursor.executemany(sql, param_rows)


def rows(sql: str, params: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(sql, params)
        found: list[tuple[Any, ...]] = cursor.fetchall()
    return found


def fetch(model: type[ModelT], clauses: str, params: Sequence[Any]) -> list[ModelT]:
    """Instances for `SELECT … FROM model AS it {clauses}`. Building a queryset takes far longer than running it."""
    select, names, converters = _selection(model)
    connection = connections[DEFAULT_DB_ALIAS]
    instances = []
    for row in rows(f"{select} {clauses}", params):
        values = list(row)
        for index, column, convert in converters:
            values[index] = convert(values[index], column, connection)
        instances.append(model.from_db(DEFAULT_DB_ALIAS, names, values))
    return instances


@cache
def _selection(model: type[models.Model]) -> tuple[str, list[str], list[tuple[int, Any, Any]]]:
    connection = connections[DEFAULT_DB_ALIAS]
    fields = model._meta.concrete_fields
    columns = [field.get_col("it") for field in fields]
    converters = [
        (index, column, convert)
        for index, column in enumerate(columns)
        for convert in connection.ops.get_db_converters(column) + column.get_db_converters(connection)
    ]
    listed = ", ".join(f'it."{field.column}"' for field in fields)
    return f"SELECT {listed} FROM {model._meta.db_table} it", [field.attname for field in fields], converters


def stored_time(moment: Any) -> Any:
    """A datetime as a parameter of plain SQL."""
    return connections[DEFAULT_DB_ALIAS].ops.adapt_datetimefield_value(moment)
