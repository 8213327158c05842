"""The one Markdown parser behind reading and rendering: CommonMark with tables, within a budget."""

import re
from textwrap import dedent

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, fence, table
from markdown_it.rules_block.table import escapedSplit, getLine
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from workplans.markdown.budget import (
    MAX_DEPTH,
    MAX_LINES,
    MAX_STEPS,
    MAX_STEPS_IN_PARAGRAPH,
    Budget,
    MeteredTokens,
    OverBudget,
)
from workplans.markdown.tagged_tasks import untagged

# After `#` lines the first key must be in lower case, or a rule, a heading and `Goal: …` would pass for front matter.
_FRONT_MATTER = re.compile(
    r"\n*+---[ \t]*+\n((?:(?:#[^\n]*+\n++)++(?=[a-z]))?[\w-]++:.*?)\n(?:---|\.\.\.)[ \t]*+(?=\n|\Z)", re.DOTALL
)
_INDENTED = re.compile(r"\n*+[ \t]{1,16}\S")
_CHECKBOX = re.compile(r"\[([ xX~-])\](?:\s+|$|(?=\\?\* ))")  # Kiro's optional tasks have `[ ]*`.
_ODD_SPACES = "\xa0\u2000-\u200a\u202f\u205f\u3000"
_ODD_SPACE = re.compile(f"[{_ODD_SPACES}]")
_LINE_MARKERS = re.compile(rf"^[ \t{_ODD_SPACES}#>*+\-\d.)\[\]xX]+|[{_ODD_SPACES}](?=#++$)", re.MULTILINE)
_LONGEST_COMMENT = 2000  # A longer one is shown all the same, as ordinary text.

# Bounded, so that a run of openers costs no more than its length.
_MARKUP = re.compile(
    r"(?P<code>`[^`\n]{1,300}+`)"
    r"|!?\[(?P<link>(?:[^\[\]\n]|\[[^\[\]\n]{0,40}+\]){1,200}+)\]\((?P<address>[^()\s]{0,300}+)\)"
    r"|(?<![\w*/.])(?P<mark>[*_])(?P<stressed>[^\s*_][^*_\n]{0,200}+)(?P=mark)(?![\w*/])"
    r"|(?<![\w/])__(?P<strong>[^\s_][^_\n]{0,200}+)__(?![\w/]|\.\w)"
    r"|\*\*(?!/)|~~|\\(?=[_*\[\]#.])"
)

_HEADING = re.compile(r"#{2,6} ")


class Document:
    """A plan's blocks. Their text is parsed only on request, one block at a time. Raises OverBudget."""

    def __init__(self, markdown: str) -> None:
        source = normalise_newlines(markdown)
        if source.count("\n") > MAX_LINES:
            raise OverBudget
        if not source.isascii() and _ODD_SPACE.search(source):
            source = _LINE_MARKERS.sub(lambda markers: with_plain_spaces(markers[0]), source)
        self.source = dedent(source) if _INDENTED.match(source) else source
        self.budget = Budget()
        self.blocks = MeteredTokens(self.budget)
        self._env = {"budget": self.budget}
        body = self.source
        if front := _FRONT_MATTER.match(body):
            lines = [body.count("\n", 0, front.start(1)) - 1, front[0].count("\n") + 1]
            self.blocks.append(Token("front_matter", "", 0, map=lines, content=front[1]))
            body = "\n" * front[0].count("\n") + body[front.end() :]
        tagged = untagged(body, self.budget)
        self.tasks = tagged.tasks if tagged else {}
        """Each `<task>` block's last line, by its first."""
        if tagged:
            body = "\n".join(text for _, text in tagged.lines)
        _PARSER.block.parse(body, _PARSER, self._env, self.blocks)
        for token in self.blocks[bool(front) :] if tagged else ():
            if tagged and token.map:
                token.map = [tagged.lines[token.map[0]][0], tagged.lines[token.map[1] - 1][0] + 1]
        _take_checkboxes(self.blocks)

    def inline(self, text: str) -> list[Token]:
        """The parts of one block's text, or all of it as plain text if it is too costly to parse."""
        self.budget.limit = min(MAX_STEPS, self.budget.steps + MAX_STEPS_IN_PARAGRAPH)
        try:
            return _PARSER.inline.parse(text, _PARSER, self._env, [])
        except OverBudget:
            return [Token("text", "", 0, content=text)]
        finally:
            self.budget.limit = MAX_STEPS
            self.budget.spend()


def normalise_newlines(markdown: str) -> str:
    """The text with LF line endings and no byte order mark."""
    return markdown.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def with_plain_spaces(text: str) -> str:
    """Editors and web pages put no-break and narrow spaces where a writer typed a space."""
    return _ODD_SPACE.sub(" ", text)


def first_line(token: Token) -> int:
    return token.map[0] + 1 if token.map else 0


def last_line(token: Token) -> int:
    return token.map[1] if token.map else 0


def _take_checkboxes(blocks: list[Token]) -> None:
    """Move each list item's `[x]` from its text to `meta["box"]`."""
    for index, token in enumerate(blocks):
        if token.type == "list_item_open" and blocks[index + 1].type == "paragraph_open":
            text = blocks[index + 2]
            if box := _CHECKBOX.match(text.content):
                token.meta["box"] = text.meta["box"] = box[1].lower()
                text.content = text.content[box.end() :]


def _meter_block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    # At its own nesting limit the parser would drop the rest of the text silently.
    if state.level > MAX_DEPTH:
        raise OverBudget
    # A link definition is copied whole for each line that it grows by.
    state.env["budget"].spend(200 if silent and state.parentType == "reference" else 1)
    return False


def _meter_inline(state: StateInline, silent: bool) -> bool:
    # Each open bracket looks through the text again.
    state.env["budget"].spend(1 + state.level if silent else 1)
    return False


def _table_with_surplus(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A table that keeps, in each row's `meta["surplus"]`, the cells that have no column."""
    first = len(state.tokens)
    if not table(state, start, end, silent):
        return False
    made = state.tokens[first:]
    columns = sum(token.type == "th_open" for token in made)
    for row in made:
        if row.type == "tr_open":
            cells = escapedSplit(getLine(state, first_line(row) - 1).strip().removeprefix("|"))
            row.meta["surplus"] = "|".join(cells[columns:]).strip("| ")
    return True


def _comment(state: StateInline, silent: bool) -> bool:
    if not state.src.startswith("<!--", state.pos):
        return False
    end = state.src.find("-->", state.pos, min(state.posMax, state.pos + _LONGEST_COMMENT))
    if end < 0:
        return False
    if not silent:
        state.push("comment", "", 0).content = state.src[state.pos : end + 3]
    state.pos = end + 3
    return True


def _build_parser() -> MarkdownIt:
    parser = MarkdownIt("js-default", {"inline_definitions": True, "maxNesting": MAX_DEPTH + 10})
    # Addresses are left as written: the renderer shows them, and decides which become links.
    parser.validateLink = lambda url: True  # type: ignore[method-assign]
    parser.normalizeLink = parser.normalizeLinkText = str  # type: ignore[method-assign, assignment]
    interrupts = ["paragraph", "reference", "blockquote", "list"]
    parser.block.ruler.before("table", "meter", _meter_block, {"alt": interrupts})
    parser.block.ruler.at("fence", _forgiving_fence, {"alt": interrupts})
    parser.block.ruler.at("table", _table_with_surplus, {"alt": ["paragraph", "reference"]})
    parser.inline.ruler.before("text", "meter", _meter_inline)
    parser.inline.ruler.before("autolink", "comment", _comment)
    # Rules are compiled on first use, which must not happen in two threads at once.
    parser.parse("a", {"budget": Budget()})
    return parser


def without_markup(text: str) -> str:
    """Replace emphasis and links with their text. Code keeps its backticks."""
    return " ".join(_MARKUP.sub(_words, text).split())


def _words(found: re.Match[str]) -> str:
    return found["code"] or found["link"] or found["stressed"] or found["strong"] or ""


def _forgiving_fence(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Reads a code fence as its writer meant it, even if it nests one of equal length or is never closed."""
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


_PARSER = _build_parser()
