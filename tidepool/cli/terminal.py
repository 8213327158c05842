"""Writing to a terminal. Agents' and people's text goes through `plain` or `one_line`, and is never markup."""

import os
import shutil
import sys

from rich.console import Console
from rich.text import Text

from tidepool.hidden import visible

_PIPE_COLUMNS = 120


def console() -> Console:
    """For stdout. Unlike rich's own rule, NO_COLOR takes away bold and cursor movement too."""
    forced = os.environ.get("FORCE_COLOR", "") not in ("", "0")
    at_terminal = sys.stdout.isatty()
    styled = forced or (at_terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb")
    return Console(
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
    lines = [body] if "\n" not in body.plain and body.cell_len <= room else body.wrap(out, room, overflow="fold")
    for line in lines:
        line.rstrip()
    return [Text.assemble(" " * lead.cell_len if place else lead, line) for place, line in enumerate(lines)]


def say(out: Console, lead: Text | str, body: Text) -> None:
    """A pipe gets the line whole, so that a script can search it."""
    lead = Text(lead) if isinstance(lead, str) else lead
    show(out, hanging(out, lead, body, out.width if sys.stdout.isatty() else sys.maxsize))


def show(out: Console, lines: list[Text]) -> None:
    out.print(Text("\n").join(lines), soft_wrap=True)
