"""`tidepool allow`."""

import click

from tidepool.cli.serverside import PROJECT, PROJECT_OR_ALL, database, find_project, say
from tidepool.cli.terminal import print_table


@click.group()
def allow() -> None:
    """Keep a project's own list of commands and tools that may run while writes are held."""


@allow.command()
@click.argument("pattern")
@PROJECT
def add(pattern: str, project: str | None) -> None:
    """Allow a command by its leading words, or a tool by its name.

    Quote the pattern, as in 'flask routes *' or 'mcp__github__get_*'. What it matches runs with no sandbox.
    """
    with database() as operator:
        from workplans.gate import allowing

        added = allowing.add(operator, find_project(project), pattern)
        say(f"Held agents in {added.project.name} may now use the {added.get_kind_display()} {added.pattern}")


@allow.command("list")
@PROJECT_OR_ALL
def list_patterns(project: str | None) -> None:
    """List the patterns."""
    with database():
        from workplans.models import AllowedPattern

        found = find_project(project).allowed.all() if project else AllowedPattern.objects.all()
        rows = [
            [each.project.name, each.get_kind_display(), each.pattern]
            for each in found.select_related("project").order_by("project__name", "pattern")
        ]
    if rows:
        print_table(["PROJECT", "KIND", "PATTERN"], rows)
    else:
        say("Nothing has been allowed. Add a pattern with `tidepool allow add`.")


@allow.command()
@click.argument("pattern")
@PROJECT
def remove(pattern: str, project: str | None) -> None:
    """Take a pattern off the list."""
    with database() as operator:
        from workplans.gate import allowing

        allowing.remove(operator, find_project(project), pattern)
    say(f"Removed {pattern}")
