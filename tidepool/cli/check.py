"""`tidepool check`, and its outcome for a terminal and as Markdown."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from urllib.parse import quote

import click
from rich.text import Text

from tidepool.check import branch as branches
from tidepool.check import verdicts
from tidepool.check.verdicts import Outcome, Verdict
from tidepool.cli import terminal
from tidepool.client.api import Client, saved_credentials
from tidepool.hooks.changes.git import encoded, readable
from tidepool.protocol.failures import ClientError
from tidepool.protocol.hidden import visible

_COLOURS = {verdicts.ACCEPTED: "green", verdicts.APPROVED: "yellow", verdicts.CHANGED: "red", verdicts.UNPLANNED: "red"}
_WIDTH = max(map(len, _COLOURS)) + 2
# GitHub drops a job summary of more than 1 MiB.
_LIST_BYTES = 700_000
_MOST_PLANS = 200


class CannotCheck(click.ClickException):
    """Its exit status is not 1, so that a script can tell a broken set-up from a file that nobody accepted."""

    exit_code = 3


@click.command()
@click.option("--base", metavar="REF", required=True, help="What the branch will be merged into, such as origin/main.")
@click.option("--protected", is_flag=True, help="Check only the project's protected paths.")
@click.option("--project", metavar="NAME", default="", help="Whose plans count, if the token sees several projects.")
@click.option("--markdown", is_flag=True, help="Print Markdown, for a job summary.")
@click.pass_context
def check(context: click.Context, base: str, protected: bool, project: str, markdown: bool) -> None:
    """List each file that the commits since REF change: accepted, only approved, changed since, or in no plan.

    It exits 0 if all are accepted, 1 if not, and 3 if it could not check. A viewer's token is enough, and the server
    is sent only the names of the files.
    """
    try:
        url, token = saved_credentials()
        if not token:
            raise ClientError("There is no token. Set TIDEPOOL_TOKEN to a viewer's, from `tidepool user token NAME`.")
        with branches.opened(os.getcwd(), base) as branch:
            outcome = verdicts.judge(branch, Client(url, token), project, only_protected=protected)
    except ClientError as error:
        raise CannotCheck(terminal.one_line(str(error)).plain) from error
    summary = _summary(outcome, protected)
    if markdown:
        click.echo("\n".join(_markdown(outcome, summary)))
    else:
        _show(outcome, summary)
    context.exit(0 if outcome.passed else 1)


def _summary(outcome: Outcome, protected: bool) -> str:
    kind, total = "protected" if protected else "changed", len(outcome.files)
    if protected and not outcome.has_rules:
        return f"The project {outcome.project} protects no paths, so no file was checked."
    if not outcome.changed_files:
        return "The branch's commits change no files."
    if not total:
        return "The branch's commits change no protected files."
    if outcome.passed:
        return f"The one {kind} file is accepted." if total == 1 else f"All {total:,} {kind} files are accepted."
    counts = Counter(file.verdict for file in outcome.files)
    left = total - counts.pop(verdicts.ACCEPTED, 0)
    parts = ", ".join(f"{count:,} {verdict}" for verdict, count in counts.items())
    return f"{left:,} of {total:,} {kind} file{'s' * (total > 1)} {'is' if left == 1 else 'are'} not accepted: {parts}."


def _show(outcome: Outcome, summary: str) -> None:
    out = terminal.console()
    # Styled by click, since rich takes most of a second to lay out some thousands of lines.
    lines = [
        click.style(file.verdict.ljust(_WIDTH), _COLOURS[file.verdict])
        + _name(file.path)
        + (click.style(f"  ({_reason(file, ', '.join(file.plans))})", dim=True) if file.plans else "")
        for file in outcome.files
    ]
    if lines:
        click.echo("\n".join(lines) + "\n", color=out.is_terminal)
    for plan in outcome.plans:
        terminal.say(out, Text(f"{plan['id']}  ", "bold"), terminal.one_line(plan["goal"]))
        terminal.say(out, " " * (len(plan["id"]) + 2), terminal.one_line(f"{verdicts.standing(plan)} {plan['url']}"))
    terminal.show(out, [*([Text()] if outcome.plans else []), Text(summary, "bold")])


def _markdown(outcome: Outcome, summary: str) -> Iterator[str]:
    """Names and goals are code, so that none of them is markup or mentions anyone."""
    yield from ("## Tidepool check", "", summary)
    links = {plan["id"]: f"[{plan['id']}]({quote(plan['url'], safe=':/%[]')})" for plan in outcome.plans}
    room, heading = _LIST_BYTES, ""
    for number, file in enumerate(outcome.files):
        reason = _reason(file, ", ".join(links[plan] for plan in file.plans), _code)
        line = f"- {_code(_name(file.path))}" + (f" ({reason})" if reason else "")
        if (room := room - len(line.encode())) < 0:
            yield from ("", f"Another {len(outcome.files) - number:,} files are not listed, for lack of room.")
            break
        if file.verdict != heading:
            yield from ("", f"### {(heading := file.verdict).capitalize()}", "")
        yield line
    if outcome.plans:
        yield from ("", "### Plans", "")
    for plan in outcome.plans[:_MOST_PLANS]:
        standing = verdicts.standing({**plan, "by": [_code(visible(name)) for name in plan["by"]]})
        yield f"- {links[plan['id']]} {_code(terminal.one_line(plan['goal']).plain)}: {standing}"


def _reason(file: Verdict, plans: str, quoted: Callable[[str], str] = str) -> str:
    why = f"{file.why} {quoted(visible(file.people))}" if file.people else file.why
    return f"{plans}: {why}" if why else plans


def _name(path: str) -> str:
    """On one line, and with nothing in it that could steer a terminal."""
    return visible(readable(encoded(path)).replace("\n", "<U+000A>").replace("\t", "<U+0009>"))


def _code(text: str) -> str:
    ticks = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{ticks} {text} {ticks}" if "`" in text or text != text.strip() else f"`{text}`"
