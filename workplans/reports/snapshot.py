"""One moment of the database, for a report that takes several queries."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection

from workplans.database import execute

# Not `atomic`, which on SQLite takes the write lock, and on PostgreSQL sees each new commit.
_BEGIN = {"sqlite": "BEGIN DEFERRED", "postgresql": "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"}


@contextmanager
def snapshot() -> Iterator[None]:
    """Inside, only read. Writers elsewhere go on, and nothing that they commit is seen."""
    if connection.in_atomic_block:
        yield
        return
    execute(_BEGIN[connection.vendor])
    try:
        yield
    finally:
        execute("ROLLBACK")
