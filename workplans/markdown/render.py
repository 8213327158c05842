"""Plans and prose as safe HTML."""

from dataclasses import dataclass
from typing import NamedTuple

from django.utils.safestring import SafeString
from markdown_it import MarkdownIt

from workplans.markdown.hidden import reveal


class Heading(NamedTuple):
    level: int
    text: str
    anchor: str


@dataclass(frozen=True)
class Rendered:
    html: SafeString
    contents: list[Heading]


def render_plan(markdown: str) -> Rendered:
    return Rendered(SafeString(MarkdownIt("js-default").disable("image").render(markdown)), [])


def render_text(text: str) -> SafeString:
    return SafeString(reveal(text).replace("\n", "<br>"))
