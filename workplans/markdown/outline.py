"""A plan as a tree, in which headings, labels and list items own what follows them, and what each heading means."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import lru_cache
from string import ascii_lowercase, ascii_uppercase
from typing import Literal, NamedTuple

from markdown_it.token import Token

from workplans.markdown import vocabulary as words
from workplans.markdown.parsing import (
    Document,
    first_line,
    last_line,
    normalise_newlines,
    with_plain_spaces,
    without_markup,
)

Kind = Literal["root", "front", "heading", "label", "text", "list", "item", "table", "row", "code"]

LONGEST_TEXT = 2000  # Of one paragraph or cell, only this much is read.
_STEPS_TO_READ = 15  # What reading one block costs, in the steps of the budget.
# Lines that act as headings rank below the six real levels.
_BOLD, _LEAD_IN = 7, 8
_TASK = 3  # The level of the heading that a `<task>` block becomes.
_BOLD_LINE = re.compile(r"(\*\*|__)[^*]{1,150}\1\W{0,3}(?:\([^()]*\)\W{0,2})?$|<[a-z_]+>$")
_NUMBERED_LINE = re.compile(r"(?:\*\*)?[^\W\d]{2,12} \d{1,4}(?:\.\d+)?(?:\*\*)? ?[:：.—–-]\D|\*\*\d{1,4}[.)] ")
_COMMENT = re.compile(r"^<!(?=--).*?-->", re.DOTALL | re.MULTILINE)
_FIELD_LINE = re.compile(r"\*\*[^*]{1,40}(?:[:：]\*\*|\*\*[:：])|[A-Z][\w ]{1,20}: |</?[a-z_]+>$")

_CODE = re.compile(r"`[^`]*`|\([^()]*\)|\S+\.[a-z]{1,4}\b")
_NUMBERED = re.compile(
    r"(?:\W{0,4}|\[[ xX]\] )(?P<name>[^\W\d_][^\s\d!-@]{0,14}(?: [^\W\d]{2,12})??)??[ #-]{0,2}"
    r"(?P<number>\d{1,4}(?:\.\d{1,3}){0,3}[a-z]?(?![a-z\d])|(?<= )(?:[IVX]{1,4}|[A-Z]\d{0,2})(?![\w'])"
    r"|[一二三四五六七八九十])"
    r"(?P<counter>步|阶段|階段|단계)?(?P<gap>(?:[ .:：)\]、．—–-]|$)+)"
)
_ROMAN = ("I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII")
_CHINESE = "一二三四五六七八九十"
_JOINED = re.compile(r" and | & | \+ ")


@dataclass(eq=False, slots=True)
class Node:
    kind: Kind
    text: str = ""  # Without emphasis and links, with backticks. For code and front matter, as written.
    line: int = 0
    level: int = 0
    marker: str = ""  # An item's number or bullet, a code block's language, ">" for quoted text, or "task".
    checkbox: bool = False
    cells: list[str] = field(default_factory=list)  # A row's cells, or a table's column names.
    children: list["Node"] = field(default_factory=list)
    end: int = 0  # The last line of its own text, without what is below it.

    def walk(self) -> Iterator["Node"]:
        """This node and all below it, in reading order."""
        waiting = [self]
        while waiting:
            node = waiting.pop()
            yield node
            waiting += reversed(node.children)


def outline(markdown: str) -> Node:
    document = Document(_without_comments(normalise_newlines(markdown)))
    root = Node("root")
    path = [root]
    quotes = 0
    for index, token in enumerate(document.blocks):
        match token.type:
            case "blockquote_open" | "blockquote_close":
                quotes += token.nesting
            case "bullet_list_open" | "ordered_list_open":
                _enter(path, Node("list", line=first_line(token), marker=">" if quotes else ""))
            case "list_item_open":
                marker = token.info or token.markup
                item = Node("item", line=first_line(token), end=last_line(token), marker=marker)
                item.checkbox = "box" in token.meta
                _enter(path, item)
            case "table_open":
                _enter(path, Node("table", line=first_line(token)))
            case "tr_open" if document.blocks[index - 1].type != "thead_open":
                path[-1].children.append(Node("row", line=first_line(token)))
            case "bullet_list_close" | "ordered_list_close" | "table_close":
                path.pop()
                if path[-1].level == _LEAD_IN:
                    path.pop()
            case "list_item_close":
                path.pop()
            case "fence" | "code_block" | "front_matter":
                kind: Kind = "front" if token.type == "front_matter" else "code"
                code = Node(kind, token.content, first_line(token), marker=token.info.strip(), end=last_line(token))
                path[-1].children.append(code)
                if path[-1].level == _LEAD_IN:
                    path.pop()
            case "inline":
                document.budget.spend(_STEPS_TO_READ + len(token.content) // 16)
                _add_text(path, document.blocks[index - 1], token, quoted=bool(quotes))
                if path[-1].level == _TASK and path[-1].line in document.tasks:
                    path[-1].marker, path[-1].end = "task", document.tasks[path[-1].line]
    return root


def _without_comments(source: str) -> str:
    """Templates leave example steps in HTML comments. Their lines stay, so that line numbers hold."""
    closed, end, rest = source.rpartition("-->")
    return _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), closed + end) + rest


def _add_text(path: list[Node], opener: Token, token: Token, *, quoted: bool) -> None:
    parent, line = path[-1], first_line(token)
    if parent.kind == "table":
        (parent.children[-1] if parent.children else parent).cells.append(clean(token.content))
        return
    nested = quoted or parent.kind == "item"
    if opener.type == "heading_open" and not nested:
        _enter_section(path, Node("heading", clean(token.content), line, int(opener.tag[1]), end=last_line(opener)))
        return
    for offset, after, raw in _passages(token.content):
        text, end = clean(raw), line + after - 1
        if parent.kind == "item" and not parent.text and not parent.children:
            parent.text = text
        elif not nested and (level := _label_level(raw, text)):
            _enter_section(path, Node("label", text, line + offset, level, end=end))
        else:
            if path[-1].level == _LEAD_IN:
                path.pop()
            path[-1].children.append(Node("text", text, line + offset, marker=">" if quoted else "", end=end))


def _passages(paragraph: str) -> Iterator[tuple[int, int, str]]:
    """A paragraph cut before each line like `Files: …` or `Step 2: …`, and after a line in bold."""
    lines = [_composed(line).strip() for line in paragraph.split("\n")]
    start = 0
    for index, line in enumerate(lines[1:], 1):
        if _FIELD_LINE.match(line) or _NUMBERED_LINE.match(line) or _BOLD_LINE.match(lines[index - 1]):
            yield start, index, " ".join(lines[start:index])
            start = index
    yield start, len(lines), " ".join(lines[start:])


def _label_level(raw: str, text: str) -> int:
    if _NUMBERED_LINE.match(raw):
        return _BOLD
    if text.endswith((":", "：")):
        return _LEAD_IN
    return _BOLD if _BOLD_LINE.match(raw) else 0


def _enter_section(path: list[Node], node: Node) -> None:
    while path[-1].level >= node.level:
        path.pop()
    _enter(path, node)


def _enter(path: list[Node], node: Node) -> None:
    path[-1].children.append(node)
    path.append(node)


def clean(text: str) -> str:
    return without_markup(_composed(text))


def _composed(text: str) -> str:
    return with_plain_spaces(unicodedata.normalize("NFC", text[:LONGEST_TEXT]))


class Role(Enum):
    UNKNOWN = auto()
    STEPS = auto()
    WORK = auto()
    DESCRIPTION = auto()
    BACKGROUND = auto()
    CHECKS = auto()
    ASIDE = auto()


# The first that fits decides: a "Rollback plan" is an aside and "Testing steps" are checks.
_ROLES = (
    (words.ASIDE, Role.ASIDE),
    (words.CHECKS, Role.CHECKS),
    (words.STEPS, Role.STEPS),
    (words.BACKGROUND, Role.BACKGROUND),
    (words.DESCRIPTION, Role.DESCRIPTION),
    (words.WORK, Role.WORK),
)


class Numbered(NamedTuple):
    name: str  # "task" in "Task 2.1: Add the flag"
    number: tuple[int, ...]
    title: str


def role(node: Node) -> Role:
    """The role that a heading, or a line that acts as one, gives to its section."""
    return _role(node.text[-120:]) if node.kind in ("heading", "label") else Role.UNKNOWN


@lru_cache(maxsize=2048)
def _role(heading: str) -> Role:
    if (found := numbered(heading)) and words.STEP_NAME.fullmatch(found.name):
        return Role.WORK
    subject = _JOINED.split(_CODE.sub("", heading))[0]
    return next((role for pattern, role in _ROLES if pattern.search(subject)), Role.UNKNOWN)


def numbered(text: str) -> Numbered | None:
    found = _NUMBERED.match(text)
    if not found or not (found["gap"] or found.end() == len(text)):
        return None
    name = (found["counter"] or found["name"] or "").casefold()
    parts = [found["number"]] if found["number"] in _ROMAN else re.findall(r"\d+|[^\d.]", found["number"])
    return Numbered(name, tuple(map(_value, parts)), text[found.end() :] or text)


def _value(part: str) -> int:
    for numerals in (_ROMAN, _CHINESE, ascii_uppercase, ascii_lowercase):
        if part in numerals:
            return numerals.index(part) + 1
    return int(part) if part.isdecimal() else 0
