"""Finds the risks and open questions that a plan states."""

import re
from collections.abc import Iterator
from typing import Literal

from workplans.markdown import vocabulary as words
from workplans.markdown.outline import Node, numbered

Kind = Literal["risks", "questions"]

_LONGEST_NAME = 6  # words
_SHORT_CELL = 12  # characters
_FIELD = re.compile(r"([^`:：]{1,40})[:：] ?(.+)")
_REMARK = re.compile(r"`[^`]*`|\([^()]*\)")
_NEEDS_CLARIFICATION = "NEEDS CLARIFICATION"  # Spec Kit's mark
_NOTHING = re.compile(r"(?:none|n/a|no(?: \w+){0,2} (?:risks?|questions?))(?: \w+){0,3}\W*|\W*", re.IGNORECASE)


def find_concerns(root: Node, title: Node | None, steps: list[Node]) -> dict[Kind, list[str]]:
    found: dict[Kind, dict[str, None]] = {"risks": {}, "questions": {}}
    for kind, text in _in(root, {title, *steps}):
        if not _NOTHING.fullmatch(text):
            found[kind][text] = None
    return {kind: list(texts) for kind, texts in found.items()}


def _in(parent: Node, work: set[Node | None]) -> Iterator[tuple[Kind, str]]:
    """The title and the steps are `work`, even if they are about risks."""
    for node in parent.children:
        is_section = node.kind in ("heading", "label") or (node.kind == "item" and node.text.endswith(":"))
        field = _FIELD.fullmatch(node.text) if node.kind in ("text", "item") else None
        if node not in work and is_section and (kind := _kind(node.text)):
            yield from _section(node, kind)
            continue
        if node not in work and field and (kind := _kind(field[1])) and _is_only_a_name(field[1]):
            yield kind, field[2]
        elif node.kind != "code" and _NEEDS_CLARIFICATION in (text := _words(node)):
            yield "questions", text
        yield from _in(node, work)


def _section(section: Node, kind: Kind) -> Iterator[tuple[Kind, str]]:
    """A heading like "Risk 1: Lost mail" is one risk. Any other holds one in each item, row or paragraph."""
    _, colon, rest = section.text.partition(": ")
    if colon and rest:
        yield kind, _whole(section, rest)
        return
    for node in section.children:
        if node.kind == "table":
            yield from ((kind, _row(node.cells, row.cells)) for row in node.children)
        elif node.kind == "list":
            yield from ((kind, _whole(part, _words(part))) for part in node.children)
        elif node.kind == "text":
            yield kind, node.text
        elif node.kind == "code" or words.SETTLED.search(node.text):
            continue
        elif (own := _kind(node.text)) or (node.kind == "label" and node.text.endswith(":")):
            yield from _section(node, own or kind)
        else:
            yield kind, _whole(node, node.text)


def _row(columns: list[str], cells: list[str]) -> str:
    """A short cell like "Low" means nothing without its column's name."""
    filled = [(name, cell) for name, cell in zip(columns, cells, strict=False) if cell and not cell.isdecimal()]
    rest = [f"{name}: {cell}" if name and len(cell) <= _SHORT_CELL else cell for name, cell in filled[1:]]
    return " — ".join([filled[0][1], *rest]) if filled else ""


def _whole(node: Node, opening: str) -> str:
    details = [text for part in node.walk() if part is not node and part.kind != "code" and (text := _words(part))]
    return f"{opening.rstrip(':：')} — {' '.join(map(_as_sentence, details))}" if details else opening


def _as_sentence(text: str) -> str:
    return f"{text}." if text[-1].isalnum() and text.isascii() else text


def _words(node: Node) -> str:
    cells = [cell for cell in node.cells if cell and not cell.isdecimal()] if node.kind == "row" else []
    return " — ".join(cells) or ("" if node.kind == "front" else node.text)


def _kind(heading: str) -> Kind | None:
    found = numbered(heading)
    if (found and words.STEP_NAME.fullmatch(found.name)) or words.SETTLED.search(heading):
        return None
    name = _REMARK.sub("", heading.partition(": ")[0])
    subject = found.title if found and not found.name else name
    if len(name.split()) > _LONGEST_NAME or words.CHANGE.match(subject) or words.CREATE.match(subject):
        return None
    return "risks" if words.RISKS.search(name) else "questions" if words.QUESTIONS.search(name) else None


def _is_only_a_name(label: str) -> bool:
    """As in "Main risk: …", but not "Risk level: low"."""
    return any(found.end() == len(label) for names in (words.RISKS, words.QUESTIONS) for found in names.finditer(label))
