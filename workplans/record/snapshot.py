"""Reading the record as it stood at one moment, without holding up writers."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.db import connection

from workplans import database

# Rows in memory at once. Few, because one event may be as large as a request.
CHUNK = 200


@contextmanager
def snapshot() -> Iterator[None]:
    """Not `atomic`, which on SQLite takes the write lock."""
    if connection.in_atomic_block:
        yield
        return
    database.execute("BEGIN" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
    try:
        yield
    finally:
        with suppress(*database.OUTAGES):
            database.execute("ROLLBACK")
