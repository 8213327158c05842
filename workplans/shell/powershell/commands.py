"""What PowerShell does with a command's name and arguments. The cmdlets that it knows are in cmdlets.toml."""

import re
from contextlib import suppress

from workplans.shell.powershell.words import OBJECT, Argument
from workplans.shell.programs import RULES, find_rule, load
from workplans.shell.values import ANY, MANY, WILDCARD, Unproven, is_known, quote, refusal

_table = load("cmdlets.toml")
AMBIGUOUS = {name: meaning for meaning, names in _table.pop("ambiguous").items() for name in names.split()}
EXECUTABLES = set(_table.pop("executables").split())
COMMON_PARAMETERS = _table.pop("common")
PARAMETER = re.compile(r"-([A-Za-z]\w*)(?::(.*))?", re.DOTALL)
# The parameters that take a number, to which PowerShell never binds a script block.
NUMBERS = {"First", "Last", "Skip", "Index", "Context", "Width", "Depth"}
WINDOWS_PATH = re.compile(r"[-\w.:~]*(\\[-\w.*:\[\]]+)+\\?")
# Windows PowerShell doesn't escape these for a program, or drops them, so that other arguments arrive.
MANGLED = re.compile(r'(?s).*".*|.*\s.*\\|')
SPECIAL_TO_CMD = re.compile(f"[&|<>^%\n{ANY}]")

Bound = dict[str, list[Argument]]


class Cmdlet:
    """docs/shell-reader.md describes the fields."""

    def __init__(
        self,
        name: str,
        *,
        aliases: str = "",
        allow: str = "",
        positions: str = "",
        values: dict[str, str] | None = None,
        like: str = "",
        like_with: str = "",
        paths: str = "Path LiteralPath",
        effect: str = "",
    ) -> None:
        self.name, self.aliases, self.positions = name, aliases.split(), positions.split()
        parameters = [*f"{allow} {COMMON_PARAMETERS}".split(), *(f"{each}=" for each in self.positions)]
        self.takes_value = {each.rstrip("="): each.endswith("=") for each in parameters}
        self.values = {parameter: re.compile(pattern) for parameter, pattern in (values or {}).items()}
        self.like, self.like_with, self.paths, self.effect = like.split(), like_with, paths.split(), effect

    def bind(self, arguments: list[Argument]) -> tuple[Bound, list[str]]:
        """The values of each parameter, and the arguments that fit none."""
        groups: list[list[Argument]] = []
        for argument in arguments:
            if argument.joined and groups:
                groups[-1].append(argument)
            else:
                groups.append([argument])
        bound: Bound = {}
        unnamed, unknown, rest = [], [], iter(groups)
        for first, *others in rest:
            if not re.match(r"-(?!\d+$)", first.written):
                unnamed.append([first, *others])
            elif not (found := PARAMETER.fullmatch(first.written)) or not (name := self._parameter(found[1])):
                unknown.append(first.written)
            elif found[2]:
                value = OBJECT if "$" in found[2] else first.value.partition(":")[2]
                bound[name] = [Argument(value, found[2]), *others] if self.takes_value[name] else []
            else:
                bound[name] = next(rest, []) if self.takes_value[name] or found[2] == "" else []
                unknown += [each.written for each in bound[name][:1] if PARAMETER.match(each.written)]
        free = [name for name in self.positions if name not in bound and (name != "Path" or "LiteralPath" not in bound)]
        for index, group in enumerate(unnamed):  # The last takes the rest, or else PowerShell reports an error.
            bound.setdefault(free[min(index, len(free) - 1)] if free else "", []).extend(group)
        return bound, unknown + [each.written for each in bound.get("", [])]

    def _parameter(self, given: str) -> str | None:
        """Any start of a name will do. If it also starts one that is not listed, PowerShell runs nothing."""
        names = [name for name in self.takes_value if name.lower().startswith(given.lower())]
        exact = [name for name in names if len(name) == len(given)]
        # These are short for -OutVariable and the like.
        return None if given.lower() in ("ov", "ev", "pv", "iv", "wv") else next(iter(exact or names), None)

    def check(self, bound: Bound, unknown: list[str], *, after_pipe: bool) -> None:
        if self.effect:
            raise refusal([self.name], self.effect)
        if unknown:
            raise Unproven(f"{quote(self.name, unknown[0])} is not known to be read-only.")
        for parameter, arguments in bound.items():
            for argument in arguments:
                pattern = self.values.get(parameter)
                if pattern and not argument.is_block and not pattern.fullmatch(argument.value):
                    raise Unproven(f"{quote(self.name, argument.written)} is not known to be read-only.")
                if after_pipe and argument.value == OBJECT and parameter not in NUMBERS:
                    raise Unproven(f"{quote(argument.written)} could be a script block: put it in double quotes.")

    def equivalents(self, bound: Bound) -> list[list[str]]:
        """POSIX commands that touch the same paths, so that the rules on paths need to know only those."""
        if not self.like or "WhatIf" in bound or (self.like_with and self.like_with not in bound):
            return []
        paths = [path(each.value) for name in self.paths for each in bound.get(name, [])]
        targets = [path(each.value) for each in bound.get("Destination", [])]
        if "NewName" in bound:
            names = [path(each.value) for each in bound["NewName"]]
            targets = [name if "/" in name else re.sub("[^/]*$", "", "".join(paths[:1])) + name for name in names]
        elif "Name" in bound and self.effect:
            paths = [f"{folder}/{path(each.value)}" for folder in paths or ["."] for each in bound["Name"]]
        elif "Destination" in self.takes_value:
            targets = targets or ["."]
        operands = [f"./{each}" if each.startswith("-") else each for each in paths + targets]
        return [[*self.like, *operands]]


CMDLETS = {
    spelling.lower(): cmdlet
    for cmdlet in (Cmdlet(name, **fields) for name, fields in _table.items())
    for spelling in (cmdlet.name, *cmdlet.aliases)
}


def path(value: str) -> str:
    return re.sub(r"(?i)^(Microsoft\.PowerShell\.Core/)?FileSystem::", "", value.replace("\\", "/")).replace(MANY, "")


def program_words(name: str, arguments: list[Argument]) -> list[str]:
    """What a program is given, with its name and any paths spelled as they would be in bash."""
    name = re.sub(r"(?i)(?<=env/)Scripts/", "bin/", path(name))
    name = re.sub(r"(?i)\.exe$", "", name if "/" in name else name.lower())
    if name.endswith(".cmd") and name[:-4] not in EXECUTABLES and "/" not in name:
        name = name[:-4]
    takes_script = name in RULES and RULES[name].then
    words = [name]
    for value, written, joined, _ in arguments:
        if not is_known(value) or (written[0] not in "'\"@" and WILDCARD.search(value)):
            value = value.replace(MANY, "") + MANY
        if not takes_script and WINDOWS_PATH.fullmatch(written) and not (name in ("rg", "grep") and "\\." in written):
            value = value.replace("\\", "/")
        words += [f"{words.pop()},{value}" if joined else value]
    return words


def check_program(name: str, words: list[str], arguments: list[Argument]) -> None:
    """Refuses a call whose program or arguments may not be what they seem."""
    if meaning := AMBIGUOUS.get(name.lower()):
        raise refusal([name], meaning)
    harmless = 0  # How many of the last arguments can't make it write, however they arrive.
    with suppress(Unproven):
        _, rule, rest = find_rule(words)
        harmless = len(rest) if rule.takes_anything else 0
    for word in words[1 : len(words) - harmless]:
        if MANGLED.fullmatch(word):
            raise Unproven(f"Windows PowerShell passes {quote(word)} on wrongly: leave out its quotes or last `\\`.")
    for argument in arguments:
        if argument.is_block or re.match(r"""-(?!-)[^'"]*[.$[]|-(?!-)\w*:""", argument.written):
            raise Unproven(f"PowerShell may split or change {quote(argument.written)}: put it in quotes.")
        if argument.joined not in ("", ","):
            raise Unproven(f"PowerShell may join or split the list at {quote(argument.written)}: put it in quotes.")
        if words[0].rpartition("/")[2] not in EXECUTABLES and SPECIAL_TO_CMD.search(argument.value):
            raise Unproven(
                f"{quote(words[0])} may be a batch file, to which {quote(argument.written)} is not just text."
            )
