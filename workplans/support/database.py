"""Transactions, and running the little plain SQL that the speed targets need."""

import fcntl
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from typing import Any, TypeVar

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, InterfaceError, OperationalError, connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created
from django.dispatch import receiver

from tidepool.protocol import limits
from workplans.support.errors import Refusal, Unavailable

# Locked, full, restarting or out of reach: what trying again may cure.
OUTAGES = (OperationalError, InterfaceError)
# Those, or a wait for the turn to write that took too long.
TRANSIENT = (Unavailable, *OUTAGES)

_NOTE_SECONDS = 1
BATCH = 500

Item = TypeVar("Item")

_sqlite_writer = threading.Lock()


@receiver(connection_created)
def limit_lock_waits(connection: BaseDatabaseWrapper, **_: Any) -> None:
    """Set after connecting, because PgBouncer refuses startup `options`. A value given in DATABASE_URL is kept."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT set_config(name, %s, false) FROM pg_settings"
                " WHERE name = 'lock_timeout' AND source <> 'client'",
                [f"{limits.DATABASE_WAIT_SECONDS}s"],
            )


@contextmanager
def writing(agent_id: int | None, seconds: float = limits.DATABASE_WAIT_SECONDS) -> Iterator[None]:
    """A transaction in which nobody else can change this agent's plans, todos or events. None locks the accounts.

    Read again, inside it, whatever the write depends on. A refusal rolls it back unless it is `on_record`.
    """
    connection = connections[DEFAULT_DB_ALIAS]
    queues = connection.vendor == "sqlite" and not connection.in_atomic_block
    recorded_refusal = None
    with turn_to_write(seconds) if queues else nullcontext(), transaction.atomic():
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


def note(agent_id: int, write: Callable[[], object]) -> bool:
    """Store something that the answer doesn't depend on. Returns False if the database was busy or away."""
    try:
        with writing(agent_id, _NOTE_SECONDS):
            write()
    except TRANSIENT:
        return False
    return True


@contextmanager
def turn_to_write(seconds: float = limits.DATABASE_WAIT_SECONDS) -> Iterator[None]:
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


def batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    """A few hundred at a time, since one query can take only so many values."""
    listed = list(items)
    return (listed[start : start + BATCH] for start in range(0, len(listed), BATCH))


def execute(sql: str, params: Sequence[Any] = ()) -> None:
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(sql, params)


def execute_many(sql: str, param_rows: Sequence[Sequence[Any]]) -> None:
    if len(param_rows) == 1:
        execute(sql, param_rows[0])  # psycopg's pipeline costs more than it saves for one row
    elif param_rows:
        with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
            cursor.executemany(sql, param_rows)


def rows(sql: str, params: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(sql, params)
        found: list[tuple[Any, ...]] = cursor.fetchall()
    return found


def stored_time(moment: Any) -> Any:
    """A datetime as a parameter of plain SQL."""
    return connections[DEFAULT_DB_ALIAS].ops.adapt_datetimefield_value(moment)
