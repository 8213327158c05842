"""One run: its options, its scratch folder and its report."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.postgres import scratch_database
from benchmarks.report import Report
from benchmarks.server import Server


class Skipped(Exception):
    """Something that a part needs is not on this machine."""


@dataclass
class Run:
    scratch: Path
    quick: bool
    database_url: str | None
    on_postgres: bool
    report: Report = field(default_factory=Report)

    def size(self, full: int, quick: int) -> int:
        return quick if self.quick else full

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def databases(self) -> dict[str, bool]:
        """Each one that can be measured, by name, and whether it is PostgreSQL."""
        if not self.database_url:
            self.report.note("PostgreSQL was not measured: set DATABASE_URL.")
        return {"SQLite": False, **({"PostgreSQL": True} if self.database_url else {})}

    @contextmanager
    def server(self, *, agents: int = 10, plans: int = 0, postgres: bool | None = None) -> Iterator[Server]:
        """A running server on a new database, with a history of that many plans."""
        with ExitStack() as stack:
            database_url = None
            if self.database_url and (self.on_postgres if postgres is None else postgres):
                database_url = stack.enter_context(scratch_database(self.database_url))
            server = Server(self.folder(), database_url)
            server.seed(agents, plans)
            yield stack.enter_context(server.running())
