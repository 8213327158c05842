from itertools import islice
from urllib.parse import quote, urlencode

import click

from tidepool.cli import diff_text, plan_text, terminal
from tidepool.client.api import Client, Json
from tidepool.protocol import limits


@click.command()
@click.argument("plan_id", metavar="[ID]", required=False)
@click.option("--status", help="Only plans in this status, such as awaiting_approval.")
@click.option("--agent", metavar="NAME", help="Only this agent's plans.")
@click.option("--search", "-q", metavar="WORDS", help="Only plans with these words.")
@click.option("--limit", "-n", default=50, type=click.IntRange(min=1), show_default=True, help="How many to list.")
@click.option("--diff", is_flag=True, help="Print that plan's changes as a unified diff.")
@click.option("--markdown", is_flag=True, help="Print a description of that plan's work, for a pull request.")
def plans(
    plan_id: str | None,
    status: str | None,
    agent: str | None,
    search: str | None,
    limit: int,
    diff: bool,
    markdown: bool,
) -> None:
    """List the plans, newest first, or show one with its steps and progress.

    ID may be the plan's link. An agent's token shows its own plans; a person's, those of their projects.
    """
    if diff and markdown:
        raise click.UsageError("Give --diff or --markdown, not both.")
    if (diff or markdown) and not plan_id:
        raise click.UsageError("Give the ID of a plan. `tidepool plans` lists them.")
    client = Client.for_this_folder()
    if plan_id:
        key = plan_id.rpartition("/plans/")[2].partition("/")[0] or plan_id
        address = f"plans/{quote(key, safe='', errors='replace')}"
        if diff:
            return diff_text.show(client.get(f"{address}/changes"))
        if markdown:
            return click.echo(client.get(f"{address}/report")["markdown"].encode(), nl=False)
        plan = client.get(address)
        return plan_text.show_plan(terminal.console(), plan, client.get(f"{address}/report")["exceptions"])
    filters = {name: value for name, value in {"status": status, "agent": agent, "q": search}.items() if value}
    query = urlencode({**filters, "limit": min(limit + 1, limits.PAGE_ITEMS)}, errors="replace")
    found = list(islice(client.each("plans", query), limit + 1))
    if not found:
        return click.echo("No plans match." if filters else "No plans yet. `tidepool demo` makes one.")
    terminal.print_table(["ID", "STATUS", "STEPS", "AGENT", "GOAL"], map(_row, found[:limit]), crop=True)
    if len(found) > limit:
        click.echo(f"These are the newest {limit}. Raise --limit for more.", err=True)
    return None


def _row(plan: Json) -> list[object]:
    return [plan["id"], plan_text.status(plan), plan_text.progress(plan), plan["agent"], plan["goal"]]
