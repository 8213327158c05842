"""How the reading of a command ends when it can't be shown to be read-only."""

import re

from workplans.shell.values import HOLE, MANY

LONGEST_QUOTE = 60


class Refusal(Exception):
    """Its message is one sentence for the model."""


def unresolved(word: str, program: str, other_way: str = "after getting its value") -> Refusal:
    return Refusal(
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
