"""The commands that read the whole record, on a short one and on 1,000,000 events. SQLite only."""

import subprocess
import sys
import time
from contextlib import suppress

import psutil

from benchmarks.run import Run
from benchmarks.server import REPOSITORY, TIDEPOOL, Server
from benchmarks.timing import require

_COMMANDS = ("audit export", "audit export --format csv", "audit verify", "audit verify --against 0.out", "backup copy")


def measure(run: Run) -> None:
    sizes, columns = (10_000, run.size(1_000_000, 30_000)), []
    for events in sizes:
        server = Server(run.folder(), None)
        server.seed(agents=10, plans=100)
        grow = [sys.executable, "-m", "benchmarks.site", "grow", str(events)]
        subprocess.run(grow, env=server.env, cwd=REPOSITORY, check=True)
        columns.append([_time_and_memory(server, number, command) for number, command in enumerate(_COMMANDS)])
        with (server.folder / "0.out").open("rb") as export:
            require(sum(1 for _ in export) == events, "The export is not whole.")
    names = [f"`{command.removesuffix(' 0.out').removesuffix(' copy')}`" for command in _COMMANDS]
    rows = [list(row) for row in zip(names, *columns, strict=True)]
    run.report.table("The record", ["Command", *(f"{events:,} events" for events in sizes)], rows)


def _time_and_memory(server: Server, number: int, command: str) -> str:
    started, peak = time.perf_counter(), 0
    with (server.folder / f"{number}.out").open("wb") as output:
        process = psutil.Popen([*TIDEPOOL, *command.split()], env=server.env, cwd=server.folder, stdout=output)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
    require(process.returncode == 0, f"`{command}` failed.")
    return f"{time.perf_counter() - started:.1f} s, {peak / 10**6:.0f} MB"
