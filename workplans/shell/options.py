"""Splits a program's arguments into options and operands, as getopt would."""

import re
from typing import NamedTuple

from workplans.shell.values import (
    MANY,
    NUMBER,
    Unproven,
    could_be_any_words,
    could_be_option,
    is_known,
    quote,
    refusal,
    unresolved,
)


class Options(NamedTuple):
    """docs/shell-reader.md describes the fields, which are those of the allow-list."""

    takes_value: dict[str, bool]  # By option.
    refused: dict[str, str]  # What each does, for the message.
    closed: bool  # Options that are not listed are refused.
    in_order: bool
    clusters: bool

    @classmethod
    def of(
        cls,
        *,
        allow: str | None = None,
        valued: str = "",
        refuse: dict[str, str] | None = None,
        in_order: bool = False,
        clusters: bool = True,
    ) -> "Options":
        takes_value = {option.rstrip("="): option.endswith("=") for option in (allow or "").split()}
        takes_value |= dict.fromkeys(valued.split(), True)
        refused = {option: effect for options, effect in (refuse or {}).items() for option in options.split()}
        return cls(takes_value, refused, allow is not None, in_order, clusters)


class Call(NamedTuple):
    program: str
    options: list[tuple[str, str]]
    operands: list[str]

    def has(self, *names: str) -> bool:
        return any(option in names for option, _ in self.options)

    def values(self, *names: str) -> list[str]:
        return [value for option, value in self.options if option in names]


def split_options(program: str, arguments: list[str], known: Options, *, in_order: bool = False) -> Call:
    """The options with their values, and the operands. Refuses an option that isn't allowed."""
    options: list[tuple[str, str]] = []
    operands: list[str] = []
    rest = iter(arguments)
    for word in rest:
        if word == "--":
            after = list(rest)
            # The `--` may have been the value of an option that isn't listed.
            if options and options[-1][0] not in known.takes_value:
                for later in after:
                    if later.startswith("-") and is_known(later):
                        _options_in(program, later, known)
            operands += after
        elif word.startswith("-") and word != "-" and not could_be_any_words(word):
            for option, value in _options_in(program, word, known):
                if value is None:
                    value = next(rest, None)
                    if value is None:
                        raise Unproven(f"{quote(program, option)} lacks its value.")
                    if MANY in value:
                        raise unresolved(value, program, "or quote it")
                    if known.closed and re.match("--[a-z]", value):  # Some programs take it for the next option.
                        _check(program, value.partition("=")[0], known)
                options.append((option, value))
        elif not is_known(word) and could_be_option(word):
            raise unresolved(word, program, "or put `--` before it")
        else:
            operands.append(word)
            if in_order or known.in_order:
                operands += rest
    return Call(program, options, operands)


def _options_in(program: str, word: str, known: Options) -> list[tuple[str, str | None]]:
    """The options in one word. A value of None stands for the next word."""
    name, equals, value = word.partition("=")
    if word.startswith("--") or (len(name) > 2 and name in known.takes_value):
        _check(program, name, known)
        return [(name, None if known.takes_value.get(name) and not equals else value)]
    options: list[tuple[str, str | None]] = []
    for index, letter in enumerate(word[1:], start=2):
        digit = letter.isdigit() or letter == NUMBER
        name = "-#" if digit and "-" + letter not in known.takes_value else "-" + letter
        if options and not known.clusters:
            name = word
        _check(program, name, known)
        if known.takes_value.get(name):
            return [*options, (name, word[index:] or None)]
        options.append((name, ""))
    return options


def _check(program: str, option: str, known: Options) -> None:
    if option in known.takes_value:
        return
    if not is_known(option):
        raise unresolved(option, program)
    for refused, effect in known.refused.items():
        # Many programs accept any start of a long option.
        if option == refused or (len(option) > 2 and refused.startswith(option)):
            raise refusal([program, refused], effect)
    if known.closed:
        raise Unproven(f"{quote(program, option)} is not known to be read-only.")
