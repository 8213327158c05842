"""Text as HTML, with the characters that would hide from a reviewer marked."""

from html import escape

from django.utils.safestring import SafeString

from tidepool.hidden import replace_hidden


def reveal(text: str) -> SafeString:
    """Escaped text for an element's content. For an attribute or a title, use `tidepool.hidden.visible`."""
    return SafeString(replace_hidden(escape(text), _mark))


def _mark(label: str) -> str:
    return f'<span class="hidden-char">{escape(label)}</span>'
