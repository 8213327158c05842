"""The text inside a block as HTML: emphasis, code and links, with nothing left out."""

import re
from collections.abc import Iterator
from html import escape
from itertools import groupby, pairwise
from urllib.parse import unquote

from markdown_it.common.normalize_url import normalizeLink
from markdown_it.token import Token

from workplans.markdown.direction import direction, has_right_to_left
from workplans.markdown.escaping import isolate_paths, reveal
from workplans.markdown.parsing import Document

ANCHOR_PREFIX = "md-"
_OUTSIDE = re.compile(r"https?://[^/\\\s]|mailto:", re.IGNORECASE)
_LONGEST_ADDRESS = 2000
_WRAPPED_AT = 60  # A shorter line was ended on purpose, not by an editor's margin.
_OWN_LINE = re.compile(r"\s*(?:\*\*|[^\w\s`(\"\[]|[A-Z][\w ]{0,20}:)")


def normally_hidden(text: str) -> str:
    """Shows text that Markdown would hide, such as a comment or a link's title."""
    return f'<span class="md-hidden" dir="{direction(text)}">{reveal(text)}</span>'


def slug(text: str) -> str:
    """As GitHub makes them, so that a plan's own links to its headings work."""
    return re.sub(r"[^\w -]", "", text[:100].lower()).replace(" ", "-")


def inline_html(document: Document, text: str) -> Iterator[str]:
    words = isolate_paths if has_right_to_left(text) else reveal
    breaks = _line_breaks(text)
    tokens = _join_text(document.inline(text))
    opened: list[int] = []
    for index, token in enumerate(tokens):
        match token.type:
            case "text":
                yield words(token.content)
            case "code_inline":
                yield f'<code dir="ltr">{reveal(token.content)}</code>'
            case "softbreak" | "hardbreak":
                yield "<br>\n" if next(breaks, True) or token.type == "hardbreak" else "\n"
            case "comment":
                yield normally_hidden(token.content)
            case "image":
                shown = f"Image: {reveal(token.content)}{_destination(document, token, 'src', '')}"
                yield f'<span class="md-image">{shown}</span>'
            case "link_open":
                opened.append(index)
                yield _open_link(token)
            case "link_close":
                start = opened.pop()
                label = "".join(part.content for part in tokens[start:index])
                yield "</a>" if _href(tokens[start]) else "</span>"
                yield _destination(document, tokens[start], "href", label)
            case _:
                yield f"<{token.tag}>" if token.nesting > 0 else f"</{token.tag}>"


def _join_text(tokens: list[Token]) -> list[Token]:
    """Join entities to the text around them: whether an invisible character is marked depends on its neighbours."""
    joined: list[Token] = []
    for is_text, run in groupby(tokens, key=lambda token: token.type in ("text", "text_special")):
        parts = list(run)
        joined += [Token("text", "", 0, content="".join(part.content for part in parts))] if is_text else parts
    return joined


def _line_breaks(text: str) -> Iterator[bool]:
    for line, following in pairwise(text.split("\n")):
        yield len(line) < _WRAPPED_AT or _OWN_LINE.match(following) is not None


def _open_link(link: Token) -> str:
    href = _href(link)
    if href.startswith("#"):
        return f'<a href="{escape(href)}">'
    return f'<a href="{escape(href)}" rel="noopener noreferrer nofollow">' if href else "<span>"


def _href(link: Token) -> str:
    """Only the web, mail and the plan's own headings. A relative address is a file in the repository."""
    address = str(link.attrs["href"])
    if address.startswith("#"):
        return f"#{ANCHOR_PREFIX}{slug(unquote(address[1:300]))}"
    return normalizeLink(address) if _OUTSIDE.match(address) and len(address) <= _LONGEST_ADDRESS else ""


def _destination(document: Document, token: Token, attribute: str, label: str) -> str:
    """A link's address, unless its text already says it, and its title."""
    address, title = str(token.attrs[attribute]), str(token.attrs.get("title", ""))
    # One long definition can be used by every link in the plan.
    document.budget.spend((len(address) + len(title)) // 4)
    repeats = label and address.removeprefix("mailto:").lstrip("./") in (label.lstrip("./"), f"#{slug(label)}")
    shown = "" if repeats or not address else f' <span class="md-url" dir="ltr">{reveal(address)}</span>'
    return f"{shown} {normally_hidden(title)}" if title else shown
