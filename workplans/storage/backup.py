"""A consistent copy of the SQLite database, taken while the server runs, and starting again from one."""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.conf import settings
from django.db import connection

from workplans.models import Event
from workplans.support.errors import Invalid, WrongState

_SQLITE_HEADER = b"SQLite format 3\0"


def write(target: Path) -> None:
    if connection.vendor != "sqlite":
        raise WrongState("This server is on PostgreSQL. Back it up with `pg_dump --format=custom`.")
    target = target.resolve()
    _check(target, Path(connection.settings_dict["NAME"]))
    connection.ensure_connection()
    with _drafted(target) as draft, connection.wrap_database_errors, closing(sqlite3.connect(draft)) as copy:
        connection.connection.backup(copy)  # in one step, which reads one snapshot and lets writers go on
        copy.execute("PRAGMA journal_mode=DELETE")  # one file, even for whoever opens it later


def restore() -> Path | None:
    """A data folder with no database starts from a copy of the backup in it, whatever its name. Returns that backup."""
    database = Path(connection.settings_dict["NAME"])
    if connection.vendor != "sqlite" or database.parent != settings.TIDEPOOL_DATA or database.exists():
        return None
    found = sorted(file for file in database.parent.iterdir() if _is_sqlite(file))
    if not found:
        return None
    if len(found) > 1:
        names = ", ".join(file.name for file in found)
        raise Invalid(f"{database.parent} holds several backups: {names}. Leave only the one to restore.")
    [backup] = found
    if not _is_backup(backup):
        raise Invalid(f"{backup} is cut short, or is not a Tidepool backup. Take it out of the data folder.")
    if Path(f"{database}-wal").exists():  # SQLite would replay it over the backup
        raise Invalid(f"{database}-wal is left from another database. Restore into an empty folder.")
    with _drafted(database) as draft:
        shutil.copyfile(backup, draft)
    return backup


def _check(target: Path, source: Path) -> None:
    if not target.parent.is_dir():
        raise Invalid(f"There is no folder {target.parent}. Create it first.")
    in_use = target.name.startswith(f"{source.name}-") and target.parent == source.parent
    if in_use or (target.exists() and target.samefile(source)) or Path(f"{target}-wal").exists():
        raise Invalid(f"{target} belongs to a database that is in use. Give the backup another name.")
    if not target.exists() or (target.is_file() and not target.stat().st_size):
        return
    if not _is_backup(target):
        raise Invalid(f"{target} exists, and is not an earlier backup. Give another name.")
    if not Event.objects.exists():
        raise Invalid(f"{source} is empty, so {target} was kept. Is TIDEPOOL_DATA the server's?")


def _is_sqlite(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as opened:
        return opened.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER


def _is_backup(file: Path) -> bool:
    if not _is_sqlite(file):
        return False
    try:
        with closing(sqlite3.connect(f"{file.as_uri()}?immutable=1", uri=True)) as opened:
            opened.execute("SELECT 1 FROM workplans_event LIMIT 1")
    except sqlite3.DatabaseError:
        return False
    return True


@contextmanager
def _drafted(target: Path) -> Iterator[Path]:
    """The target appears whole or not at all, readable only by its owner."""
    with tempfile.TemporaryDirectory(prefix=".tidepool-backup-", dir=target.parent) as folder:
        draft = Path(folder, target.name)
        draft.touch(0o600)
        yield draft
        _sync(draft)
        draft.replace(target)
    _sync(target.parent)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
