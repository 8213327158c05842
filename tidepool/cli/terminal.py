"""Writing to a terminal. Agents' and people's text goes through `plain` or `one_line`, and is never markup."""

import os
import re
import shutil
import sys
import unicodedata
from collections.abc import Iterable, Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from tidepool.protocol.hidden import visible

_PIPE_COLUMNS = 120
_SKIN_TONES = re.compile("[\U0001f3fb-\U0001f3ff]")


def console(*, stderr: bool = False) -> Console:
    """Unlike rich's own rule, NO_COLOR takes away bold and cursor movement too."""
    forced = os.environ.get("FORCE_COLOR", "") not in ("", "0")
    at_terminal = (sys.stderr if stderr else sys.stdout).isatty()
    styled = forced or (at_terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb")
    return Console(
        stderr=stderr,
        force_terminal=styled,
        color_system=("auto" if at_terminal and not forced else "standard") if styled else None,
        no_color=False,
        legacy_windows=None if at_terminal else False,
        width=None if at_terminal else shutil.get_terminal_size((_PIPE_COLUMNS, 0)).columns,
        markup=False,
        emoji=False,
        highlight=False,
    )


def plain(text: str, style: str = "") -> Text:
    return Text(visible(text).replace("\r", "").replace("\t", "    ").strip("\n"), style)


def one_line(text: str, style: str = "") -> Text:
    return Text(" ".join(visible(text).split()), style)


def hanging(out: Console, lead: Text, body: Text, width: int) -> list[Text]:
    """`body` wrapped to `width` cells, after `lead` on its first line and indented as far on the others."""
    room = max(width - lead.cell_len, 2)
    lines = [body] if "\n" not in body.plain and most_cells(body.plain) <= room else _wrapped(out, body, room)
    return [Text.assemble(" " * lead.cell_len if place else lead, line) for place, line in enumerate(lines)]


def _wrapped(out: Console, body: Text, room: int) -> list[Text]:
    fitting = []
    for line in body.wrap(out, room, overflow="fold"):
        line.rstrip()
        parts, narrower = [line], room
        while narrower > 2 and (widest := max(most_cells(part.plain) for part in parts)) > room:
            narrower = max(narrower * room // widest, 2)
            parts = list(line.wrap(out, narrower, overflow="fold"))
        fitting += parts
    for line in fitting:
        line.rstrip()
    return fitting


def cells(text: str) -> int:
    """Its width in most terminals. Rich gives none to the vowel signs of Tamil or Hindi, and they give one."""
    if text.isascii():
        return len(text)
    return cell_len(text) + sum(unicodedata.category(mark) == "Mc" and not cell_len(mark) for mark in text)


def most_cells(text: str) -> int:
    """Its width in a terminal that draws each part of a composed emoji by itself."""
    return cells(text) if text.isascii() else cells(text.replace("\u200d", "")) + 2 * len(_SKIN_TONES.findall(text))


def say(out: Console, lead: Text | str, body: Text) -> None:
    """Wraps at a terminal, but not in a pipe, so that a script can search the line."""
    lead = Text(lead) if isinstance(lead, str) else lead
    show(out, hanging(out, lead, body, out.width if sys.stdout.isatty() else sys.maxsize))


def show(out: Console, lines: list[Text]) -> None:
    out.print(Text("\n").join(lines), soft_wrap=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], *, crop: bool = False) -> None:
    """With `crop`, a line that is wider than the terminal is cut short."""
    out = console()
    table = [[Text(name, "dim") for name in header]]
    table += [[cell if isinstance(cell, Text) else one_line(str(cell)) for cell in row] for row in rows]
    widths = [max(cell.cell_len for cell in column) for column in zip(*table, strict=True)]
    for row in table:
        for cell, width in zip(row[:-1], widths, strict=False):
            cell.pad_right(width - cell.cell_len)
    lines = [Text("  ").join(row) for row in table]
    for line in lines:
        line.rstrip()
        if crop and sys.stdout.isatty():
            line.truncate(out.width, overflow="ellipsis")
    show(out, lines)
