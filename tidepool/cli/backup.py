"""`tidepool backup` and `tidepool move`, which both copy the database."""

from pathlib import Path

import click

from tidepool.cli.audit import check_record
from tidepool.cli.serverside import database, say


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Copy the SQLite database to FILE, while the server runs."""
    with database():
        from django.conf import settings

        from tidepool.data_folder import DATABASE_NAME
        from workplans.models import Event
        from workplans.storage import backup

        backup.write(file)
        say(f"Backed up {settings.TIDEPOOL_DATA / DATABASE_NAME} to {file}.")
        if Event.objects.exists():
            say("To restore it, put it in an empty data folder and start the server.")
        else:
            say("That database is empty. Is TIDEPOOL_DATA the server's?")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def move(file: Path) -> None:
    """Copy a SQLite database or backup into the empty PostgreSQL database at DATABASE_URL."""
    with database():
        from workplans.storage import moving

        moving.copy_from(file, say)
        say("Moved. Checking the record in its new home.")
        check_record()
