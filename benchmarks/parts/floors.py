"""What no server on this machine could beat: a commit that reaches the disk, and a round trip."""

import sqlite3
from contextlib import closing

from benchmarks import probes
from benchmarks.report import ms
from benchmarks.run import Run
from benchmarks.timing import Probe, medians


def measure(run: Run) -> None:
    with run.server() as server, closing(sqlite3.connect(run.folder() / "floor", isolation_level=None)) as database:
        database.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; CREATE TABLE rows (text)")
        http = server.agent()
        floors = {
            "A SQLite commit of one row, synced to disk": Probe(
                lambda _: database.execute("INSERT INTO rows VALUES ('a row')"), lambda cursor: cursor.rowcount == 1
            ),
            "An HTTP round trip to an empty Django view": probes.page(http, "/api/v1/benchmark/empty/", "{}"),
        }
        times = medians(floors, run.size(1000, 100))
    run.report.table("Floors", ["Work", "Time"], [[name, ms(time)] for name, time in times.items()])
