"""`tidepool allow`."""

from typing import TYPE_CHECKING

import click

from tidepool.cli.serverside import Failure, database, say
from tidepool.cli.terminal import print_table

if TYPE_CHECKING:
    from workplans.models import Project

_PROJECT = click.option("--project", help="Needed if there are several.")


@click.group()
def allow() -> None:
    """Keep a project's own list of commands and tools that may run while writes are held."""


@allow.command()
@click.argument("pattern")
@_PROJECT
def add(pattern: str, project: str | None) -> None:
    """Allow a command by its leading words, or a tool by its name.

    Quote the pattern, as in 'flask routes *' or 'mcp__github__get_*'. What it matches runs with no sandbox.
    """
    with database() as operator:
        from workplans.gate import allowing

        added = allowing.add(operator, _find(project), pattern)
        say(f"Held agents in {added.project.name} may now use the {added.get_kind_display()} {added.pattern}")


@allow.command("list")
@click.option("--project", help="Only this project's.")
def list_(project: str | None) -> None:
    """List the patterns."""
    with database():
        from workplans.models import AllowedPattern

        found = _find(project).allowed.all() if project else AllowedPattern.objects.all()
        rows = [
            [each.project.name, each.get_kind_display(), each.pattern]
            for each in found.select_related("project").order_by("project__name", "pattern")
        ]
    if rows:
        print_table(["Project", "Kind", "Pattern"], rows)
    else:
        say("Nothing has been allowed. Add a pattern with `tidepool allow add`.")


@allow.command()
@click.argument("pattern")
@_PROJECT
def remove(pattern: str, project: str | None) -> None:
    """Take a pattern off the list."""
    with database() as operator:
        from workplans.gate import allowing

        allowing.remove(operator, _find(project), pattern)
    say(f"Removed {pattern}")


def _find(name: str | None) -> "Project":
    from workplans.models import Project

    projects = {project.name: project for project in Project.objects.order_by("name")}
    if not projects:
        raise Failure("There is no project yet. Run `tidepool connect` or `tidepool agent add` first.")
    if name is None and len(projects) == 1:
        (name,) = projects
    if name not in projects:
        raise Failure(f"Give --project one of these: {', '.join(projects)}.")
    return projects[name]
