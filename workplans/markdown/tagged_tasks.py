"""Turns a plan that is written in tags, as get-shit-done's `<task>` blocks are, into Markdown.

It is no XML: the text inside is Markdown, with bare `<` and `&`. So only known tags count, and only where they
begin a line or close the open one. Everything else stays text.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import dropwhile
from textwrap import dedent
from xml.sax.saxutils import unescape

from workplans.markdown import vocabulary as words
from workplans.markdown.budget import MAX_DEPTH, Budget, OverBudget

_NAMES = (
    "objective|context|interfaces|tasks?|name|files|action|behavior|implementation|verify|automated|manual|done|"
    "decision|options?|pros|cons|instructions|verification|output|what-built|how-to-verify|human-check|resume-signal|"
    "[a-z]++(?:_[a-z]++)++"
)
_OPENS = re.compile(rf"\s*+<({_NAMES})((?: [^<>]{{0,300}}+)?)(?<!/)>")
_HAS_TASKS = re.compile(r"^[ \t]*+<task[ >]", re.MULTILINE)
_FENCE = re.compile(r"\s*+(`{3,}+|~{3,}+)([^`]*+)$")
_HEADING = re.compile(r" {0,3}#{1,6} ")
_ORDINARY = re.compile(r"\s*type=[\"']auto[\"']")
_FILE = re.compile(r"(?<![^\s,])(?=[^\s,]*?[./{])(?:[^\s,{]|\{[^{}]*+\})++")
_OUTCOME = re.compile(r" (?:pass(?:es)?|succeeds?|returns|shows|prints|exits|should|completes|runs|[—–→(]|- )(?![\w-])")
_QUOTES = {"&quot;": '"', "&apos;": "'"}
_TAG_COST = 10  # in the steps of the budget

Line = tuple[int, str]  # with its index in the source


@dataclass
class _Element:
    name: str
    attributes: str = ""
    start: int = 0
    end: int = 0
    parts: list["_Element | Line"] = field(default_factory=list)


@dataclass(frozen=True)
class Untagged:
    lines: list[Line]
    tasks: dict[int, int]
    """Each task's last line by its first, from 1."""


def untagged(source: str, budget: Budget) -> Untagged | None:
    """None for a plan that has no such tasks."""
    if "</task>" not in source or not _HAS_TASKS.search(source):
        return None
    root, tasks = _parse(source, budget)
    return Untagged(list(_content(root)), {task.start + 1: task.end + 1 for task in tasks}) if tasks else None


def _parse(source: str, budget: Budget) -> tuple[_Element, list[_Element]]:
    lines = source.split("\n")
    last_closed = {name: index for index, line in enumerate(lines) for name in re.findall(r"</([\w-]++)>", line)}
    path, tasks = [_Element("")], []
    fence, in_comment = "", False
    for index, line in enumerate(lines):
        budget.spend()
        marks = _FENCE.match(line)
        if fence or marks or in_comment or line.lstrip().startswith("<!--"):
            if marks and not in_comment:
                fence = "" if fence and marks[1].startswith(fence) and not marks[2].strip() else fence or marks[1]
            in_comment = not (fence or marks) and "-->" not in line
            path[-1].parts.append((index, line))
            continue
        at = 0
        while at < len(line) or not at:
            budget.spend(_TAG_COST + len(line) // 1000 if at else 0)
            if (tag := _OPENS.match(line, at)) and last_closed.get(tag[1], -1) >= index:
                if tag[1] == "task":  # Tasks don't nest, so one that was left open ends here.
                    del path[next((depth for depth, one in enumerate(path) if one.name == "task"), len(path)) :]
                element = _Element(tag[1], _ORDINARY.sub("", tag[2]).strip(), index, index)
                path[-1].parts.append(element)
                path.append(element)
                tasks += [element] if element.name == "task" else []
                if len(path) > MAX_DEPTH:
                    raise OverBudget
                at = tag.end()
                continue
            end, depth = _closing(line, at, path)
            if line[at:end].strip() or not line.strip():
                path[-1].parts.append((index, line[at:end]))
            for element in path:
                element.end = index
            if not depth:
                break
            at = end + len(f"</{path[depth].name}>")
            del path[depth:]
    return path[0], tasks


def _closing(line: str, at: int, path: list[_Element]) -> tuple[int, int]:
    """Where the line next closes an open element, and that element's depth, which is 0 if it closes none."""
    found = [(line.find(f"</{path[depth].name}>", at), -depth) for depth in range(1, len(path))]
    outside_code = (one for one in found if one[0] >= 0 and not line.count("`", at, one[0]) % 2)
    end, depth = min(outside_code, default=(len(line), 0))
    return end, -depth


def _content(element: _Element) -> Iterator[Line]:
    text: list[Line] = []
    for part in element.parts:
        if isinstance(part, _Element):
            yield from _text(element, text)
            yield from _element(part, is_section=not element.name)
            text = []
        else:
            text.append(part)
    yield from _text(element, text)


def _element(element: _Element, *, is_section: bool) -> Iterator[Line]:
    start, label = element.start, re.sub("[_-]", " ", element.name).capitalize()
    attributes = f" `{element.attributes}`" if element.attributes else ""
    if element.name == "task":
        opening = [(start, f"### {_take_name(element)}"), (start, attributes.strip()), (start, "")]
        body = list(_content(element))
    else:
        body = list(dropwhile(lambda line: not line[1].strip(), _content(element)))
        opening = [(start, f"## {label}{attributes}" if is_section else f"**{label}:**{attributes}"), (start, "")]
        if not is_section and body and re.match(r"[^\W\d]|`(?!``)|\*\*", body[0][1]):
            opening, body[0] = [], (body[0][0], f"{opening[0][1]} {body[0][1]}")
    yield from [(start, ""), *opening, *body, (element.end, "")]


def _take_name(task: _Element) -> str:
    """Moves the task's name out of its parts. A checkpoint has none, and goes by the first line of its first field."""
    fields = [part for part in task.parts if isinstance(part, _Element)]
    for one in sorted(fields, key=lambda one: one.name != "name")[:1]:
        lines = [part[1].strip() for part in one.parts if isinstance(part, tuple) and part[1].strip()]
        if lines and one.name == "name" and all(isinstance(part, tuple) for part in one.parts):
            task.parts = [part for part in task.parts if part is not one]
            return " ".join(lines)
        if lines:
            return f"Checkpoint: {lines[0]}" if "checkpoint" in task.attributes else lines[0]
    return "Task"


def _text(element: _Element, lines: list[Line]) -> Iterator[Line]:
    if not element.name:
        yield from lines
        return
    # Text that follows the tag on its line says nothing of how far the rest is indented.
    own = [text.strip() for index, text in lines[:1] if index == element.start]
    texts = own + dedent("\n".join(text for _, text in lines[len(own) :])).split("\n")
    is_fenced = False
    for (index, _), text in zip(lines, texts, strict=False):
        is_fenced ^= bool(_FENCE.match(text))
        if is_fenced:
            yield index, text
        elif element.name == "files" and "`" not in text:
            yield index, _FILE.sub(r"`\g<0>`", text)
        elif element.name in ("verify", "automated") and "`" not in text:
            yield index, _as_command(text)
        else:  # A heading must not end the task or the section that it is in.
            yield index, f"###### {text[found.end() :]}" if (found := _HEADING.match(text)) else text


def _as_command(text: str) -> str:
    """Sets "npm test passes" as code, up to what it should do. "curl tests pass" is a sentence."""
    if not words.COMMAND.match(text):
        return text
    outcome = None if re.search("[\"'|]", text) else _OUTCOME.search(text)
    end = outcome.start() if outcome else len(text)
    return (
        text if outcome and text[:end].endswith(" tests") else f"`{unescape(text[:end], _QUOTES).strip()}`{text[end:]}"
    )
