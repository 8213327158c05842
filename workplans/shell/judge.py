"""Refuses the first thing in a script that isn't on the allow-list."""

import re

from workplans.shell.programs.awk import check_awk
from workplans.shell.programs.outputs import output_of
from workplans.shell.programs.rules import PROGRAMS, QUERIES, find_rule, load, program_name
from workplans.shell.programs.sed import check_sed
from workplans.shell.programs.wrappers import WRAPPERS
from workplans.shell.refusal import Refusal, quote
from workplans.shell.syntax.listener import Listener
from workplans.shell.syntax.words import PIPE
from workplans.shell.values import ANY

NOT_FILES = {"/dev/null", "/dev/stdout", "/dev/stderr", "/dev/fd/1", "/dev/fd/2", PIPE}
SCRIPT_CHECKS = {"awk": check_awk, "sed": check_sed}

_variables = load("variables.toml")
RESERVED = re.compile("|".join(_variables["reserved"].split()))
EXPORTABLE = [
    (re.compile("|".join(names.split())), re.compile(values, re.DOTALL))
    for values, names in _variables["exportable"].items()
]


class Judge(Listener):
    def command(self, words: list[str], stdin: str) -> str:
        if len(words) <= 3 and (program_name(words[0]), *words[1:]) in QUERIES:
            return ANY
        name, rule, arguments = find_rule(words)
        if rule.then in WRAPPERS:
            with self:
                return WRAPPERS[rule.then](self, name, rule, arguments, stdin)
        if name == "tar" and arguments and re.fullmatch("[tvzjJxOf]+", arguments[0]):
            # In the old style, `tar tfz FILE`, the first word is a cluster with the values after it.
            arguments = ["-" + "".join(sorted(arguments[0], key="f".__eq__)), *arguments[1:]]
        if not rule.takes_anything:
            call = rule.check(name, arguments)
            if rule.then:
                SCRIPT_CHECKS[rule.then](call)
        return output_of(name, arguments, stdin)

    def redirect(self, target: str) -> None:
        if target not in NOT_FILES:
            raise Refusal(f"The redirect to {quote(target)} writes a file: let the output print instead.")

    def assignment(self, name: str, value: str, *, exported: bool) -> None:
        if any(names.fullmatch(name) and values.fullmatch(value) for names, values in EXPORTABLE):
            return
        if exported or RESERVED.fullmatch(name):
            raise Refusal(f"Setting {quote(name)} can change what a program runs or writes: leave it out.")

    def function(self, name: str) -> None:
        if name in PROGRAMS:
            raise Refusal(f"The function {quote(name)} would replace the program: rename it.")

    def heredoc(self, body: str) -> None:
        """No program on the allow-list takes commands from its input."""

    def doubt(self, refusal: Refusal) -> None:
        raise refusal
