"""`tidepool move`."""

from pathlib import Path

import click

from tidepool.cli.audit import check_record
from tidepool.cli.serverside import database, say


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def move(file: Path) -> None:
    """Copy a SQLite database or backup into the empty PostgreSQL database at DATABASE_URL."""
    with database():
        from workplans.storage import moving

        moving.copy_from(file, say)
        say("Moved. Checking the record in its new home.")
        check_record()
