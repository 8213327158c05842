"""A todo list, drawn in a box."""

import re
import sys

from rich.console import Console
from rich.control import Control
from rich.segment import Segment, SegmentLines
from rich.style import Style
from rich.text import Text

from tidepool.cli.terminal import cells, hanging, most_cells, one_line, plain
from tidepool.client.api import Json

_NARROWEST = 44
_FRAME_COLUMNS = 4
_BORDER = Style(dim=True)
# Terminals disagree on the width of Indic scripts and composed emoji, so after those the border is placed by column.
_DISPUTED = re.compile("[\u0900-\u0dff\u1000-\u109f\u1780-\u17ff\u200d\ufe0f\U0001f1e6-\U0001f3ff]")
# The mark, its style, and the style of the content.
_LOOKS = {
    "completed": ("✓", "green", "strike"),
    "in_progress": ("▶", "bold cyan", "bold"),
    "pending": ("○", "", ""),
    "dropped": ("✗", "dim", "dim"),
}


def show_box(out: Console, title: str, todos: list[Json]) -> None:
    out.print(SegmentLines(todo_box(out, title, todos), new_lines=True), crop=False)


def todo_box(out: Console, title: str, todos: list[Json], height: int | None = None) -> list[list[Segment]]:
    """Its lines. With a `height`, finished items give way first, so that the work in hand stays in view."""
    room = max(out.width - _FRAME_COLUMNS, 8)
    items = [_item(out, todo, room) for todo in todos] or [[Text("No todos yet.", "dim")]]
    lines = [line for item in items for line in item]
    if height and len(lines) > height - 2:
        lines = _cropped(todos, items, max(height - 2, 3))
    heading, tally = one_line(title, "bold"), Text(_tally(todos))
    inner = min(
        room, max(_NARROWEST, heading.cell_len + tally.cell_len + 6, *(most_cells(line.plain) for line in lines))
    )
    return [
        [*_top(heading, tally, inner).render(out)],
        *(_row(out, line, inner) for line in lines),
        [Segment(f"╰{'─' * (inner + 2)}╯", _BORDER)],
    ]


def _item(out: Console, todo: Json, room: int) -> list[Text]:
    mark, mark_style, style = _LOOKS["dropped" if todo["dropped"] else todo["status"]]
    body = Text.assemble(plain(todo["content"], style))
    if todo["dropped"]:
        body.append(" (dropped)", "dim italic")
    elif todo["priority"] == "high" and todo["status"] != "completed":
        body.append(" (high)", "dim")
    return hanging(out, Text.assemble((mark, mark_style), " "), body, room)


def _cropped(todos: list[Json], items: list[list[Text]], height: int) -> list[Text]:
    statuses = [todo["status"] for todo in todos]
    focus = next((statuses.index(status) for status in ("in_progress", "pending") if status in statuses), len(todos))
    lines = [line for item in items for line in item]
    start = max(0, min(sum(map(len, items[:focus])) - 2, len(lines) - height))
    shown = lines[start : start + height]
    if start:
        shown[0] = Text(f"… {start + 1} more lines", "dim")
    if (below := len(lines) - start - height) > 0:
        shown[-1] = Text(f"… {below + 1} more lines", "dim")
    return shown


def _tally(todos: list[Json]) -> str:
    dropped = sum(todo["dropped"] for todo in todos)
    done = sum(todo["status"] == "completed" for todo in todos) - dropped
    return f"{done}/{len(todos) - dropped} done" + (f", {dropped} dropped" if dropped else "") if todos else ""


def _top(heading: Text, tally: Text, inner: int) -> Text:
    fits = tally and heading.cell_len + tally.cell_len + 5 <= inner
    right = Text.assemble(" ", tally, " ") if fits else Text()
    heading.truncate(inner - 2, overflow="ellipsis")
    rule = "─" * (inner - 2 - heading.cell_len - right.cell_len)
    return Text.assemble(("╭─ ", _BORDER), heading, (f" {rule}", _BORDER), right, ("─╮", _BORDER))


def _row(out: Console, line: Text, inner: int) -> list[Segment]:
    gap = [Segment(" " * (inner - cells(line.plain)))]
    if _DISPUTED.search(line.plain) and out.is_terminal and sys.stdout.isatty():
        gap = [Control.move_to_column(inner + 2).segment]
    return [Segment("│ ", _BORDER), *Text.assemble(line).render(out), *gap, Segment(" │", _BORDER)]
