"""Bringing the database's schema up to date, however many processes try at once."""

import time
from pathlib import Path

from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from workplans.plans import search
from workplans.storage import backup
from workplans.support import locks

_RETRY_SECONDS = 0.05


def bring_up_to_date() -> Path | None:
    """Returns the backup that the database was just restored from, if any."""
    while True:
        # Even the check is locked: two processes that turn on SQLite's WAL together fail without waiting.
        with locks.if_free(locks.Job.MIGRATING) as held:
            if held:
                restored = backup.restore()
                executor = MigrationExecutor(connection)
                if executor.migration_plan(executor.loader.graph.leaf_nodes()):
                    call_command("migrate", verbosity=0, skip_checks=True)
                    search.catch_up()  # or the first search would have to
                return restored
        time.sleep(_RETRY_SECONDS)
