"""Words and values are strings, with a mark for each stretch that is only known when the command runs.

`"src/$(cat list)"` is `"src/" + ANY`. The marks are Unicode noncharacters, which are taken out of the input.
Also here is what every part of the reader shares: its one exception and its limits.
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
IDENTIFIER = "[A-Za-z_][A-Za-z0-9_]*+"
PIPE = "/dev/fd/63"  # What bash puts in the place of `<(…)`.

WRITING_VERBS = ("changes", "closes", "creates", "edits", "moves", "removes", "sets", "stores", "writes")
LONGEST_QUOTE = 60
MAX_STEPS = 20_000
MAX_DEPTH = 32
CHARACTERS_PER_STEP = 64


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


class Unproven(Exception):
    """The command can't be shown to only read. The message is one sentence for the model."""

    def __init__(self, reason: str, *, writes: bool = False) -> None:
        super().__init__(reason)
        self.writes = writes  # It is known to write, and not merely unknown.


def refusal(words: list[str], effect: str) -> Unproven:
    """`effect` comes from a table, and its first word says whether the command is known to write."""
    return Unproven(f"{quote(*words)} {effect}.", writes=effect.startswith(WRITING_VERBS))


def unresolved(word: str, program: str, other_way: str = "after getting its value") -> Unproven:
    return Unproven(
        f"The argument {quote(word)} of {quote(program)} is only known when the command runs, "
        f"and could make it write: spell it out, {other_way}."
    )


def quote(*words: str) -> str:
    """Part of a command, short and printable, with `…` for what is only known when it runs."""
    text = HOLE.sub("…", " ".join(words)[: LONGEST_QUOTE + 1].replace(MANY, ""))
    if len(text) > LONGEST_QUOTE:
        text = text[:LONGEST_QUOTE] + "…"
    printable = re.sub(r"[^ -~]", lambda found: found[0] if found[0].isprintable() else ascii(found[0])[1:-1], text)
    return f"`{printable}`"


class Budget:
    """Limits the work spent on one command line. `with budget:` goes one level deeper into nested syntax."""

    def __init__(self) -> None:
        self.steps = self.depth = 0

    @property
    def is_spent(self) -> bool:
        return self.steps > MAX_STEPS

    def spend(self, steps: int, characters: int = 0) -> None:
        self.steps += steps + characters // CHARACTERS_PER_STEP
        if self.steps > MAX_STEPS:
            raise Unproven(f"The command takes over {MAX_STEPS:,} steps to check: split it up.")

    def __enter__(self) -> None:
        if self.depth == MAX_DEPTH:
            raise Unproven(f"The command is nested more than {MAX_DEPTH} deep: split it up.")
        self.depth += 1

    def __exit__(self, *error: object) -> None:
        self.depth -= 1
