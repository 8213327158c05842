"""What the server-side commands share. Django is imported only once one of them runs."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING

import click

from tidepool.protocol.hidden import visible

if TYPE_CHECKING:
    from workplans.events.actors import SystemActor
    from workplans.models import Project

PROJECT = click.option("--project", help="Needed if there are several.")
PROJECT_OR_NEW = click.option("--project", default="default", show_default=True, help="Created if it is new.")
PROJECT_OR_ALL = click.option("--project", help="Only this project's.")


class Failure(click.ClickException):
    """Always one line, and safe for a terminal."""

    def __init__(self, message: object) -> None:
        super().__init__(visible(" ".join(str(message).split())))


@contextmanager
def database() -> Iterator["SystemActor"]:
    """Django set up, the schema up to date, and each foreseeable failure a `Failure`. Yields who is acting."""
    _set_up_django()
    from django.db import Error, connection

    from workplans.events.actors import SystemActor
    from workplans.storage import migrating
    from workplans.support.errors import Refusal

    try:
        if backup := migrating.bring_up_to_date():
            say(f"Restored the database from {backup}.")
        yield SystemActor("cli")
    except Refusal as refusal:
        raise Failure(refusal.message) from None
    except Error as error:
        name = connection.settings_dict["NAME"] if connection.vendor == "sqlite" else "the database at DATABASE_URL"
        raise Failure(f"Can't use {name}: {error}") from None
    except BrokenPipeError:
        raise  # click ends quietly
    except OSError as error:
        raise Failure(error) from None


def _set_up_django() -> None:
    if sys.platform == "win32":
        raise Failure("This command works on the server, which needs Linux or macOS. On Windows, run it in WSL.")
    if os.environ.get("DATABASE_URL", "").startswith("postgres") and not find_spec("psycopg"):
        raise Failure("DATABASE_URL needs the PostgreSQL driver. Install `tidepool-workplans[postgres]`.")
    os.environ["DJANGO_SETTINGS_MODULE"] = "tidepool.settings"  # the shell may hold another project's
    import django
    from django.core.exceptions import ImproperlyConfigured

    try:
        django.setup()
    except ImproperlyConfigured as error:
        raise Failure(error) from None
    except OSError as error:
        raise Failure(f"Can't use the data folder: {error}. Set TIDEPOOL_DATA to a folder of your own.") from None


def find_project(name: str | None) -> "Project":
    from workplans.models import Project

    projects = {project.name: project for project in Project.objects.order_by("name")}
    if not projects:
        raise Failure("There is no project yet. Run `tidepool connect` or `tidepool agent add` first.")
    if name is None and len(projects) == 1:
        (name,) = projects
    if name not in projects:
        raise Failure(f"Give --project one of these: {', '.join(projects)}.")
    return projects[name]


def read_secret() -> str:
    """The first line of stdin."""
    return sys.stdin.buffer.readline().decode("utf-8-sig", "surrogateescape").rstrip("\r\n")


def say(message: str) -> None:
    """To stderr, which leaves stdout to tokens and data."""
    click.echo(visible(message), err=True)
