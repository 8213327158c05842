"""Redirects and here-documents."""

import re
from typing import NamedTuple

from workplans.shell.refusal import Refusal, quote
from workplans.shell.syntax.cursor import CHARACTERS_PER_STEP
from workplans.shell.syntax.words import PIPE, Words
from workplans.shell.values import ANY, kind_of

BLANKS = re.compile(r"(?:[ \t]|\\\n)*+")
REDIRECT = re.compile(r"(?:([0-9]*)(<<<|<<-?|<[&>]|>[>&|]|[<>](?!\())|(&>>?))(?:[ \t]|\\\n)*+")
DELIMITER = re.compile(r"""(?:'([^'\n\\]+)'|"([^"\n\\$`]+)"|\\([\w.-]+)|([\w.-]+))(?![^ \t\n;&|<>)])""")
HEREDOC_TEXT = re.compile(r"(?:[^\\$`\n]|\\[^\n])*+\n?")


class Heredoc(NamedTuple):
    delimiter: str
    expands: bool
    strips_tabs: bool


class Streams:
    """What the redirects of one command did to what is known of its input and output."""

    def __init__(self, stdin: str) -> None:
        self.stdin = stdin
        self.redirected = False  # The command doesn't run if a redirect fails.
        self.mixed = False  # Error messages, which repeat any text, go to its output.


class Redirects(Words):
    heredocs: tuple[Heredoc, ...] = ()  # Those whose text starts after the next line break.

    def redirect(self, streams: Streams) -> bool:
        """Reads a redirect, if one is next."""
        found = self.take(REDIRECT)
        if not found:
            return False
        streams.redirected = True
        descriptor, operator = found[1] or "", found[2] or found[3]
        # `>/dev/stdout` reopens, for writing, whatever file was put behind that descriptor.
        if len(descriptor) > 1 or (operator[0] == "<" and descriptor in ("1", "2")):
            self.listener.doubt(self.unclear())
        if operator in ("<<", "<<-"):
            delimiter = self.expect(DELIMITER)
            self.heredocs += (Heredoc(delimiter[delimiter.lastindex or 0], bool(delimiter[4]), "-" in operator),)
            streams.stdin = ANY
            return True
        start = self.at
        target = self.value() if operator == "<<<" else " ".join(self.words())
        if self.at == start:
            raise self.unclear()
        if operator[0] == "<" and operator != "<>":
            given = kind_of(target) if operator == "<<<" else self.piped if target == PIPE else ANY
            streams.stdin = given if descriptor in ("", "0") else ANY
        elif operator == ">&" and target in ("1", "2", "-"):
            streams.mixed = True
        elif operator == ">&" and target.isdigit():
            self.listener.doubt(Refusal(f"{quote(operator + target)} writes to an unknown file."))
        else:
            streams.mixed |= target != "/dev/null"
            self.listener.redirect(target)
        return True

    def heredoc_bodies(self) -> None:
        """Reads the here-documents that start at this line."""
        waiting, self.heredocs = self.heredocs, ()
        for heredoc in waiting:
            line = "(?m)^" + ("\t*" if heredoc.strips_tabs else "") + re.escape(heredoc.delimiter)
            last = re.compile(line + r"(?:\n|\Z)").search(self.text, self.at)
            if not last:
                raise Refusal(f"The here-document has no closing {quote(heredoc.delimiter)} line.")
            # Inside `$(…)`, bash also ends it at a line such as `EOF)`.
            if re.compile(line + r".*\)").search(self.text, self.at, last.start()):
                self.listener.doubt(self.unclear())
            self.listener.spend((last.end() - self.at) // CHARACTERS_PER_STEP)
            self.listener.heredoc(self.text[self.at : last.start()])
            if heredoc.expands:
                try:
                    self.heredoc_expansions(last.start())
                except Refusal as refusal:
                    self.listener.doubt(refusal)
            self.at = last.end()

    def heredoc_expansions(self, end: int) -> None:
        while self.at < end:
            if not self.expect(HEREDOC_TEXT)[0]:
                self.expansion()
        if self.at > end:
            raise self.unclear()
