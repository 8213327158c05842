"""Who is told what a script does, while it is read. Also keeps the reading within its limits."""

from abc import ABC, abstractmethod

from workplans.shell.refusal import Refusal

MAX_STEPS = 20_000
MAX_DEPTH = 32


class Listener(ABC):
    def __init__(self) -> None:
        self.folder = ""  # Where `cd` has led. A subshell puts it back.
        self.assumed: dict[str, str] = {}  # Values to take on trust, by variable.
        self.steps = 0
        self.depth = 0

    @abstractmethod
    def command(self, words: list[str], stdin: str) -> str:
        """A program is run. Returns what is known of its output."""

    @abstractmethod
    def redirect(self, target: str) -> None:
        """A file is opened for writing."""

    @abstractmethod
    def assignment(self, name: str, value: str, *, exported: bool) -> None:
        """A variable is set."""

    @abstractmethod
    def function(self, name: str) -> None:
        """A function is defined."""

    @abstractmethod
    def heredoc(self, body: str) -> None:
        """The text of a here-document, which comes after the commands on its line."""

    @abstractmethod
    def doubt(self, refusal: Refusal) -> None:
        """Something may run unseen, though the rest can still be read."""

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > MAX_STEPS:
            raise Refusal(f"The command takes over {MAX_STEPS:,} steps to check: split it up.")

    def __enter__(self) -> None:
        """Goes one level deeper into nested syntax."""
        if self.depth == MAX_DEPTH:
            raise Refusal(f"The command is nested more than {MAX_DEPTH} deep: split it up.")
        self.depth += 1

    def __exit__(self, *error: object) -> None:
        self.depth -= 1
