import os
import socket
from contextlib import suppress
from pathlib import Path

import click

from tidepool.cli import caller, plan_text, terminal
from tidepool.cli.input_text import read_text
from tidepool.client.api import WAIT_SECONDS, Client, Json, encoded
from tidepool.hooks import credentials, memory, prompts, watching
from tidepool.protocol import limits, statuses
from tidepool.protocol.failures import ClientError
from workplans.markdown.reader import read_plan


@click.command()
@click.argument("path", metavar="PLAN.md")
@click.option("--wait", is_flag=True, help="Wait for the decision and print it. Exit 0 only if it is an approval.")
@click.option("--goal", help="Default: that of the open plan, or else the file's title.")
@click.option("--session", metavar="NAME", help="Keeps this plan apart. Default: the conversation that runs this.")
@click.option("--encoding", metavar="NAME", help="For a file that is not UTF-8 or UTF-16, such as cp1252.")
def submit(path: str, wait: bool, goal: str | None, session: str | None, encoding: str | None) -> None:
    """Submit a Markdown plan for review, and print its link. Give - to read it from stdin.

    While a plan is open and not yet approved, this submits its next revision.
    """
    markdown = _read_markdown(path, encoding)
    # Entering plan mode holds the agent's writes, so a plan that the server can't take must not get that far.
    if len(encoded({"markdown": markdown, "session": session or "x" * limits.ID_CHARACTERS})) > limits.BODY_BYTES:
        raise ClientError(f"The plan is past the limit of {limits.BODY_SIZE}. Split it, or leave out pasted data.")
    client = Client.for_this_folder()
    title = read_plan(markdown).goal(untitled="A plan" if path == "-" else Path(path).name)
    if session is None:
        session = caller.conversation() or _session_in_a_terminal(client, path, title)
    answer = _submitted(client, markdown, goal, title, session)
    plan = answer["plan"]
    with suppress(OSError):  # a sandbox may forbid it, and the plan has been submitted
        sent = watching.submitted(plan["id"])
        sent["from"], sent["file"] = f"{plan['revision']} {caller.checkout()}", os.path.realpath(path)
        _send_prompt(client, session, plan["id"])
    click.echo(terminal.one_line(plan["url"]).plain)
    if plan["status"] == statuses.PLANNING:
        _show_feedback(client, answer)
        raise ClientError(f"This is revision {plan['revision']} again. Make the requested changes, then submit it.")
    if plan["status"] == statuses.AWAITING_APPROVAL:
        subject = terminal.one_line(answer["goal"]).plain
        click.echo(f"Revision {plan['revision']} of “{subject}” is waiting for a person.", err=True)
    if wait:
        raise SystemExit(0 if _is_approved(client, answer, session) else 1)


def _read_markdown(path: str, encoding: str | None) -> str:
    markdown = read_text(path, encoding)
    if not markdown.strip():
        raise ClientError("The plan is empty. Write it, save it, and submit it again.")
    if "\0" in markdown:
        raise ClientError("The plan holds NUL bytes, so it is not text. Save it as Markdown, in UTF-8.")
    return markdown


def _session_in_a_terminal(client: Client, path: str, title: str) -> str:
    """No session, unless the agent's sessionless plan is someone else's. The file then gets a session of its own."""
    source = f"{caller.checkout()} {title}" if path == "-" else os.path.realpath(path)
    own = f"submit-{memory.checksum(f'{socket.gethostname()} {source}')}"
    has_its_own = client.call("plan_status", session=own, peek=True).get("in_force")
    if not (has_its_own or _is_anothers(client.call("plan_status", peek=True, full=True), title)):
        return ""
    click.echo(f"This is a separate plan, in the session {own}, so as not to take over someone else's.", err=True)
    return own


def _is_anothers(current: Json, title: str) -> bool:
    plan = current["plan"]
    if not current.get("in_force"):
        return False
    revision, _, checkout = watching.submitted(plan["id"])["from"].partition(" ")
    # After approval, a modification makes a new revision of the same plan.
    if checkout == caller.checkout() and (revision == str(plan["revision"]) or plan["modifications"]):
        return False
    if not plan["revision"]:
        return current.get("entered_via") == "mcp"
    markdown = plan["content"].get("markdown")
    return not markdown or read_plan(markdown).goal(untitled=current["goal"]) != title


def _submitted(client: Client, markdown: str, goal: str | None, title: str, session: str) -> Json:
    current = client.call("plan_status", session=session, peek=True)
    if goal or current["mode"] == "normal":
        entered = client.call("plan_enter", goal=goal or title, session=session, receipts=True, **caller.place())
        if stopped := entered.get("previous_plan"):  # for a user who didn't wait for it
            note = stopped["decision"]["note"]
            outcome = f"The last plan was {stopped['status']}{f': {note}' if note else '.'}"
            click.echo(terminal.one_line(outcome).plain, err=True)
            _show_feedback(client, entered | {"plan": stopped | {"decision": None}}, stderr=True)
    return client.call("plan_exit", markdown=markdown, session=session, receipts=True)


def _send_prompt(client: Client, session: str, plan_id: str) -> None:
    """With --wait, the conversation's hook would meet this plan only after the decision."""
    is_shared = credentials.shares_code(credentials.locate(os.getcwd())[1])
    if session and is_shared and (report := prompts.report_for(memory.of_session(session), plan_id)):
        with suppress(ClientError):
            client.post("hook", {"session": session, **report})


def _is_approved(client: Client, answer: Json, session: str) -> bool:
    """Wait for the decision and print it. True only if a person approved the very text that was submitted."""
    plan = submitted = answer["plan"]
    while plan["status"] in statuses.WAITING:
        asked = {"plan_id": plan["id"], "session": session, "wait": WAIT_SECONDS, "receipts": True}
        answer = client.post_until_answered("tools/plan_status", **asked)
        plan = answer["plan"]
        decided = plan["decision"] and plan["decision"]["revision"]
        if submitted["revision"] not in (plan["revision"], decided) and not _is_edited(plan):
            raise ClientError(f"Revision {plan['revision']} has replaced the one that was submitted. See the link.")
        if plan["status"] in statuses.WAITING and answer.get("receipt"):
            _show_feedback(client, answer)
            if caller.conversation():  # a model sees nothing until the command ends
                raise ClientError(f"Nothing is decided yet. {answer['next']}")
    if plan["status"] == statuses.PLANNING and plan["decision"] == submitted["decision"]:
        raise ClientError("The agent has turned to another goal, so nobody will decide this. Submit it again.")
    _show_feedback(client, answer)
    is_approved = plan["status"] in (statuses.EXECUTING, statuses.COMPLETED)
    if is_approved and _is_edited(plan):
        read = f"""tidepool call plan_status '{{"plan_id": "{plan["id"]}", "full": true}}'"""
        raise ClientError(f"A reviewer edited the plan, and approved that text instead of this file. Read it: {read}")
    return is_approved


def _is_edited(plan: Json) -> bool:
    return any(comment["edit"] and comment["revision"] == plan["revision"] for comment in plan["comments"])


def _show_feedback(client: Client, answer: Json, *, stderr: bool = False) -> None:
    """What people said counts as delivered only once it has been printed, so this prints all that a receipt names."""
    out, plan = terminal.console(stderr=stderr), answer["plan"]
    questions = {question["id"]: question for question in (*plan["questions"], *answer["questions"])}
    plan_text.show_feedback(out, plan | {"questions": list(questions.values())})
    for change in plan["modifications"]:
        outcome = f"The change to step {change['step_id']} is {change['status']}. {change['note']}"
        terminal.say(out, "  ", terminal.plain(outcome.strip()))
    if answer.get("receipt"):
        with suppress(ClientError):  # it will be offered again
            client.post("delivered", {"receipt": answer["receipt"]})
