"""Code fences as their writers meant them: nested at equal length, or never closed."""

import re

from markdown_it.rules_block import StateBlock, fence
from markdown_it.rules_block.table import getLine

_HEADING = re.compile(r"#{2,6} ")


def forgiving_fence(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    if not fence(state, start, end, silent):
        return False
    if silent:
        return True
    token = state.tokens[-1]
    state.env["budget"].spend((state.line - start) // 8)
    if token.info.strip().lower() in ("markdown", "md", "mdx") and (
        closer := _outer_closer(state, start, end, token.markup)
    ):
        stop, state.line = closer, closer + 1
    elif _never_closed(state, start, end, token.markup) and (heading := _next_heading(state, start, end)):
        stop = state.line = heading
    else:
        return True
    token.content = state.getLines(start + 1, stop, state.sCount[start], True)
    token.map = [start, state.line]
    return True


def _outer_closer(state: StateBlock, start: int, end: int, marker: str) -> int | None:
    """In quoted Markdown, a fence that names a language opens a block of its own."""
    depth = 1
    for number in range(start + 1, end):
        state.env["budget"].spend()
        line = getLine(state, number).rstrip()
        if line and state.sCount[number] < state.blkIndent:
            break
        if line.startswith(marker):
            depth += 1 if line.strip(marker[0]) else -1
            if not depth:
                return number
    return None


def _never_closed(state: StateBlock, start: int, end: int, marker: str) -> bool:
    last = getLine(state, state.line - 1).rstrip()
    return state.line >= end and not (last.startswith(marker) and not last.strip(marker[0]))


def _next_heading(state: StateBlock, start: int, end: int) -> int | None:
    for number in range(start + 2, end):
        if state.isEmpty(number - 1) and _HEADING.match(state.src, state.bMarks[number]):
            return number
    return None
