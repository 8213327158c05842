"""`tidepool notify`."""

import sys
from typing import TYPE_CHECKING

import click

from tidepool.cli.serverside import PROJECT_OR_NEW, Failure, database, read_secret, say
from tidepool.cli.terminal import print_table

if TYPE_CHECKING:
    from workplans.models import Destination

_id_argument = click.argument("number", metavar="ID", type=click.IntRange(1, sys.maxsize))


@click.group()
def notify() -> None:
    """Send alerts to Slack, Teams, e-mail, ntfy or a webhook."""


@notify.command()
@click.argument("url")
@PROJECT_OR_NEW
@click.option("--label", default="", help="What to call it, since its URL is never shown again.")
def add(url: str, project: str, label: str) -> None:
    """Send a project's alerts to an Apprise URL. Give - to read it from stdin, out of the shell's history."""
    with database() as operator:
        from workplans.alerts import destinations

        added = destinations.add(operator, read_secret() if url == "-" else url, project, label)
        say(f"Alerts of {added.project} go to {added}. Try it with `tidepool notify test {added.pk}`.")


@notify.command("list")
def list_destinations() -> None:
    """List the destinations, and how the last attempt at each went."""
    with database():
        from workplans.models import Destination

        listed = Destination.objects.select_related("project").order_by("pk")
        print_table(
            ["ID", "PROJECT", "SERVICE", "LABEL", "LAST ATTEMPT"],
            ([each.pk, each.project, each.service, each.label, each.last_attempt] for each in listed),
        )


@notify.command("test")
@_id_argument
def send_test(number: int) -> None:
    """Send a test message now."""
    with database() as operator:
        from workplans.alerts import destinations

        if error := destinations.send_test(operator, _find(number)):
            raise Failure(error)
    say("Sent.")


@notify.command()
@_id_argument
def remove(number: int) -> None:
    """Stop sending to a destination, and drop what it has not been sent yet."""
    with database() as operator:
        from workplans.alerts import destinations

        destinations.remove(operator, _find(number))
    say("Removed.")


def _find(number: int) -> "Destination":
    from workplans.models import Destination

    if found := Destination.objects.filter(pk=number).first():
        return found
    raise Failure(f"There is no destination {number}. See `tidepool notify list`.")
