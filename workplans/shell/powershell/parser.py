"""Parses a PowerShell script with tree-sitter.

The grammar fails on everyday arguments such as `--format=%h` and `Name,Length`, and splits others wrongly. So it is
given a copy in which each argument and string is filled with x's, and what they say is read from the real text.
"""

import re
from dataclasses import dataclass
from typing import NamedTuple

import tree_sitter
import tree_sitter_powershell

from workplans.shell.parser import timed_tree
from workplans.shell.values import Budget, Unproven, quote

POWERSHELL = tree_sitter.Language(tree_sitter_powershell.language())
# Recovery from a syntax error is slow, and this is far more than any line that only reads.
MOST_TOKENS = 2000

HERE_STRING = r"""@'[ \t]*+\r?\n.*?(?<=\n)'@|@"[ \t]*+\r?\n.*?(?<=\n)"@"""
STRING = r"""'(?:[^']|'')*+'|"(?:[^"`]|`.|"")*+\""""
WORD = rf"""(?:{STRING}|`.|[^\s'"`(){{}};|&,])++"""
COMMON = rf"""(?P<blank>[ \t]++|`\r?\n|\#[^\r\n]*+) | (?P<open>[$@]?\(|@?\{{) | (?P<close>[)}}])
  | (?P<end>&&|\|\||[;|]|\r?\n) | (?P<redirect>[1-6*]?>(?:&[12]|>?[ \t]*+(?P<target>{WORD})(?![({{]|\s*,)))"""
IN_ARGUMENTS = re.compile(rf"(?sx){COMMON} | (?P<comma>,\s*+) | (?P<word>{HERE_STRING}|(?!@['\"]){WORD})")
IN_EXPRESSION = re.compile(
    rf"""(?sx){COMMON} | (?P<string>{HERE_STRING}|{STRING}) | (?P<assigns>=|in\b) | (?P<call>&)
    | (?P<other>,|(?!@['"])[^\s'"`(){{}};|&,=>\#]++)"""
)
COMMAND_NAME = re.compile(r"(?i)[a-z_.%?\\/~]|\d+(?![kmg]b\b)[a-z]")
KEYWORD = re.compile(
    r"(?i)(if|elseif|else|for|foreach|while|try|catch|finally|break|continue|(exit|return|throw))(?![^\s({;}])"
)
# PowerShell takes curly quotes for quotes, long dashes for `-`, and a lone carriage return for the end of a line.
CURLY = re.compile("[\u2018-\u201e]")
LOOKALIKE = re.compile(r"[\u2013-\u2015]|[^\S \t\r\n]|[\0-\x08\x0e-\x1f]")
MISLEADING = re.compile(r"(?i)\r(?!\n)|\n[\u2018-\u201e]@|#requires")


class Redirect(NamedTuple):
    at: int
    target: str  # As it was written.


class Parsed(NamedTuple):
    root: tree_sitter.Node
    text: str  # With comments and redirects blanked out. The tree's offsets count its characters.
    words: dict[int, int]  # Where each command's name and each argument starts and ends.
    redirects: list[Redirect]


@dataclass
class Level:
    """What comes next inside one pair of brackets."""

    is_table: bool = False
    expects: str = "statement"  # Or "stage", which follows a pipe, or "arguments" or "expression".


def unclear(text: str) -> Unproven:
    return Unproven(f"The PowerShell near {quote(text.strip())} can't be checked: write it more plainly.")


def parse(text: str, budget: Budget) -> Parsed:
    budget.spend(1, len(text))
    if found := MISLEADING.search(text):
        raise unclear(text[found.start() :])
    plain: list[str] = []
    filled, redirects, words = [], [], {}
    levels, at = [Level()], 0
    while at < len(text):
        budget.spend(1)
        if len(plain) > MOST_TOKENS:
            raise Unproven(f"The PowerShell has over {MOST_TOKENS:,} words and signs: split it up.")
        token = _next_token(text, at, levels)
        kind, written = token.lastgroup, token[0]
        if kind == "redirect" and token["target"]:
            redirects.append(Redirect(at, token["target"]))
        elif kind == "word":
            words[at] = token.end()
        plain.append(" " * len(written) if kind in ("blank", "redirect") else written)
        filled.append(_filling(kind, written))
        at = token.end()
    source = "".join([*filled, "\n"]).encode("ascii", "replace").lower()  # It knows `1kb` but not `1KB`.
    return Parsed(timed_tree(POWERSHELL, source), "".join(plain), words, redirects)


def _next_token(text: str, at: int, levels: list[Level]) -> re.Match[str]:
    """PowerShell splits a command's arguments in one way and an expression in another."""
    level = levels[-1]
    starts = level.expects in ("statement", "stage")
    keyword = KEYWORD.match(text, at) if level.expects == "statement" else None
    if starts and not keyword and COMMAND_NAME.match(text, at):
        level.expects = "arguments"
    token = (IN_ARGUMENTS if level.expects == "arguments" else IN_EXPRESSION).match(text, at)
    if not token:
        raise unclear(text[at:])
    _check_characters(token[0], is_comment=token.lastgroup == "blank")
    match token.lastgroup:
        case "end" if token[0] == "|":
            level.expects = "stage"
        case "end" if level.expects != "stage":
            level.expects = "expression" if level.is_table else "statement"
        case "open":
            level.expects = "expression" if starts else level.expects
            levels.append(Level(True, "expression") if token[0] == "@{" else Level())
        case "close" if len(levels) > 1:
            levels.pop()
        case "assigns":
            level.expects = "statement"
        case "call":
            level.expects = "arguments"
        case "string" | "other":
            level.expects = "statement" if keyword and keyword[2] else "expression"
    return token


def _check_characters(token: str, *, is_comment: bool) -> None:
    if is_comment or token.startswith(("@'", '@"')):
        return
    if found := CURLY.search(token) or LOOKALIKE.search(re.sub(f"(?s){STRING}", "", token)):
        raise Unproven(f"PowerShell takes {quote(found[0])} for a quote, a dash or a space: use the plain one.")


def _filling(kind: str | None, written: str) -> str:
    match kind:
        case "blank" | "redirect" | "comma":
            return " " * len(written)
        case "word":
            return "x" * len(written)
        case "string":
            return f"'{'x' * (len(written) - 2)}'"
        case "end" if written == ";":  # After a space, the grammar may take it for an argument.
            return "\n"
        case "other":  # It takes `1..5` for a command, and a sum is followed just as a range is.
            return re.sub(r"(?<=\d)\.\.", "+ ", written)
    return written.replace("\r", " ")
