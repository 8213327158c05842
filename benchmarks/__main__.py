import os
import platform
import resource
import sqlite3
import sys
import tempfile
import time
import traceback
from importlib import import_module
from pathlib import Path

import click
import psutil

from benchmarks.run import Run, Skipped
from benchmarks.server import REPOSITORY

PARTS = (
    "floors",
    "todos",
    "gate",
    "hook",
    "live",
    "scale",
    "steps",
    "review",
    "diff",
    "check",
    "idle",
    "record",
    "matrix",
    "throughput",
)
_OPEN_FILES = 8192


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(PARTS))
@click.option("--quick", is_flag=True, help="Few samples and a small history: shows that it runs, not how fast.")
@click.option("--postgres", is_flag=True, help="Measure the targets on PostgreSQL instead of SQLite.")
@click.option("--write", is_flag=True, help="Also put the tables in docs/benchmark-results.md.")
def main(names: tuple[str, ...], quick: bool, postgres: bool, write: bool) -> None:
    """Run the named parts, or all, and print Markdown tables.

    With DATABASE_URL, `todos`, `matrix` and `throughput` also run on that PostgreSQL server, in scratch databases.
    The exit status is 1 if a part could not finish. A missed target is reported, and is not a failure.
    """
    database_url = os.environ.get("DATABASE_URL") or None
    if postgres and not database_url:
        raise click.UsageError("--postgres needs DATABASE_URL.")
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, _OPEN_FILES), most_files))
    started, failed = time.monotonic(), []
    with tempfile.TemporaryDirectory(prefix="tidepool-bench-") as scratch:
        run = Run(Path(scratch), quick, database_url, postgres)
        run.report.note(_machine(quick))
        for name in names or PARTS:
            print(f"[{time.monotonic() - started:.0f} s] {name}", file=sys.stderr, flush=True)
            try:
                import_module(f"benchmarks.parts.{name}").measure(run)
            except Skipped as reason:
                run.report.note(f"Not measured in full: `{name}`. {reason}")
            except Exception:
                traceback.print_exc()
                failed.append(name)
                run.report.note(f"Not measured: `{name}` failed.")
    run.report.summarise()
    run.report.note(f"The run took {time.monotonic() - started:.0f} s.")
    if write:
        run.report.write(REPOSITORY / "docs" / "benchmark-results.md")
    if failed:
        raise click.ClickException(f"These parts failed: {', '.join(failed)}.")


def _machine(quick: bool) -> str:
    return (
        f"{os.cpu_count()} cores ({platform.machine()}), {psutil.virtual_memory().total / 2**30:.0f} GB, "
        f"{platform.system()}, Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}; "
        f"load average {os.getloadavg()[0]:.1f} at the start.{' A quick run.' if quick else ''}"
    )


main(prog_name="python -m benchmarks")
