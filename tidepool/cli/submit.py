import re
from pathlib import Path

import click
from markdown_it import MarkdownIt

from tidepool.cli import plan_text, terminal
from tidepool.cli.files import read_text
from tidepool.cli.waiting import WAIT_SECONDS, post_until_answered
from tidepool.client import Client, ClientError, Json
from tidepool.client.api import LARGEST_BODY, encoded

_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)[ \t]*\n.*?\n\1[ \t]*\n", re.DOTALL)
_TITLE_WITHIN = 8000
_GOAL_CHARACTERS = 200


@click.command()
@click.argument("path", metavar="PLAN.md")
@click.option("--wait", is_flag=True, help="Wait for the decision and print it. Exit 0 only if it is an approval.")
@click.option("--goal", help="Default: that of the open plan, or else the file's title.")
@click.option("--session", default="", metavar="NAME", help="Keeps this plan apart from the agent's others.")
@click.option("--encoding", metavar="NAME", help="For a file that is not UTF-8 or UTF-16, such as cp1252.")
def submit(path: str, wait: bool, goal: str | None, session: str, encoding: str | None) -> None:
    """Submit a Markdown plan for review, and print its link. Give - to read it from stdin.

    While a plan is open and not yet approved, this submits its next revision.
    """
    markdown = _read_plan(path, encoding)
    # Entering plan mode holds the agent's writes, so a plan that the server can't take must not get that far.
    if len(encoded({"markdown": markdown, "session": session})) > LARGEST_BODY:
        raise ClientError("The plan is past the limit of 2 MiB. Split it, or leave out pasted data.")
    client = Client.for_this_folder()
    answer = _submitted(client, markdown, goal, _title(markdown, path), session)
    plan = submitted = answer["plan"]
    click.echo(terminal.one_line(plan["url"]).plain)
    if plan["status"] == "planning":
        plan_text.show_feedback(terminal.console(), plan)
        raise ClientError(f"This is revision {plan['revision']} again. Make the requested changes, then submit it.")
    if plan["status"] == "awaiting_approval":
        subject = terminal.one_line(answer["goal"]).plain
        click.echo(f"Revision {plan['revision']} of “{subject}” is waiting for a person.", err=True)
    if wait:
        plan = _decided(client, submitted, session)
        plan_text.show_feedback(terminal.console(), plan)
        raise SystemExit(0 if plan["status"] in ("executing", "completed") else 1)


def _read_plan(path: str, encoding: str | None) -> str:
    markdown = read_text(path, encoding)
    if not markdown.strip():
        raise ClientError("The plan is empty. Write it, save it, and submit it again.")
    if "\0" in markdown:
        raise ClientError("The plan holds NUL bytes, so it is not text. Save it as Markdown, in UTF-8.")
    return markdown


def _title(markdown: str, path: str) -> str:
    tokens = MarkdownIt().parse(_FRONT_MATTER.sub("", markdown)[:_TITLE_WITHIN])
    headings = [tokens[place + 1] for place, token in enumerate(tokens) if token.type == "heading_open"]
    parts = (headings[0].children or []) if headings else []
    title = "".join(part.content or " " * (part.type == "softbreak") for part in parts if part.type != "html_inline")
    return title.strip()[:_GOAL_CHARACTERS] or ("A plan" if path == "-" else Path(path).name)


def _submitted(client: Client, markdown: str, goal: str | None, title: str, session: str) -> Json:
    current = client.call("plan_status", session=session, peek=True)
    if session and not goal and current["mode"] != "normal":
        # A session that never had a plan is shown the agent's sessionless one, which is not this one.
        shared = client.call("plan_status", peek=True)["plan"]
        goal = title if shared and shared["id"] == current["plan"]["id"] else None
    if current["plan"] and current["plan"]["status"] in ("rejected", "cancelled"):
        _recall(current["plan"])
    if goal or current["mode"] == "normal":
        client.call("plan_enter", goal=goal or title, session=session)
    return client.call("plan_exit", markdown=markdown, session=session)


def _recall(stopped: Json) -> None:
    """Starting a new plan collects the last one's outcome, which whoever didn't wait for it has not seen."""
    note = stopped["decision"]["note"]
    click.echo(
        terminal.one_line(f"The last plan was {stopped['status']}{f': {note}' if note else '.'}").plain, err=True
    )


def _decided(client: Client, submitted: Json, session: str) -> Json:
    plan = submitted
    while plan["status"] in ("awaiting_approval", "paused"):
        plan = post_until_answered(client, "tools/plan_status", plan_id=plan["id"], session=session, wait=WAIT_SECONDS)[
            "plan"
        ]
        decided = plan["decision"] and plan["decision"]["revision"]
        if submitted["revision"] not in (plan["revision"], decided):
            raise ClientError(f"Revision {plan['revision']} has replaced the one that was submitted. See the link.")
    if plan["status"] == "planning" and plan["decision"] == submitted["decision"]:
        raise ClientError("The agent has turned to another goal, so nobody will decide this. Submit it again.")
    return plan
