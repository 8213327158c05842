"""Marks where each step is among a plan's blocks, so that the page can put the step's state and comments there.

Three tokens are added for a step: `step_open`, `step_slot` after its title, and `step_close`.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from markdown_it.token import Token

from workplans.markdown.outline import clean
from workplans.markdown.parsing import first_line, last_line


class StepPlace(NamedTuple):
    number: int
    line: int
    last_line: int
    label: str


def with_steps_marked(blocks: Sequence[Token], places: Sequence[StepPlace]) -> list[Token]:
    """A step that starts where no heading, paragraph, item or row does is left unmarked."""
    starts = {place.line: place for place in places}
    tokens = list(_with_paragraphs_cut(blocks, starts))
    marked: list[Token] = []
    done = 0
    for index, token in enumerate(tokens):
        place = starts.get(first_line(token))
        if index < done or not place or not (span := _span(tokens, index, place)):
            continue
        start, end = span
        title_end = start + (1 if token.type == "tr_open" else 3)
        title = tokens[start:title_end]
        for part in title:
            part.hidden = False
            if part.meta.get("box") == " ":  # It would stay empty beside a step that is done.
                del part.meta["box"]
        if token.type == "list_item_open":
            token.meta["step"] = place.number
        meta = {"number": place.number, "label": place.label, "written": token.info}
        opener, slot, closer = (
            Token(f"step_{name}", "", 0, level=tokens[start].level, meta=meta) for name in ("open", "slot", "close")
        )
        marked += [*tokens[done:start], opener, *title, slot, *tokens[title_end:end], closer]
        done = end
    return marked + tokens[done:]


def _span(tokens: list[Token], index: int, place: StepPlace) -> tuple[int, int] | None:
    """The tokens of the step that starts at this one. They begin with its title."""
    opener, following = tokens[index], range(index + 1, len(tokens))
    if opener.type in ("heading_open", "paragraph_open") and opener.level == 0:
        after = (at for at in following if tokens[at].level == 0 and first_line(tokens[at]) > place.last_line)
        return index, next(after, len(tokens))
    if opener.type not in ("list_item_open", "tr_open"):
        return None
    end = next(at for at in following if tokens[at].level == opener.level)
    if opener.type == "list_item_open":
        return (index + 1, end) if tokens[index + 1].type in ("heading_open", "paragraph_open") else None
    cell = next((at for at in range(index, end) if clean(tokens[at].content) == place.label), None)
    return (cell, cell + 1) if cell else None


def _with_paragraphs_cut(blocks: Sequence[Token], starts: Mapping[int, StepPlace]) -> Iterator[Token]:
    """Lines like "Step 1: …" and "Step 2: …" may share a paragraph."""
    tokens = iter(blocks)
    for token in tokens:
        if token.type != "paragraph_open" or token.level:
            yield token
            continue
        text, closer, first = next(tokens), next(tokens), first_line(token)
        lines = text.content.split("\n")
        cuts = [
            offset for offset in range(1, len(lines)) if first + offset in starts and first + offset <= last_line(token)
        ]
        if not cuts:
            yield from (token, text, closer)
            continue
        for start, end in pairwise([0, *cuts, len(lines)]):
            yield token.copy(map=[first + start - 1, first + end - 1])
            yield text.copy(content="\n".join(lines[start:end]))
            yield closer
