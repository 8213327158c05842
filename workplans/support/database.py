"""Transactions, and running the little plain SQL that the speed targets need."""

import fcntl
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import cache
from itertools import groupby
from operator import itemgetter
from typing import Any, TypeVar

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, InterfaceError, OperationalError, connections, transaction
from django.db.backends.utils import CursorWrapper
from django.db.models import Model

from tidepool.protocol import limits
from workplans.support.errors import Refusal, Unavailable

# Locked, full, restarting or out of reach: what trying again may cure.
OUTAGES = (OperationalError, InterfaceError)
# Those, or a wait for the turn to write that took too long.
TRANSIENT = (Unavailable, *OUTAGES)

_NOTE_SECONDS = 1
_JOINED_WRITES = 3
BATCH = 500

Write = tuple[str, Sequence[Any]]  # plain SQL, and its parameters
Item = TypeVar("Item")
ModelT = TypeVar("ModelT", bound=Model)

_sqlite_writer = threading.Lock()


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


def execute(sql: str, params: Sequence[Any] = ()) -> int:
    """Returns how many rows it changed."""
    changed: int = _executed(sql, params).rowcount
    return changed


def execute_all(writes: Sequence[Write]) -> None:
    """Writes of which no two touch the same row, so that their order doesn't matter."""
    connection = connections[DEFAULT_DB_ALIAS]
    if connection.vendor == "postgresql" and 1 < len(writes) <= _JOINED_WRITES:  # in one round trip
        *first, (last, _) = writes
        named = ", ".join(f"write_{number} AS ({sql})" for number, (sql, _) in enumerate(first))
        execute(f"WITH {named} {last}", [param for _, params in writes for param in params])
        return
    for sql, alike in groupby(writes, itemgetter(0)):
        with connection.cursor() as cursor:
            cursor.executemany(sql, [params for _, params in alike])


def rows(sql: str, params: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
    found: list[tuple[Any, ...]] = _executed(sql, params).fetchall()
    return found


def instances(model: type[ModelT], where: str, params: Sequence[Any], **extras: str) -> list[ModelT]:
    """As a raw QuerySet, but set up only once. Each of `extras` is an attribute, and the SQL that gives its value."""
    connection = connections[DEFAULT_DB_ALIAS]
    names, columns, converters = _columns_of(model)
    selected = ", ".join([columns, *extras.values()])
    found = []
    for row in rows(f"SELECT {selected} FROM {model._meta.db_table} WHERE {where}", params):
        values = list(row[: len(names)])
        for place, convert, column in converters:
            values[place] = convert(values[place], column, connection)
        found.append(model.from_db(DEFAULT_DB_ALIAS, names, values))
        vars(found[-1]).update(zip(extras, row[len(names) :], strict=True))
    return found


@cache
def _columns_of(model: type[Model]) -> tuple[list[str], str, list[tuple[int, Callable[..., Any], Any]]]:
    """The fields' names, their columns as SQL, and what turns a stored value into Python's, by its place in the row."""
    connection: Any = connections[DEFAULT_DB_ALIAS]
    fields: Any = model._meta.concrete_fields
    converters = [
        (place, convert, field.cached_col)
        for place, field in enumerate(fields)
        for convert in connection.ops.get_db_converters(field.cached_col) + field.get_db_converters(connection)
    ]
    return [field.attname for field in fields], ", ".join(f'"{field.column}"' for field in fields), converters


def _executed(sql: str, params: Sequence[Any]) -> CursorWrapper:
    connection: Any = connections[DEFAULT_DB_ALIAS]
    # SQLite keeps its statements prepared unasked.
    prepared = params and connection.vendor == "postgresql"
    cursor: CursorWrapper = connection.prepared_cursor(sql) if prepared else connection.cursor()
    cursor.execute(sql, params)
    return cursor


def stored_time(moment: Any) -> Any:
    """A datetime as a parameter of plain SQL."""
    return connections[DEFAULT_DB_ALIAS].ops.adapt_datetimefield_value(moment)
