"""The value of one string or argument, as PowerShell expands it."""

import re
from collections.abc import Callable
from typing import NamedTuple

from workplans.shell.powershell.parser import STRING, unclear
from workplans.shell.values import ANY, MANY, Unproven, quote

OBJECT = ANY + MANY  # Anything at all: also a list, or a script block that a cmdlet would run.

VARIABLE = r"\$(?P<name>(?i:env:)?\w++|\?)(?![:?])"
MEMBERS = re.compile(rf"{VARIABLE}(?P<members>(?:\.\w+|\[-?\d+\])*)", re.ASCII)
# No quote or comment may be in a `$(…)`, so that its end is sure.
SUBEXPRESSION = r"""\$\((?P<script>(?:[^()'"`#]|\([^()'"`#]*+\))*+)\)"""
IN_QUOTES = re.compile(
    rf"""(?s)`(?P<escaped>[^u])|(?P<text>[^`$"]++|\$(?![\w({{?^$:])|"")|{VARIABLE}|{SUBEXPRESSION}"""
)
IN_HERE_STRING = re.compile(IN_QUOTES.pattern.replace('|"")', '|")'))
IN_WORD = re.compile(rf"""(?s)(?P<string>{STRING})|(?P<text>[^`$'"<>]++|\$$)|{VARIABLE}""")
ESCAPES = dict(zip("0abfnrtv", "\0\a\b\f\n\r\t\v", strict=True))


class Argument(NamedTuple):
    value: str
    written: str
    joined: str = ""  # The comma that joins it to the one before, with any spaces.
    is_block: bool = False


class Expander(NamedTuple):
    variable: Callable[[str], str]
    follow: Callable[[str], None]  # Takes the script in a `$(…)`.

    def argument(self, written: str) -> str:
        if written[0] in "'\"" or written[:2] in ("@'", '@"'):
            if written[0] != "@" and not re.fullmatch(f"(?s){STRING}", written):  # `"a"b` is two arguments.
                raise unclear(written)
            return self.string(written)
        if written[0] == "@" or written == "--%":
            raise Unproven(f"{quote(written)} passes arguments that can't be checked: write them out, in quotes.")
        if re.match(r"""\]|\.[$'"]""", written):  # The first sign is an argument of its own, and the rest is another.
            raise unclear(written)
        if found := MEMBERS.match(written):
            if found.end() == len(written):
                return OBJECT if found["members"] else self.variable(found["name"])
            if found["members"] or written[found.end()] not in "\\/":  # Another argument may start there.
                raise unclear(written)
        return self._parts(written, IN_WORD)

    def string(self, written: str) -> str:
        if written[0] == "@":
            body = written.partition("\n")[2][:-2].removesuffix("\n").removesuffix("\r")
            return body if written[1] == "'" else self._parts(body, IN_HERE_STRING)
        return written[1:-1].replace("''", "'") if written[0] == "'" else self._parts(written[1:-1], IN_QUOTES)

    def _parts(self, text: str, pattern: re.Pattern[str]) -> str:
        values, at = [], 0
        while at < len(text):
            part = pattern.match(text, at)
            if not part:
                raise unclear(text[at:])
            values.append(self._part(part))
            at = part.end()
        return "".join(values)

    def _part(self, part: re.Match[str]) -> str:
        match part.lastgroup:
            case "escaped":  # Only PowerShell 7 knows `e.
                return ANY if part[0] == "`e" else ESCAPES.get(part["escaped"], part["escaped"])
            case "string":
                return self.string(part[0])
            case "name":
                return self.variable(part["name"]).replace(MANY, "")
            case "script":
                self.follow(part["script"])
                return ANY
        return '"' if part[0] == '""' else part[0]
