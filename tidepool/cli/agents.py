"""`tidepool agent`."""

from typing import TYPE_CHECKING

import click

from tidepool.cli.serverside import Failure, database, print_table, say

if TYPE_CHECKING:
    from workplans.models import Agent

_STRICT = "Hold it whenever it has no executing plan, and refuse unplanned files."
_RELAY = "Let it pass on decisions that a person gives in chat."


@click.group()
def agent() -> None:
    """Add agents, and manage their tokens and policies."""


@agent.command()
@click.argument("name")
@click.option("--project", default="default", show_default=True, help="Created if it is new.")
@click.option("--strict", is_flag=True, help=_STRICT)
@click.option("--relay", is_flag=True, help=_RELAY)
def add(name: str, project: str, strict: bool, relay: bool) -> None:
    """Add an agent and print its token, which is shown only once."""
    with database() as operator:
        from workplans.accounts import agents

        _, token = agents.add_agent(operator, name, project=project, strict=strict, relay=relay)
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
@click.option("--strict/--no-strict", default=None, help=_STRICT)
@click.option("--relay/--no-relay", default=None, help=_RELAY)
def set_policies(name: str, strict: bool | None, relay: bool | None) -> None:
    """Change an agent's policies."""
    if strict is None and relay is None:
        raise click.UsageError("Give --strict, --no-strict, --relay or --no-relay.")
    with database() as operator:
        from workplans.accounts import agents

        found = _find(name)
        agents.set_policies(operator, found, strict=strict, relay=relay)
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
    return ", ".join(policy for policy in ("strict", "relay") if getattr(found, policy)) or "none"


def _find(name: str) -> "Agent":
    from workplans.models import Agent
    from workplans.support.text import storable

    if found := Agent.objects.filter(name=storable(name)).first():
        return found
    raise Failure(f"There is no agent named {name!r}. See `tidepool agent list`.")
