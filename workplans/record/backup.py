"""A consistent copy of the SQLite database, taken while the server runs."""

import os
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from django.db import connection

from workplans.errors import Invalid, WrongState

_SQLITE_HEADER = b"SQLite format 3\0"


def write(target: Path) -> None:
    """The target appears whole or not at all, readable only by its owner."""
    if connection.vendor != "sqlite":
        raise WrongState("This server is on PostgreSQL. Back it up with `pg_dump --format=custom`.")
    target = target.resolve()
    _check(target, Path(connection.settings_dict["NAME"]))
    with tempfile.TemporaryDirectory(prefix=".tidepool-backup-", dir=target.parent) as folder:
        draft = Path(folder, target.name)
        draft.touch(0o600)
        connection.ensure_connection()
        with connection.wrap_database_errors, closing(sqlite3.connect(draft)) as copy:
            connection.connection.backup(copy)  # in one step, which reads one snapshot and lets writers go on
            copy.execute("PRAGMA journal_mode=DELETE")  # one file, even for whoever opens it later
        draft.replace(target)
    _sync(target.parent)


def _check(target: Path, source: Path) -> None:
    if not target.parent.is_dir():
        raise Invalid(f"There is no folder {target.parent}. Create it first.")
    in_use = target.name.startswith(f"{source.name}-") and target.parent == source.parent
    if in_use or (target.exists() and target.samefile(source)) or Path(f"{target}-wal").exists():
        raise Invalid(f"{target} belongs to a database that is in use. Give the backup another name.")
    if target.exists() and not _may_replace(target):
        raise Invalid(f"{target} exists, and is not an earlier backup. Give another name.")


def _may_replace(target: Path) -> bool:
    if not target.is_file():
        return False
    with target.open("rb") as existing:
        return existing.read(len(_SQLITE_HEADER)) in (_SQLITE_HEADER, b"")


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
