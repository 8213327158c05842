"""Text as HTML, with the characters that would hide from a reviewer marked."""

from html import escape
from itertools import count

from django.utils.safestring import SafeString

from tidepool.protocol.hidden import replace_hidden

MAX_MARKS = 1000  # Later ones are plain text: a million elements would freeze the browser.


def reveal(text: str) -> SafeString:
    """Escaped text for an element's content. For an attribute or a title, use `tidepool.hidden.visible`."""
    if text.isascii() and text.isprintable():
        return SafeString(escape(text))
    marks = count()

    def mark(label: str) -> str:
        html = escape(label)
        return f'<span class="hidden-char">{html}</span>' if next(marks) < MAX_MARKS else f"[{html}]"

    return SafeString(replace_hidden(escape(text), mark))
