"""Words and values are strings, with a mark for each stretch that is only known when the command runs.

`"src/$(cat list)"` is `"src/" + ANY`. The marks are Unicode noncharacters, which are taken out of the input.
"""

import re

ANY = "\ufdd0"  # Any text at all.
NAME = "\ufdd1"  # A file's name, a commit or the like: never an option or shell syntax, but perhaps empty.
NUMBER = "\ufdd2"
MANY = "\ufdd3"  # The word may turn into several words, or none.

HOLE = re.compile(f"[{ANY}{NAME}{NUMBER}{MANY}]")
NUMERIC = re.compile(f"[0-9{NUMBER}{MANY}]*")
NAMELIKE = re.compile(rf"(?![-+]|.*/-)[-+\w./~@:^%{{}}{NAME}{NUMBER}{MANY}]*")
OPTIONLIKE = re.compile(f"(?:^|{MANY})[{NAME}{NUMBER}]*+[-{ANY}]")
WILDCARD = re.compile(r"[*?]|\[[^][]*\]")


def is_known(word: str) -> bool:
    return word.isascii() or not HOLE.search(word)


def could_be_option(word: str) -> bool:
    return could_be_any_words(word) or bool(OPTIONLIKE.search(word))


def could_be_any_words(word: str) -> bool:
    return ANY in word and MANY in word


def either(*values: str) -> str:
    """A value that stands for each of these."""
    return values[0] if len(set(values)) == 1 else kind_of(*values)


def kind_of(*values: str) -> str:
    """The narrowest mark that stands for each of these."""
    many = MANY if any(MANY in value for value in values) else ""
    if all(NUMERIC.fullmatch(value) for value in values):
        return NUMBER + many
    if all(NAMELIKE.fullmatch(value) for value in values):
        return NAME + many
    return ANY


def one_of(word: str) -> str:
    """One of the words that this one turns into, such as one match of a glob."""
    if MANY not in word:
        return word
    if could_be_option(word):
        return ANY
    return WILDCARD.sub(NAME, word).replace(MANY, "")
