"""Bringing the database's schema up to date, however many processes try at once."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from workplans import database

_ADVISORY_LOCK = -1  # `database.writing` uses 0 and the agents' ids
_RETRY_SECONDS = 0.1


def bring_up_to_date() -> None:
    with _sole_migrator():
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)


@contextmanager
def _sole_migrator() -> Iterator[None]:
    if connection.vendor == "sqlite":
        # Before connecting, since two processes that turn on WAL together fail without waiting.
        with open(settings.TIDEPOOL_DATA / "migrate.lock", "ab") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
        return
    # Polled, because a blocking wait would run into the connection's lock_timeout.
    while not database.rows("SELECT pg_try_advisory_lock(%s)", [_ADVISORY_LOCK])[0][0]:
        time.sleep(_RETRY_SECONDS)
    yield  # a failure ends the process, and the lock with it
    database.execute("SELECT pg_advisory_unlock(%s)", [_ADVISORY_LOCK])
