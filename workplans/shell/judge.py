"""Finds the first effect of a command line that isn't on the allow-list."""

import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from workplans.shell.effects import Doubt, Effect, Function, Run, Setting, Write
from workplans.shell.options import Call
from workplans.shell.outline import LEFT_OUT, part_of
from workplans.shell.programs import PROGRAMS, find_rule, is_query, load
from workplans.shell.scripts import check_awk, check_sed
from workplans.shell.sql import check_sql
from workplans.shell.values import (
    ANY,
    MANY,
    PIPE,
    Unproven,
    could_be_any_words,
    could_be_option,
    is_known,
    quote,
    unresolved,
)
from workplans.shell.walk import effects_of
from workplans.shell.wrappers import WRAPPERS
from workplans.shell.writes import places_written

NOT_FILES = {"/dev/null", "/dev/stdout", "/dev/stderr", "/dev/fd/1", "/dev/fd/2", PIPE}
SCRIPT_CHECKS = {"awk": check_awk, "sed": check_sed, "sql": check_sql}

_variables = load("variables.toml")
RESERVED = re.compile("|".join(_variables["reserved"].split()))
EXPORTABLE = [
    (re.compile("|".join(names.split())), re.compile(values, re.DOTALL))
    for values, names in _variables["exportable"].items()
]


class Objection(str):
    """One sentence for the model, on why a command may not run."""

    writes = False  # Some part of the line is known to write. Otherwise it is merely not known to read.
    words: Sequence[str] = ()  # The first run that is not on the allow-list, if there is one.
    outlined = ""  # The part at fault, in a sentence that quotes no argument.


class Pattern(NamedTuple):
    """Vouches for a run that is not on the allow-list, by its leading words."""

    words: tuple[str, ...]
    is_open: bool  # Any words may follow.

    def __str__(self) -> str:
        return shlex.join(self.words) + " *" * self.is_open

    def covers(self, words: list[str]) -> bool:
        return tuple(words[: len(self.words)] if self.is_open else words) == self.words


def first_objection(effects: list[Effect], allowed: Sequence[Pattern] = ()) -> Objection | None:
    found = list(_doubts(effects, allowed))
    if not found:
        return None
    doubts = [doubt for _, doubt in found]
    at_fault, fault = next((each for each in found if each[1].writes), found[0])
    objection = Objection(fault)
    part = "Part of the command" if part_of(at_fault) in ("", LEFT_OUT) else f"`{part_of(at_fault)}`"
    objection.outlined = f"{part} {'makes a change' if fault.writes else 'is not known to only read'}."
    objection.writes = any(doubt.writes for doubt in doubts) or bool(places_written(effects))
    if not any(isinstance(effect, Doubt) for effect, _ in found):  # No pattern would get the line past one.
        objection.words = next((effect.words for effect, _ in found if isinstance(effect, Run)), ())
    return objection


def is_dry_run(words: Sequence[str]) -> bool:
    """It may only read, whatever the program does otherwise. That is no proof, so it still needs a way on."""
    return {word for word in words if "-dry-run" in word} in ({"--dry-run"}, {"--dry-run=client"}, {"--dry-run=server"})


def _doubts(effects: list[Effect], allowed: Sequence[Pattern]) -> Iterator[tuple[Effect, Unproven]]:
    for effect in effects:
        try:
            _check(effect)
        except Unproven as doubt:
            doubt.writes &= not (isinstance(effect, Run) and is_dry_run(effect.words))
            is_covered = isinstance(effect, Run) and any(pattern.covers(effect.words) for pattern in allowed)
            if not is_covered or doubt.writes or places_written([effect]):
                yield effect, doubt


def _check(effect: Effect) -> None:
    match effect:
        case Run(words, role="builtin"):
            if words[0] in ("[", "test"):
                _check_test(words)
        case Run(words) if not effect.context.launched and not is_query(words):
            _check_program(words)
        case Write(target) if target not in NOT_FILES:
            raise Unproven(f"The redirect to {quote(target)} writes a file: let the output print instead.", writes=True)
        case Setting(name, value, exported) if exported or RESERVED.fullmatch(name):
            if not any(names.fullmatch(name) and values.fullmatch(value) for names, values in EXPORTABLE):
                raise Unproven(f"Setting {quote(name)} can change what a program runs or writes: leave it out.")
        case Function(name) if name in PROGRAMS:
            raise Unproven(f"The function {quote(name)} would replace the program: rename it.")
        case Doubt(reason, writes=writes):
            raise Unproven(reason, writes=writes)


def _check_program(words: list[str]) -> None:
    name, rule, arguments = find_rule(words)
    if rule.takes_anything or rule.then in WRAPPERS:  # What is wrong with a wrapper's arguments comes as a doubt.
        return
    if name == "tar" and arguments and re.fullmatch("[tvzjJxOf]+", arguments[0]):
        # In the old style, `tar tfz FILE`, the first word is a cluster with the values after it.
        arguments = ["-" + "".join(sorted(arguments[0], key="f".__eq__)), *arguments[1:]]
    call = rule.check(name, arguments)
    if rule.then == "remote":
        _check_remote(call, arguments)
    elif rule.then:
        SCRIPT_CHECKS[rule.then](call)


def _check_remote(call: Call, arguments: list[str]) -> None:
    """`docker exec` and the like. They aren't wrappers, since their paths and test runs are not this checkout's."""
    container, *command = call.operands
    line = shlex.join(command)
    if not is_known(line) or MANY in container:
        raise unresolved(container if is_known(line) else " ".join(command), call.program)
    if "--" in arguments and call.program == "kubectl exec" and arguments[arguments.index("--") + 1 :] != command:
        raise Unproven("`kubectl exec` runs what follows `--`: put only the pod before it.")
    effects = effects_of(line)
    if any(isinstance(run, Run) and run.role == "program" and "exec" in run.words for run in effects):
        raise Unproven(f"{quote(call.program)} inside another can't be checked.")
    if objection := first_objection(effects):
        raise Unproven(objection, writes=objection.writes)


def _check_test(words: list[str]) -> None:
    """`-v 'a[$(…)]'` runs a command."""
    for before, word in pairwise(words):
        could_be_v = before == "-v" or (ANY in before and could_be_option(before))
        if could_be_any_words(word):
            raise Unproven(f"An unquoted value in {quote(*words)} could be anything: quote it.")
        if could_be_v and ("[" in word or ANY in word):
            raise unresolved(word, words[0])
