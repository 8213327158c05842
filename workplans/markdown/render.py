"""Plans and prose as safe HTML. No part of the text reaches the page except through `reveal`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from django.utils.safestring import SafeString
from markdown_it.token import Token

from tidepool.protocol.hidden import visible
from workplans.markdown.budget import MAX_HTML, OverBudget
from workplans.markdown.direction import Direction, direction, has_right_to_left
from workplans.markdown.escaping import isolate_paths, reveal
from workplans.markdown.highlight import highlight
from workplans.markdown.inline import ANCHOR_PREFIX, inline_html, normally_hidden, slug
from workplans.markdown.parsing import Document, normalise_newlines, without_markup
from workplans.markdown.step_marks import StepPlace, with_steps_marked

_CODE_SPAN = re.compile(r"(?<!`)`([^`\n]++)`(?!`)")
_MAX_CODE_SPANS = 2000
_NOTICE = "This plan is too large or too deeply nested to format. All of it is shown below as plain text."

_CODE = ("fence", "code_block", "front_matter")
_TOKENS_FOR_DIRECTION = 100
_WORDY_CELL = 24  # characters
_AFTER_SLOT = '</ol><div class="md-step-rest">'
_LANGUAGE = re.compile(r"\s*([\w+#-]*)")
_BOXES = {" ": ("☐", "Not done"), "x": ("☑", "Done"), "~": ("◪", "Partly done"), "-": ("◪", "Partly done")}


class Heading(NamedTuple):
    level: int
    text: str
    anchor: str


@dataclass(frozen=True)
class Rendered:
    html: SafeString
    contents: list[Heading]
    slots: dict[int, int] = field(default_factory=dict)
    """By step number, in reading order: the offset in `html` where the step's `<li>` goes."""


def render_plan(markdown: str, steps: Sequence[StepPlace] = ()) -> Rendered:
    try:
        writer = _BlockWriter(Document(markdown), steps)
        return Rendered(SafeString(writer.write()), writer.contents, writer.slots)
    except OverBudget:
        text = reveal(normalise_newlines(markdown))
        plain = f'<pre class="md-plain">\n{text}</pre>'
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


class _BlockWriter:
    def __init__(self, document: Document, steps: Sequence[StepPlace]) -> None:
        self.slots: dict[int, int] = {}
        self.contents: list[Heading] = []
        self._document = document
        self._blocks = with_steps_marked(document.blocks, steps)
        self._lines = document.source.split("\n")
        self._anchors: dict[str, int] = {}
        self._surplus = ""
        self._has_right_to_left = has_right_to_left(document.source)
        self._code = iter(highlight([_code(token) for token in self._blocks if token.type in _CODE]))

    def write(self) -> str:
        parts = []
        size = 0
        for index, token in enumerate(self._blocks):
            parts.append(self._html(index, token))
            size += len(parts[-1])
            if token.type == "step_slot":
                self.slots[token.meta["number"]] = size - len(_AFTER_SLOT)
            if size > MAX_HTML:
                raise OverBudget
        return "".join(parts)

    def _html(self, index: int, token: Token) -> str:
        if token.type == "inline":
            return _box(token) + "".join(inline_html(self._document, token.content))
        if token.type.startswith("step_"):
            return _step_part(token)
        if token.type in _CODE:
            return self._code_block(token)
        if token.type == "definition" and token.map:
            source = "\n".join(self._lines[token.map[0] : token.map[1]])
            return f"<p>{normally_hidden(source)}</p>\n"
        if token.hidden:  # The paragraph of a tight list's item.
            return ""
        if token.nesting < 0:
            return self._close(index, token)
        return self._open(index, token)

    def _code_block(self, token: Token) -> str:
        front = token.type == "front_matter"
        info = "Front matter" if front else token.info.strip()
        label = f'<div class="md-code-info">{reveal(info)}</div>' if info else ""
        return (
            f'<div class="md-code{" md-front-matter" if front else ""}" dir="ltr">{label}'
            f'<pre class="highlight"><code>{next(self._code)}</code></pre></div>\n'
        )

    def _open(self, index: int, token: Token) -> str:
        attributes = f' dir="{self._direction(index)}"'
        match token.type:
            case "heading_open":
                return f'<{_demoted(token)} id="{self._add_heading(index, token)}"{attributes}>'
            case "table_open":
                return f'<div class="md-scroll" tabindex="0"{attributes}><table>'
            case "thead_open" | "tbody_open" | "tr_open":
                self._surplus = token.meta.get("surplus", "")
                return f"<{token.tag}>"
            case "th_open" | "td_open":
                names = [f"md-{str(style).removeprefix('text-align:')}" for style in token.attrs.values()]
                names += ["md-wordy"] if len(self._blocks[index + 1].content) > _WORDY_CELL else []
                attributes += f' class="{" ".join(names)}"' if names else ""
            case "list_item_open":
                name = "md-step-item" if "step" in token.meta else "md-task" if "box" in token.meta else ""
                attributes += f' class="{name}"' if name else ""
                # Numbers stay as written, since the text may refer to them; `1. 1. 1.` counts on.
                counts_on = token.info == "1" and self._blocks[index - 1].nesting < 0
                attributes += f' value="{int(token.info)}"' if token.info and not counts_on else ""
        return f"<{token.tag}{attributes}>"

    def _close(self, index: int, token: Token) -> str:
        match token.type:
            case "heading_close":
                return f"</{_demoted(token)}>\n"
            case "table_close":
                return "</table></div>\n"
            case "td_close" if self._surplus and self._blocks[index + 1].type == "tr_close":
                return f" {normally_hidden('| ' + self._surplus)}</td>\n"
        return f"</{token.tag}>\n"

    def _direction(self, index: int) -> Direction:
        """An item goes by its own words. A list, table or quote goes by as many of its words as are worth reading."""
        if not self._has_right_to_left:
            return "ltr"
        self._document.budget.spend(2)
        opener = self._blocks[index]
        texts: list[str] = []
        for token in self._blocks[index + 1 : index + _TOKENS_FOR_DIRECTION]:
            if token.level <= opener.level or (texts and opener.tag == "li"):
                break
            if token.type == "inline":
                texts.append(token.content[:1000])
        return direction(" ".join(texts))

    def _add_heading(self, index: int, token: Token) -> str:
        text = without_markup(self._blocks[index + 1].content[:300]).replace("`", "")
        anchor = base = ANCHOR_PREFIX + slug(text)
        while anchor in self._anchors:
            self._anchors[base] += 1
            anchor = f"{base}-{self._anchors[base]}"
        self._anchors[anchor] = 0
        if text:
            self.contents.append(Heading(int(token.tag[1]), visible(text), anchor))
        return anchor


def _code(token: Token) -> tuple[str, str]:
    language = _LANGUAGE.match(token.info)
    return "yaml" if token.type == "front_matter" else language[1].lower() if language else "", token.content


def _step_part(token: Token) -> str:
    step = token.meta
    if token.type == "step_slot":
        return f'</div><ol class="md-step-slot" role="none">{_AFTER_SLOT}'
    if token.type == "step_close":
        return "</div></div>\n"
    # The step's number stands in for its item's, unless the text may refer to it by another.
    differs = step["written"] and int(step["written"]) not in (1, step["number"])
    written = f'<span class="md-number">{int(step["written"])}.</span>' if differs else ""
    return f'<div class="md-step" dir="{direction(step["label"])}"><div class="md-step-title">{written}'


def _box(token: Token) -> str:
    if "box" not in token.meta:
        return ""
    symbol, name = _BOXES[token.meta["box"]]
    return f'<span class="md-check" role="img" aria-label="{name}">{symbol}</span> '


def _demoted(token: Token) -> str:
    return f"h{min(int(token.tag[1]) + 1, 6)}"
