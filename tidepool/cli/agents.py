"""`tidepool agent`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from tidepool.cli.serverside import PROJECT_OR_NEW, Failure, database, say
from tidepool.cli.terminal import print_table
from tidepool.protocol import policies

if TYPE_CHECKING:
    from workplans.models import Agent


def _policy_options(command: Callable[..., None]) -> Callable[..., None]:
    """A policy that is not given comes as None."""
    for name, text in reversed(policies.HELP.items()):
        option = name.replace("_", "-")
        if most := policies.NUMBERS.get(name):
            command = click.option(f"--{option}", type=click.IntRange(0, most), metavar="N", help=text)(command)
        else:
            command = click.option(f"--{option}/--no-{option}", default=None, help=text)(command)
    return command


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


@click.group()
def agent() -> None:
    """Add agents, and manage their tokens and policies."""


@agent.command()
@click.argument("name")
@PROJECT_OR_NEW
@_policy_options
def add(name: str, project: str, **options: Any) -> None:
    """Add an agent and print its token, which is shown only once."""
    with database() as operator:
        from workplans.accounts import agents

        _, token = agents.add_agent(operator, name, project=project, **_given(options))
    click.echo(token)


@agent.command()
@click.argument("name")
def rotate(name: str) -> None:
    """Print a new token. The old one stops working at once."""
    with database() as operator:
        from workplans.accounts import agents

        token = agents.rotate_token(operator, _find(name))
    click.echo(token)


@agent.command()
@click.argument("name")
def revoke(name: str) -> None:
    """Stop an agent's token at once. Its plans and record stay."""
    with database() as operator:
        from workplans.accounts import agents

        agents.revoke(operator, _find(name))
    say(f"Revoked {name}. `tidepool agent rotate {name}` brings it back with a new token.")


@agent.command("set")
@click.argument("name")
@_policy_options
def set_policies(name: str, **options: Any) -> None:
    """Change an agent's policies."""
    if not _given(options):
        raise click.UsageError("Give a policy to change, such as --strict or --no-strict.")
    with database() as operator:
        from workplans.accounts import agents

        found = _find(name)
        agents.set_policies(operator, found, **_given(options))
    say(f"Policies of {name}: {_policies(found)}.")


@agent.command("list")
def list_agents() -> None:
    """List the agents."""
    with database():
        from workplans.models import Agent

        print_table(
            ["NAME", "PROJECT", "POLICIES", "TOKEN"],
            (
                [each.name, each.project, _policies(each), "revoked" if each.revoked_at else "active"]
                for each in Agent.objects.select_related("project").order_by("name")
            ),
        )


def _policies(found: "Agent") -> str:
    return ", ".join(found.policy_labels.values()) or "none"


def _find(name: str) -> "Agent":
    from workplans.models import Agent
    from workplans.support.text import storable

    if found := Agent.objects.filter(name=storable(name)).first():
        return found
    raise Failure(f"There is no agent named {name!r}. See `tidepool agent list`.")
