"""Plans and prose as safe HTML. No part of the text reaches the page except through `reveal`."""

import re
from dataclasses import dataclass

from django.utils.safestring import SafeString

from workplans.markdown.blocks import BlockWriter, Heading
from workplans.markdown.budget import OverBudget
from workplans.markdown.direction import has_right_to_left, isolate_paths
from workplans.markdown.hidden import reveal
from workplans.markdown.parsing import Document, as_saved_anywhere

__all__ = ["Heading", "Rendered", "render_plan", "render_text"]

_CODE_SPAN = re.compile(r"(?<!`)`([^`\n]++)`(?!`)")
_MAX_CODE_SPANS = 2000
_NOTICE = "This plan is too large or too deeply nested to format. All of it is shown below as plain text."


@dataclass(frozen=True)
class Rendered:
    html: SafeString
    contents: list[Heading]


def render_plan(markdown: str) -> Rendered:
    try:
        writer = BlockWriter(Document(markdown))
        return Rendered(SafeString(writer.write()), writer.contents)
    except OverBudget:
        text = reveal(as_saved_anywhere(markdown))
        plain = f'<pre class="md-plain" dir="auto" data-line="1">\n{text}</pre>'
        return Rendered(SafeString(f'<p class="md-notice">{_NOTICE}</p>\n{plain}'), [])


def render_text(text: str) -> SafeString:
    """Prose exactly as written, with its line breaks and `code spans`."""
    words = isolate_paths if has_right_to_left(text) else reveal
    if "`" in text:
        html = "".join(
            f'<code dir="ltr">{reveal(part)}</code>' if index % 2 else words(part)
            for index, part in enumerate(_CODE_SPAN.split(text, _MAX_CODE_SPANS))
        )
    else:
        html = words(text)
    return SafeString(html.replace("\r\n", "\n").replace("\n", "<br>"))
