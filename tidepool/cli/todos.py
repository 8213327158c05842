import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

import click
from rich.console import Console
from rich.live import Live
from rich.segment import Segment, SegmentLines
from rich.style import Style

from tidepool.cli import terminal
from tidepool.cli.box import show_box, todo_box
from tidepool.client.api import Client, Json
from tidepool.protocol import limits
from tidepool.protocol.failures import ClientError, Refused

Lists = dict[str, list[Json]]

_POLL_SECONDS = 0.4
_NONE: Lists = {"Todos": []}


@click.command()
@click.option("--watch", "-w", is_flag=True, help="Keep it up to date, until Ctrl-C.")
@click.option("--agent", metavar="NAME", help="With a person's token: only this agent's list.")
def todos(watch: bool, agent: str | None) -> None:
    """Show the todo list: ✓ done, ▶ in progress, ○ pending, ✗ dropped.

    Each conversation has its own box. A person's token shows the list of each agent in their projects.
    """
    source, out = _Source(Client.for_this_folder(), agent), terminal.console()
    if not watch:
        return _show(out, source.read())
    with suppress(KeyboardInterrupt):
        if out.is_terminal and sys.stdout.isatty():
            _redraw(out, source.follow())
        else:
            _reprint(out, source.follow())
    return None


class _Source:
    def __init__(self, client: Client, agent: str | None) -> None:
        self._client, self._agent, self._is_person = client, agent, agent is not None

    def read(self) -> Lists:
        if not self._is_person:
            try:
                # A peek doesn't count as the agent having seen the list, or as a sign of life from it.
                return _by_session("Todos", self._client.call("todo_read", peek=True, session="")["todos"])
            except Refused as refusal:
                if refusal.code != "agent_required":
                    raise
                self._is_person = True
        agents = sorted(self._client.each("agents", f"limit={limits.PAGE_ITEMS}"), key=lambda agent: agent["name"])
        if self._agent is None:
            shown = [agent for agent in agents if agent["todos"] and not agent["revoked"]]
        elif not (shown := [agent for agent in agents if agent["name"] == self._agent]):
            raise ClientError(f"Your projects have no agent {self._agent!r}. Leave out --agent to see them all.")
        return {title: items for agent in shown for title, items in _by_session(agent["name"], agent["todos"]).items()}

    def follow(self) -> Iterator[tuple[Lists, str]]:
        """The lists, and a notice while they are out of date. The first reading must succeed."""
        lists, notice = self.read(), ""
        while True:
            yield lists, notice
            time.sleep(_POLL_SECONDS)
            try:
                lists, notice = self.read(), ""
            except ClientError as error:
                if not error.is_transient:
                    raise
                notice = f"Offline: waiting for {self._client.url}"


def _by_session(name: str, todos: list[Json]) -> Lists:
    """A box for each session. Two in the same place are told apart by a number."""
    parts: dict[tuple[str | None, str], list[Json]] = {}
    for todo in todos:
        parts.setdefault((todo.get("session"), todo.get("owner", "")), []).append(todo)
    lists: Lists = {}
    seen: Counter[str] = Counter()
    for (_, owner), items in parts.items():
        seen[owner] += 1
        title = f"{name} · {owner}" if owner else name
        lists[f"{title} #{seen[owner]}" if seen[owner] > 1 else title] = items
    return lists or {name: []}


def _redraw(out: Console, readings: Iterator[tuple[Lists, str]]) -> None:
    shown = None
    with Live(console=out, auto_refresh=False) as live:
        for lists, notice in readings:
            if shown != (lists, notice, out.size):
                if shown and shown[2] != out.size:
                    out.clear()  # the terminal has rewrapped the old box
                shown = lists, notice, out.size
                footer = Segment(notice or "Live. Ctrl-C to stop.", Style(bold=bool(notice), dim=not notice))
                lines = [*_fitted(out, lists or _NONE, out.height - 2), [footer]]
                live.update(SegmentLines(lines, new_lines=True), refresh=True)


def _reprint(out: Console, readings: Iterator[tuple[Lists, str]]) -> None:
    shown, last_notice = None, ""
    for lists, notice in readings:
        if notice != last_notice:
            click.echo(notice or "Back online.", err=True)
        if lists != shown:
            _show(out, lists)
        shown, last_notice = lists, notice


def _show(out: Console, lists: Lists) -> None:
    for title, items in (lists or _NONE).items():
        show_box(out, title, items)


def _fitted(out: Console, lists: Lists, height: int) -> list[list[Segment]]:
    boxes = [todo_box(out, title, items) for title, items in lists.items()]
    if sum(map(len, boxes)) > height:
        boxes = [todo_box(out, title, items, max(height // len(lists), 1)) for title, items in lists.items()]
    return [line for box in boxes for line in box]
