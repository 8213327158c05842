"""Making the database let go of text that was overwritten. Call it outside any transaction."""

from django.db import connection

from workplans.plans import search
from workplans.support import database


def clear() -> bool:
    """False if the database was too busy, as during a long export."""
    try:
        if connection.vendor == "postgresql":
            # Frees the old rows for reuse and renews the samples of values. FULL would lock the gate out meanwhile.
            database.execute("VACUUM (ANALYZE)")
            return True
        with database.turn_to_write():
            # FTS5 keeps a deleted row's trigrams until its segments are merged.
            database.execute(f"INSERT INTO {search.TABLE} ({search.TABLE}) VALUES ('optimize')")
            database.execute("VACUUM")  # drops the free pages, and what is left in the unused parts of the others
            [(is_busy, *_)] = database.rows("PRAGMA wal_checkpoint(TRUNCATE)")
    except database.TRANSIENT:
        return False
    return not is_busy
