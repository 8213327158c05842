"""A plan, and what people said about it, as a terminal shows them."""

from rich.console import Console
from rich.text import Text

from tidepool.cli.terminal import one_line, plain, say, show
from tidepool.client.api import Json
from tidepool.protocol import statuses

_STATUS_STYLES = {
    **dict.fromkeys(statuses.WAITING, "yellow"),
    statuses.EXECUTING: "cyan",
    statuses.COMPLETED: "green",
    statuses.REJECTED: "red",
    statuses.CANCELLED: "dim",
}
_DECIDED = {
    "approve": ("Approved", "bold green"),
    "request_changes": ("Changes requested", "bold yellow"),
    "accept": ("Result accepted", "bold green"),
    "send_back": ("Result sent back", "bold yellow"),
    "reject": ("Rejected", "bold red"),
    "pause": ("Paused", "bold yellow"),
    "resume": ("Resumed", "bold green"),
    "cancel": ("Cancelled", "bold red"),
}
_REVIEW = {"pending": ["ready for review"], "accepted": ["accepted"], "sent_back": ["sent back"]}
_EVIDENCE_STYLES = {"observed": "green", "failed": "bold red"}
_STEP_MARKS = {"completed": ("✓", "green"), "pending": ("○", ""), "skipped": ("✗", "red")}
_BAR_CELLS = 20


def status(plan: Json) -> Text:
    return one_line(plan["status"].replace("_", " "), _STATUS_STYLES.get(plan["status"], ""))


def progress(plan: Json) -> str:
    return "{done}/{total}".format_map(plan["progress"]) if plan["progress"]["total"] else "-"


def show_plan(out: Console, plan: Json, exceptions: list[Json]) -> None:
    say(out, "", plain(plan["goal"], "bold"))
    facts = [plan["id"], plan["agent"], f"revision {plan['revision']}", plan["guard"], *_REVIEW.get(plan["review"], ())]
    say(out, "", Text.assemble(status(plan), " ", one_line("· " + " · ".join(facts), "dim")))
    show(out, [one_line(plan["url"], "underline")])
    if plan["steps"]:
        filled = _BAR_CELLS * plan["progress"]["done"] // plan["progress"]["total"]
        bar = Text.assemble(("━" * filled, "green"), ("─" * (_BAR_CELLS - filled), "dim"), f" {progress(plan)} steps")
        show(out, [Text(), bar])
        unreported = {each["step_id"] for each in exceptions if each["kind"] == "unreported_step"}
        with out:  # one write for all of them
            for step in plan["steps"]:
                _show_step(out, step, step["id"] in unreported, len(str(plan["steps"][-1]["id"])))
    if plan["checks"] and plan["status"] == statuses.COMPLETED:
        show(out, [Text(), Text("Checks, against the final files", "bold")])
        for check in plan["checks"]:
            evidence = one_line(check["evidence"], _EVIDENCE_STYLES.get(check["evidence"], ""))
            say(out, Text.assemble("  ", evidence, ": "), plain(check["command"]))
    if exceptions:
        show(out, [Text(), Text("Exceptions", "bold")])
        for each in exceptions:
            say(out, "  ", Text.assemble(one_line(f"{each['title']}:", "dim"), " ", one_line(each["text"])))
    if pending := [each for each in plan["deviations"] if each["status"] == "pending"]:
        show(out, [Text(), Text("Changes that wait for a person", "bold")])
        for change in pending:
            files = f" ({', '.join(change['files'])})" if change["files"] else ""
            say(out, f"  Step {change['step_id']}: ", one_line(change["description"] + files))
    if plan["decision"] or plan["comments"]:
        out.line()
        show_feedback(out, plan)
    if plan["outcome"]:
        out.line()
        say(out, Text("Outcome: ", "bold"), plain(plan["outcome"]))


def show_feedback(out: Console, plan: Json, indent: str = "") -> None:
    if decision := plan["decision"]:
        verb, style = _DECIDED[decision["decision"]]
        say(out, indent, Text.assemble((verb, style), " by ", one_line(decision["by"]), "."))
        if said := decision["note"] or decision.get("user_said"):
            say(out, f"{indent}  Note: ", plain(said))
    for comment in plan["comments"]:
        asks = f" asks (comment {comment['id']})" if comment["ask"] else ""
        say(out, f"{indent}  ", one_line(f"{comment['by']}{asks} on {comment['where']}:", "bold"))
        if comment["quote"]:
            say(out, f"{indent}    > ", plain(comment["quote"], "dim"))
        say(out, f"{indent}    ", plain(comment["text"]))
        for reply in comment["replies"]:
            say(
                out,
                Text.assemble(f"{indent}    ", one_line(f"{reply['by']} replied:", "bold"), " "),
                plain(reply["text"]),
            )
    for question in plan["questions"]:
        say(out, Text(f"{indent}  Asked: ", "bold"), plain(question["question"]))
        if question["answered_by"]:
            say(
                out,
                Text.assemble(f"{indent}    ", one_line(f"{question['answered_by']}:", "bold"), " "),
                plain(question["answer"]),
            )


def _show_step(out: Console, step: Json, is_unreported: bool, digits: int) -> None:
    lead = Text.assemble(_STEP_MARKS["pending" if is_unreported else step["status"]], f" {step['id']:>{digits}}. ")
    body = Text.assemble(plain(step["description"]))
    if is_unreported:
        body.append(" (not reported)", "dim")
    elif step["status"] == "skipped":
        body.append(" (skipped)", "red")
    elif step["depends_on"]:
        body.append(f" (after {', '.join(map(str, step['depends_on']))})", "dim")
    say(out, lead, body)
    indent = " " * lead.cell_len
    if step["files"]:
        say(out, indent, one_line(", ".join(step["files"]), "dim"))
    if step["verification"]:
        say(out, Text(f"{indent}$ ", "dim"), plain(step["verification"], "dim"))
    if step["verification_result"]:
        evidence = one_line(step["evidence"], _EVIDENCE_STYLES.get(step["evidence"], ""))
        say(out, Text.assemble(indent, evidence, ": "), plain(step["verification_result"]))
