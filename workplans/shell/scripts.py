"""Whether a sed script or an awk program only prints."""

import re

from workplans.shell.options import Call
from workplans.shell.values import NAME, NUMBER, Unproven, is_known, quote, unresolved

BRACKET = r"\[\^?+\]?+(?:\[:[a-z]+:\]|\[(?![:.=])|[^][\n])*+\]"


def _delimited(group: str, *, brackets: bool) -> str:
    """Text up to and over the delimiter that `group` matched. In a pattern, `[/]` doesn't end it."""
    single = rf"{BRACKET}|[^\\\n\[]" if brackets else r"[^\\\n]"
    return rf"(?:(?!(?P={group}))(?:\\.|{single}))*+(?P={group})"


def _address(group: str) -> str:
    pattern = rf"(?:\\|(?=/))(?P<{group}>{DELIMITER}){_delimited(group, brackets=True)}[IM]*"
    return rf"(?:[+~]?[0-9]++(?:~[0-9]+)?|\$|{pattern})"


DELIMITER = r"[-/|#,:;@!%_~=+^&*?.<>'\"`$]"
ADDRESSES = re.compile(rf"[\s;]*+(?:{_address('a')}(?:[ \t]*,[ \t]*{_address('b')})?)?[ \t!]*+", re.DOTALL)
COMMAND = re.compile(
    rf"""[{{}}] | \Z | \#[^\n]*
      | [aic] (?:\\.|[^\\\n])*+ \\?
      | [rR] [^\n]*
      | (?: [=dDFgGhHnNpPxz]
          | [lqQ] [ \t]*[0-9]*
          | [:btT] [ \t]*+\w*+ (?!\#)
          | y (?P<y>{DELIMITER}) {_delimited("y", brackets=False) * 2}
          | s (?P<s>{DELIMITER}) {_delimited("s", brackets=True)} {_delimited("s", brackets=False)} [gpiImM0-9 ]*+
        ) [ \t]*+ (?=[;\n}}\#]|\Z)""",
    re.DOTALL | re.VERBOSE,
)
# A file name may hold the delimiter and then `w`: `s/^/$f/` is unsafe, and `s|^|$f|` is not.
WORST_NAME = "w" + "".join(f"{delimiter}w" * 3 for delimiter in "/-+.~@:^%_")


def check_sed(call: Call) -> None:
    """`w` and `W` write files, `e` runs commands, and `s` has flags that do both."""
    script = "\n".join(call.values("-e", "--expression") or call.operands[:1]).replace(NUMBER, "1")
    if NAME in script and _first_unsafe(script.replace(NAME, WORST_NAME)):
        raise unresolved(script, "sed", "or use `|` as the delimiter")
    if not is_known(script.replace(NAME, "")):
        raise unresolved(script, "sed")
    if part := _first_unsafe(script):
        raise Unproven(f"The sed command {quote(part)} may write a file or run a command: print with `p` instead.")


def _first_unsafe(script: str) -> str:
    """The script from its first command that isn't known to be safe; empty if there is none."""
    at = 0
    while at < len(script):
        addresses = ADDRESSES.match(script, at)
        command = addresses and COMMAND.match(script, addresses.end())
        if not command:
            return script[at:].lstrip("; \n")
        at = command.end()
    return ""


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
    """Refuses `system`, pipes, redirects of `print`, and gawk's `@` forms."""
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
            raise Unproven(f"{quote(token)} in the awk program {FORBIDDEN[token]}.")
        if token == "/" and (previous in AMBIGUOUS or not _ends_a_value(previous)):
            regex = REST_OF_REGEX.match(program, at)
            if not regex or previous in AMBIGUOUS:
                raise Unproven(f"The awk program can't be checked at {quote(program[at - 1 :])}.")
            at, token = regex.end(), '"regex"'
        elif token == ">" and printing is not None and len(parentheses) <= printing:
            stream = NOT_A_FILE.match(program, at)
            if not stream:
                raise Unproven("`print >` in the awk program writes a file: print without it.")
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
