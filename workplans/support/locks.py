"""Locks among all the processes on one database. Each ends with its holder, even at a kill -9."""

import fcntl
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from enum import IntEnum

from django.conf import settings
from django.db import DatabaseError, InterfaceError, connection

from workplans.support import database


class Job(IntEnum):
    MIGRATING = 1
    ALERTING = 2


def if_free(job: Job, number: int = 0) -> AbstractContextManager[bool]:
    """Yields whether the lock was free. It never waits."""
    return _file_lock(job, number) if connection.vendor == "sqlite" else _advisory_lock(job, number)


@contextmanager
def _file_lock(job: Job, number: int) -> Iterator[bool]:
    with open(settings.TIDEPOOL_DATA / f"{job.name.lower()}-{number}.lock", "ab") as lock:
        held = False
        with suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            held = True
        yield held


@contextmanager
def _advisory_lock(job: Job, number: int) -> Iterator[bool]:
    """PostgreSQL keeps locks with two keys apart from those with one, which `database.writing` takes."""
    [(held,)] = database.rows("SELECT pg_try_advisory_lock(%s, %s)", [job.value, number])
    try:
        yield held
    finally:
        if held:
            with suppress(DatabaseError, InterfaceError):  # a connection that broke took the lock with it
                database.execute("SELECT pg_advisory_unlock(%s, %s)", [job.value, number])
