"""A sed script may only print: `w` and `W` write files, `e` runs commands, and `s` has flags that do both."""

import re

from workplans.shell.programs.rules import Call
from workplans.shell.refusal import Refusal, quote, unresolved
from workplans.shell.values import NAME, NUMBER, is_known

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
# A file name that ends any text it could end, then writes: `s/^/$f/` is unsafe, and `s|^|$f|` is not.
WORST_NAME = "w" + "".join(f"{delimiter}w" * 3 for delimiter in "/-+.~@:^%_")


def check_sed(call: Call) -> None:
    script = "\n".join(call.values("-e", "--expression") or call.operands[:1]).replace(NUMBER, "1")
    if NAME in script and _first_unsafe(script.replace(NAME, WORST_NAME)):
        raise unresolved(script, "sed", "or use `|` as the delimiter")
    if not is_known(script.replace(NAME, "")):
        raise unresolved(script, "sed")
    if part := _first_unsafe(script):
        raise Refusal(f"The sed command {quote(part)} may write a file or run a command: print with `p` instead.")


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
