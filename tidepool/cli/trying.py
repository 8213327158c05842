"""Help for `tidepool try`, which `main` starts by itself."""

import click

from tidepool.sandbox import running


@click.command("try", no_args_is_help=True, options_metavar="--", context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, required=True)
def try_(command: tuple[str, ...]) -> None:
    """Run a command in a sandbox, and throw away all that it changes.

    It reaches no network and no local service. A held agent may run anything this way, such as the tests:

        tidepool try -- pytest -q

    The exit status is the command's, or 125 if no sandbox works here and nothing was run.
    """
    raise SystemExit(running.run(list(command)))
