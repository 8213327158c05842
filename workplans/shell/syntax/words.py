"""One word of a command, as the program will get it: quotes removed, braces and variables expanded."""

import itertools
import math
import re

from workplans.shell.syntax.cursor import CHARACTERS_PER_STEP
from workplans.shell.syntax.expansions import Expansions
from workplans.shell.values import ANY, MANY, NUMBER

# Marks that last only while a word is being read: unquoted braces and commas, a break, an empty quote.
OPEN, COMMA, CLOSE, BREAK, KEEP = "\ufde0", "\ufde1", "\ufde2", "\ufde3", "\ufde4"
MARK_BRACES = str.maketrans("{,}", OPEN + COMMA + CLOSE)
UNMARK = str.maketrans(OPEN + COMMA + CLOSE, "{,}", KEEP)
BRACES = re.compile(f"{OPEN}([^{OPEN}{CLOSE}]*){CLOSE}")
MOST_ALTERNATIVES = 64

PART = re.compile(
    r"""(?P<bare>[^ \t\n;&|<>()'"\\$`]+)
      | '(?P<single>[^']*)'
      | \\(?P<escaped>.)
      | \$'(?P<ansi>(?:[^'\\]|\\.)*+)'
      | (?P<double>\$?")
      | (?P<expansion>(?=[$`]))
      | (?P<process>(?=[<>]\())""",
    re.DOTALL | re.VERBOSE,
)
ANSI_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"'}
PIPE = "/dev/fd/63"  # What bash puts in the place of `<(…)`.


class Words(Expansions):
    piped = ANY  # The output of the latest `<(…)`.

    def words(self) -> list[str]:
        """Reads one word of the text, which may give the program several or none."""
        start = self.at
        marked, unquoted = self.parts(split=True)
        many = MANY if "*" in unquoted or "?" in unquoted or ("[" in unquoted and "]" in unquoted) else ""
        alternatives = expand_braces(marked) if OPEN in marked else [marked]
        if len(alternatives) > 1:
            self.listener.spend(len(alternatives) * (1 + len(marked) // CHARACTERS_PER_STEP))
            if re.search(r"\$\w++[{,}]", self.text[start : self.at]):
                return [ANY + MANY]  # `$a{b,c}` is `$ab $ac`.
        return [word.translate(UNMARK) + many for text in alternatives for word in text.split(BREAK) if word]

    def value(self) -> str:
        """Reads a word where bash doesn't split it or expand its braces, as in an assignment."""
        return self.parts(split=False)[0].translate(UNMARK)

    def parts(self, *, split: bool) -> tuple[str, str]:
        """The word with its marks, and those of its characters that were not quoted."""
        marked, unquoted = [], []
        while part := self.take(PART):
            kind = part.lastgroup
            if kind == "bare":
                marked.append(part[0].translate(MARK_BRACES))
                unquoted.append(part[0])
            elif kind == "single":
                marked.append(part[kind] or KEEP)
            elif kind == "escaped":
                marked.append(part[kind].strip("\n"))
            elif kind == "ansi":
                marked.append(re.sub(r"(?s)\\(.)", lambda c: ANSI_ESCAPES.get(c[1], ANY), part[kind]) or KEEP)
            elif kind == "double":
                marked.append(self.double_quoted() or KEEP)
            elif kind == "process":
                self.piped = self.substitution(ANY)
                marked.append(PIPE)
            else:
                value = self.expansion()
                unquoted.append(value)
                if split:
                    value = re.sub("[ \t\n]+", BREAK, value).replace(ANY, ANY + MANY)
                marked.append(value)
        return "".join(marked), "".join(unquoted)


def expand_braces(word: str) -> list[str]:
    """`a{b,c}` gives `ab` and `ac`. Nested braces and ranges of letters are left unknown."""
    pieces = BRACES.split(word)
    outside = "".join(pieces[::2])
    if (OPEN in outside or CLOSE in outside) and (COMMA in word or ".." in word):
        return [ANY + MANY]
    choices = [_alternatives(piece) if index % 2 else [piece] for index, piece in enumerate(pieces)]
    if math.prod(map(len, choices)) > MOST_ALTERNATIVES:
        return [ANY + MANY]
    return ["".join(choice) for choice in itertools.product(*choices)]


def _alternatives(inside: str) -> list[str]:
    if COMMA in inside:
        return inside.split(COMMA)
    if re.fullmatch(r"[0-9]+(\.\.[0-9]+){1,2}", inside):
        return [NUMBER + MANY]
    return [ANY + MANY if ".." in inside else OPEN + inside + CLOSE]
