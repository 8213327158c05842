"""Users' text as safe HTML: hidden characters are marked, and paths keep their shape in right-to-left text."""

import re
from html import escape
from itertools import count

from django.utils.safestring import SafeString

from tidepool.protocol.hidden import replace_hidden

MAX_MARKS = 1000  # Later ones are plain text: a million elements would freeze the browser.

# A whole run of ASCII that has a slash, or starts like `.env` or `--flag`. A last full stop is not part of it.
_PATH = re.compile(r"(?<![\w./~@*:-])((?=[\w.~@*:-]*+/|(?:\.|--?)[a-z])[\w./~@*:-]*[\w/*])", re.ASCII | re.IGNORECASE)
_LONGEST_TEXT = 20_000


def reveal(text: str) -> SafeString:
    """Escaped text for an element's content. For an attribute or a title, use `tidepool.protocol.hidden.visible`."""
    if text.isascii() and text.isprintable():
        return SafeString(escape(text))
    marks = count()

    def mark(label: str) -> str:
        html = escape(label)
        return f'<span class="hidden-char">{html}</span>' if next(marks) < MAX_MARKS else f"[{html}]"

    return SafeString(replace_hidden(escape(text), mark))


def isolate_paths(text: str) -> str:
    """HTML in which `/api/` and `.env` keep their shape between right-to-left words."""
    if len(text) > _LONGEST_TEXT:
        return reveal(text)
    parts = _PATH.split(text)
    return "".join(
        f'<bdi dir="ltr">{reveal(part)}</bdi>' if index % 2 else reveal(part) for index, part in enumerate(parts)
    )
