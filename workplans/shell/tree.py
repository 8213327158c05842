"""A parsed script, as plain data. Nothing in it has been expanded yet."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Bare(NamedTuple):
    text: str  # Not quoted, so its braces and wildcards count.


class Quoted(NamedTuple):
    parts: "list[Part]"  # Between double quotes.


class Parameter(NamedTuple):
    """`${#name[subscript]:-operand}`."""

    name: str
    subscript: str | None = None
    length: bool = False
    operator: str = ""
    operand: "tuple[Part, ...]" = ()


class Arithmetic(NamedTuple):
    parts: "list[Part]"


class Substitution(NamedTuple):
    script: "Script"
    as_file: bool = False  # `<(…)` or `>(…)`


class Compound(NamedTuple):
    """A word with quotes or expansions in it."""

    text: str
    parts: "list[Part]"


class Assignment(NamedTuple):
    name: str
    appends: bool
    value: "Compound | list[Word]"  # A list is an array.


@dataclass
class Redirect:
    descriptor: str
    operator: str
    target: Compound  # For a here-document, its text.


class Command(NamedTuple):
    assignments: list[Assignment]
    words: "list[Word]"
    redirects: list[Redirect]


@dataclass
class Block:
    kind: str  # "{", "(", "if", "while", "for", "case", "pattern", "function", "[[" or "(("
    body: "Script" = field(default_factory=list)
    words: "list[Word]" = field(default_factory=list)  # Those of its header, such as the list of a `for`.
    name: str = ""  # The function or the loop's variable. For `[[` and `((`, the whole text.
    redirects: list[Redirect] = field(default_factory=list)


class Pipeline(NamedTuple):
    operator: str  # The `&&` or `||` before it.
    negated: bool
    stages: list[tuple[str, Command | Block]]  # Each with the `|` or `|&` before it.


@dataclass
class Chain:
    """Pipelines joined by `&&` and `||`."""

    pipelines: list[Pipeline]
    starts_branch: bool = False  # It follows `else` or the like, so what came before may not have run.
    background: bool = False


Part = str | Bare | Quoted | Parameter | Arithmetic | Substitution  # A string is literal text.
Word = str | Compound
Script = list[Chain]
