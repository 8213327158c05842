"""An awk program may only print: no `system`, no pipe, no redirect of `print`, and none of gawk's `@` forms."""

import re

from workplans.shell.programs.rules import Call
from workplans.shell.refusal import Refusal, quote, unresolved
from workplans.shell.values import NUMBER, is_known

TOKEN = re.compile(
    r"""(?:[ \t]|\\\n|\#[^\n]*)*+
    ( "(?:[^"\\\n]|\\.)*+" | [A-Za-z_]\w*+ | 0[xX][0-9A-Fa-f]* | [0-9.]++(?:[eE][-+]?[0-9]*)?
    | \|\| | \+\+ | -- | .? )""",
    re.DOTALL | re.VERBOSE | re.ASCII,
)
REST_OF_REGEX = re.compile(r"(?:\\.|\[\^?+\]?+(?:\[:[a-z]+:\]|\\.|[^][\\\n])*+\]|[^/\\\[\n])*+/")
NOT_A_FILE = re.compile(r'>?[ \t]*"/dev/(?:stderr|stdout|null)"[ \t]*(?=[;}\n]|\Z)')
HEADERS = {"if", "while", "for", "switch"}
BEFORE_A_VALUE = {"print", "printf", "return", "else", "do", "case", "exit", "in"}
# After these, one awk takes `/` for a division and another for the start of a regular expression.
AMBIGUOUS = {"++", "--", "length", "getline", "header)", "$"}
FORBIDDEN = {
    "system": "runs a command",
    "|": "pipes to or from a command",
    "@": "loads or calls other code",
    '"': "opens a string that never ends",
}


def check_awk(call: Call) -> None:
    program = "".join(call.operands[:1]).replace(NUMBER, "1")
    if not is_known(program):
        raise unresolved(program, "awk")
    at = 0
    previous = ""
    parentheses: list[str] = []  # The token before each one that is open.
    printing: int | None = None  # How many were open where the current `print` started.
    while (found := TOKEN.match(program, at)) and (token := found[1]):
        at = found.end()
        if token in FORBIDDEN:
            raise Refusal(f"{quote(token)} in the awk program {FORBIDDEN[token]}.")
        if token == "/" and (previous in AMBIGUOUS or not _ends_a_value(previous)):
            regex = REST_OF_REGEX.match(program, at)
            if not regex or previous in AMBIGUOUS:
                raise Refusal(f"The awk program can't be checked at {quote(program[at - 1 :])}.")
            at, token = regex.end(), '"regex"'
        elif token == ">" and printing is not None and len(parentheses) <= printing:
            stream = NOT_A_FILE.match(program, at)
            if not stream:
                raise Refusal("`print >` in the awk program writes a file: print without it.")
            at, token = stream.end(), '"stream"'
        elif token == "(":
            parentheses.append(previous)
        elif token == ")" and parentheses and parentheses.pop() in HEADERS:
            token = "header)"
        elif token in ("print", "printf"):
            printing = len(parentheses)
        elif token in (";", "}") or (token == "\n" and _ends_a_value(previous)):
            printing = None
        previous = token


def _ends_a_value(token: str) -> bool:
    return token not in BEFORE_A_VALUE and (token[-1:].isalnum() or token.endswith(tuple('_.")]')))
