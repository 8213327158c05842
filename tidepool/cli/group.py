"""Every command, loaded only when it is run, and what becomes of their failures."""

import io
import sys
from importlib import import_module
from keyword import iskeyword
from typing import Any

import click

from tidepool.protocol.commands import MODULES, SECTIONS
from tidepool.protocol.failures import ClientError
from tidepool.protocol.hidden import visible

_INTERRUPTED = 130


class Commands(click.Group):
    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in MODULES:
            return None
        function = f"{cmd_name}_" if iskeyword(cmd_name) else cmd_name
        command: click.Command = getattr(import_module(f"tidepool.cli.{MODULES[cmd_name]}"), function)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, MODULES))
        for title, commands in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), summary) for name, (_, summary) in commands.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ClientError as error:
            raise click.ClickException(" ".join(visible(str(error)).split())) from error
        except KeyboardInterrupt:
            click.echo("\nStopped.", err=True)
            ctx.exit(_INTERRUPTED)


@click.group(
    cls=Commands,
    commands=dict.fromkeys(MODULES),  # only their names, which click completes and suggests
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="tidepool-workplans", message="%(prog)s %(version)s")
def tidepool() -> None:
    """Supervise coding agents: they plan read-only, a person approves, and every step is on the record.

    Commands find the server through TIDEPOOL_URL and TIDEPOOL_TOKEN, or else through what `connect` saved for
    this folder.
    """
    # Windows would write its own code page to a pipe, and that has no ✓.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
