"""`tidepool audit`."""

import getpass
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import chain
from typing import TYPE_CHECKING, TextIO

import click

from tidepool.cli.serverside import Failure, database, say
from tidepool.protocol.hidden import visible

if TYPE_CHECKING:
    from workplans.striking.places import Found

_EVENTS_PER_REDRAW = 2000


@click.group()
def audit() -> None:
    """Read or export the record, or check that nobody has altered it."""


@audit.command()
@click.option("--format", type=click.Choice(["jsonl", "csv"], case_sensitive=False), default="jsonl", show_default=True)
def export(format: str) -> None:
    """Write every event to stdout, oldest first."""
    with database():
        from workplans.audit import export
        from workplans.models import Event

        lines = export.lines(Event.objects.all(), format)
        with closing(lines), _progress("Exporting", passes=1, shown=not sys.stdout.isatty()) as advance:
            for line in lines:
                sys.stdout.buffer.write(line)
                advance(1)
        sys.stdout.buffer.flush()


@audit.command()
@click.argument("path")
def file(path: str) -> None:
    """Say who allowed a file to change, newest plan first. Exits 1 if the record has nothing on it.

    Each line has these, between tabs: plan, file, how it came in, who allowed it, and what was last seen of it.
    Changes to a protected file with no plan come first, with - for the plan.
    """
    if not path.strip():
        raise click.BadParameter("Give a file's path, or a part of it.", param_hint="PATH")
    with database():
        from workplans.audit import files
        from workplans.models import Event
        from workplans.support.text import timestamp

        is_found = False
        in_plans = ((found.plan.key, found.rows) for found in files.in_every_plan(path))
        for key, rows in chain([("-", files.in_no_plan(Event.objects.all(), path))], in_plans):
            for row in rows:
                is_found = True
                allowed = "; ".join(f"{name}, {timestamp(approval.at)}" for name, approval in row.allowed_by)
                until = f", until {timestamp(row.until)}" if row.until else ""
                seen = f"{row.change}, {timestamp(row.changed_at)}" if row.changed_at else "No change was reported"
                cells = key, row.path, row.how, (allowed or row.nobody) + until, seen if row.is_known else ""
                click.echo("\t".join(visible(" ".join(cell.split())) for cell in cells))
    if not is_found:
        raise Failure(f"No plan named or changed a file like {path}. Try a part of its name.")


@audit.command()
@click.option(
    "--against",
    type=click.File(encoding="utf-8-sig"),
    metavar="EXPORT",
    help="An earlier export, in either format. Also catches a chain that was cut short or rebuilt.",
)
def verify(against: TextIO | None) -> None:
    """Check the events, and that what is stored agrees with them. Exits 1, naming each place, if not."""
    with database():
        check_record(against)


def check_record(against: TextIO | None = None) -> None:
    from workplans.audit import earlier, strikes
    from workplans.audit.chains import Verification

    found = 0
    with _progress("Verifying", passes=2 if against else 1) as advance:
        verification = Verification(advance)
        for problem in verification.problems(earlier.read(against) if against else ()):
            found += 1
            if sys.stderr.isatty():
                click.echo("\r\033[K", err=True, nl=False)  # wipes the bar, which is drawn again below
            click.echo(visible(problem))
    if found:
        raise Failure(f"The record has been altered. Problems found: {found:,}, in {verification.checked:,} events.")
    if not verification.checked:
        say("The record is empty. Are TIDEPOOL_DATA and DATABASE_URL the server's?")
    for sentence in strikes.told():
        click.echo(visible(sentence))
    compared = f", and all {verification.compared:,} in the export are still there" if against else ""
    click.echo(f"The record is intact: {verification.checked:,} events checked{compared}.")


@audit.command()
def reindex() -> None:
    """Make the search index again from what is stored. The server can go on working."""
    with database():
        from workplans.plans import search

        search.start_over()
    click.echo("The search index has been rebuilt.")


@audit.command()
@click.option("--why", metavar="TEXT", help="The reason, for the record. Without it, the places are only listed.")
@click.option("--yes", is_flag=True, help="Strike without asking. Needed with --why when the secret is piped in.")
def strike(why: str | None, yes: bool) -> None:
    """Strike a secret out of all that is stored. It is read from a hidden prompt, or from stdin."""
    with database() as actor:
        from workplans.striking import strike

        if sys.stdin.isatty():
            secret = click.prompt("The secret", hide_input=True, err=True)
        else:
            secret = sys.stdin.buffer.read().decode("utf-8-sig", "surrogateescape")
        found = strike.preview(actor, secret)
        _show(found)
        if why is None:
            say("Nothing was changed. To strike it, add --why." if found.total else "Nothing was changed.")
            return
        if found.total and not yes:
            if not sys.stdin.isatty():
                raise Failure("Nothing was changed. To strike it from these places, add --yes.")
            click.confirm("Strike it from these places? That can't be undone.", abort=True, err=True)
        struck = strike.strike(actor, secret, why, login=getpass.getuser())
    if struck.found.total:
        click.echo(f"Struck from {struck.found.total:,} places, as strike {struck.number}.")
        say("Now change the secret itself. Earlier backups and exports, and alerts that were sent, still have it.")
    if not struck.is_cleared:
        raise Failure("The database was busy, so its files may still hold the old text. Run this again to clear them.")


def _show(found: "Found") -> None:
    for line in found.lines():
        copies = f" × {line.copies:,}" if line.copies > 1 else ""
        click.echo(visible(f"{line.owner}, {line.what}{copies}: {line.excerpt}"))
    if not found.total:
        say("That text is not stored anywhere. Letter case counts.")
    if found.obstacles:
        for objection in found.objections():
            say(objection)
        raise Failure("It can't be struck as it is. If it is a common word, add the text around it.")
    if found.unsalted:
        say("It is in events from an earlier version, whose hashes would still let someone test guesses at it.")


@contextmanager
def _progress(label: str, passes: int, shown: bool = True) -> Iterator[Callable[[int], None]]:
    from workplans.models import Event

    if not (shown and sys.stderr.isatty()):
        yield lambda events: None
        return
    length = Event.objects.count() * passes
    with click.progressbar(length=length, label=label, file=sys.stderr, update_min_steps=_EVENTS_PER_REDRAW) as bar:
        yield bar.update
        bar.update(length + _EVENTS_PER_REDRAW)  # to its end, however few events came since the last redraw
