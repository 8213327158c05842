"""Reading the record as it stood at one moment, without holding up writers."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

from django.db import connection
from django.db.models import TextField
from django.db.models.functions import Cast

from workplans import database

# Rows in memory at once. Few, because one event may be as large as a request.
CHUNK = 200
# An event's time as text. As a datetime, one that was damaged would end the whole read.
AT_AS_STORED = Cast("at", TextField())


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


def read_time(stored: str) -> datetime:
    """SQLite stores UTC with no offset."""
    moment = datetime.fromisoformat(stored)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
