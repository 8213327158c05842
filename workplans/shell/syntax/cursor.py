"""A position in a script."""

import re

from workplans.shell.refusal import Refusal, quote
from workplans.shell.syntax.listener import Listener
from workplans.shell.syntax.parsing import MAX_PIPES, parse
from workplans.shell.syntax.variables import Variables

CHARACTERS_PER_STEP = 64


class Cursor:
    """Moves over every character once, so that nothing can hide between the nodes of the syntax tree."""

    def __init__(self, text: str, listener: Listener, variables: Variables) -> None:
        listener.spend(1 + len(text) // CHARACTERS_PER_STEP)
        self.text = text
        self.at = 0
        self.root = parse(text)
        self.listener = listener
        self.variables = variables

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self.text, self.at)
        if found:
            self.listener.spend(1 + (found.end() - self.at) // CHARACTERS_PER_STEP)
            self.at = found.end()
        return found

    def expect(self, pattern: re.Pattern[str]) -> re.Match[str]:
        found = self.take(pattern)
        if not found:
            raise self.unclear()
        return found

    def skip(self, text: str) -> bool:
        found = self.text.startswith(text, self.at)
        if found:
            self.at += len(text)
        return found

    def unclear(self) -> Refusal:
        if self.text.startswith("|", self.at) and self.text.count("|", 0, self.at) >= MAX_PIPES:
            return Refusal(f"The command has a pipe after its first {MAX_PIPES:,} `|` characters: split it up.")
        near = self.text[max(0, self.at - 15) : self.at + 25].strip()
        return Refusal(f"The shell syntax near {quote(near)} can't be checked: write it more plainly.")

    def assign(self, name: str, value: str) -> None:
        self.listener.assignment(name, value, exported=False)
        self.variables.set(name, value)

    def blur(self, mark: int) -> None:
        if changes := self.variables.mark() - mark:
            self.listener.spend(changes)
            self.variables.blur(mark)
