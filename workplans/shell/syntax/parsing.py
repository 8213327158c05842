"""tree-sitter-bash, kept away from the inputs that crash it or slow it down."""

import re
import time
from collections.abc import Iterator

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from workplans.shell.refusal import Refusal

BASH = Language(tree_sitter_bash.language())
MAX_LENGTH = 256 * 1024
# Recovery from some syntax errors takes quadratic time, so a long command is parsed against the clock.
SHORT = 512
MAX_PARSE_SECONDS = 0.1
# An error after a long pipeline takes quadratic time and memory in a single step, which the clock can't stop.
MAX_PIPES = 1000
# The scanner copies the delimiters of open here-documents to a 1 KiB buffer, and can overrun it.
HEREDOC_ROOM = 900
HEREDOC = re.compile(rb"""<<(?=-?\s*((?:'(?:\\.|[^'\n])*|"(?:\\.|[^"\n])*|(?:\\.|\S)*)))""", re.DOTALL)
# The grammar fails on `<<EOF 2>&1 | tail`. Redirects are read from the text, so it needn't see that one.
AFTER_HEREDOC = re.compile(rb"(<<-? ?[\w'\"]++ ++)([12]?> ?[\w&/.]++)(?= *\|)")
# It also fails on `echo == title ==`, but takes `!=` wherever bash takes `==`.
BARE_EQUALS = re.compile(rb"(?<= )==(?![^\s;])")

# Their children are read as one row, because the grammar groups them differently from bash.
ROWS = {"list", "pipeline", "negated_command", "redirected_statement", "heredoc_redirect"}
ROWS |= {"do_group", "elif_clause", "else_clause"}


def parse(script: str) -> Node:
    if len(script) > MAX_LENGTH:
        raise Refusal(f"The command is longer than {MAX_LENGTH:,} characters: split it up.")
    source = _copy_for_parser(script)
    if len(source) <= SHORT:
        return Parser(BASH).parse(source).root_node
    deadline = time.thread_time() + MAX_PARSE_SECONDS

    def read(offset: int, _point: object) -> bytes:
        return source[offset : offset + SHORT] if time.thread_time() < deadline else b""

    tree = Parser(BASH).parse(read)
    if time.thread_time() >= deadline:
        raise Refusal("The command takes too long to parse: split it up.")
    return tree.root_node


def _copy_for_parser(script: str) -> bytes:
    """One byte for each character, so that offsets in the tree are offsets in the script.

    Each `|` and `<<` past its limit is blanked. In quoted text that changes nothing; a real one then
    disagrees with the tree, and is refused.
    """
    *seen, surplus = script.encode("ascii", "replace").split(b"|", MAX_PIPES)
    source = b"|".join([*seen, surplus.replace(b"|", b"_")])
    source = AFTER_HEREDOC.sub(lambda found: found[1].ljust(len(found[0])), source)
    source = BARE_EQUALS.sub(b"!=", source)
    room = HEREDOC_ROOM
    for found in HEREDOC.finditer(source):
        room -= len(found[1]) + 8
        if room < 0:
            return source[: found.start()] + source[found.start() :].replace(b"<<", b"__")
    return source


def in_a_row(nodes: list[Node]) -> Iterator[Node]:
    """The commands, redirects, operators and keywords, in the order of the text."""
    waiting = nodes[::-1]
    while waiting:
        node = waiting.pop()
        if node.type in ROWS:
            waiting += node.children[::-1]
        elif node.type != "comment":
            yield node
