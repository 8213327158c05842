"""A command in the parser's own words, as in `DB_PASS=… git push …`, for what is kept for good.

Any argument may be a secret, and no pattern finds them all. So a word is kept only where it stands for a program,
a subcommand or an option that the tables name, or for a variable.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from workplans.shell.effects import Doubt, Effect, Run, Setting, Status, Write
from workplans.shell.operands import KINDS_OF_PROGRAM
from workplans.shell.programs import HINTS, LAUNCHERS, PARENTS, PROGRAMS, RULES, base_name, load, names_in

LEFT_OUT = "…"

_MOST_PARTS = 8
_MOST_WORDS = 50
_VARIABLE = re.compile(r"[A-Z][A-Z_]{0,39}")
_CMDLETS = {name for name in load("cmdlets.toml") if "-" in name}
_WRITERS = {name: fields for names, fields in load("writers.toml").items() for name in names_in(names)}
_LISTED = {*PROGRAMS, *HINTS, *LAUNCHERS, *_WRITERS, *_CMDLETS, *load("names.toml")["recorded"]["programs"].split()}
_NAMES = {
    " ".join(name.split()[:length]) for name in _LISTED.union(*KINDS_OF_PROGRAM.values()) for length in (1, 2, 3, 4)
}


def outline(effects: Iterable[Effect]) -> str:
    """What the line runs, in order. How the parts were joined is left out too."""
    parts = [part for part, _ in groupby(filter(None, map(part_of, effects)))]
    return "; ".join(parts[:_MOST_PARTS] + [LEFT_OUT] * (len(parts) > _MOST_PARTS)) or LEFT_OUT


def part_of(effect: Effect) -> str:
    match effect:
        case Run(words, role="builtin") if effect.context.status == Status.INDIRECT and words[0] not in _CMDLETS:
            return ""  # such as the `rm` that stands in for `Remove-Item`, and that nobody typed
        case Run(words):
            return " ".join(word for word, _ in groupby(_known_words(words)))
        case Write():
            return f"> {LEFT_OUT}"
        case Setting(name):
            return f"{name if _VARIABLE.fullmatch(name) else LEFT_OUT}={LEFT_OUT}"
        case Doubt(unread=True):
            return LEFT_OUT
    return ""


def _known_words(words: list[str]) -> Iterator[str]:
    name, rest = base_name(words[0]), words[1:_MOST_WORDS]
    if " " in name or name not in _NAMES:
        yield LEFT_OUT
        return
    while rest and f"{name} {rest[0]}" in _NAMES:
        name = f"{name} {rest.pop(0)}"
    yield name
    options = _options_of(name)
    yield from (word if word in options else LEFT_OUT for word in rest)


def _options_of(name: str) -> set[str]:
    rule = RULES.get(name) or PARENTS.get(name)
    known = {*rule.options.takes_value, *rule.options.refused} if rule else set()
    known.update(word for field in _WRITERS.get(name, {}).values() for word in str(field).split())
    return {word for word in known if word.startswith("-")}
