"""Turns parsed words into what a program is given, as far as the variables are known."""

import itertools
import math
import re
from collections.abc import Callable, Iterable

from workplans.shell.effects import Doubt, Effect, Setting
from workplans.shell.tree import Arithmetic, Bare, Parameter, Part, Quoted, Script, Substitution, Word
from workplans.shell.values import (
    ANY,
    CHARACTERS_PER_STEP,
    IDENTIFIER,
    MANY,
    NAME,
    NUMBER,
    NUMERIC,
    PIPE,
    Budget,
    Unproven,
    either,
    is_known,
    kind_of,
    quote,
)

LONGEST_VALUE = 4096
DEFINED = "defined"
GIVEN = dict.fromkeys(["HOME", "PWD", "OLDPWD", "TMPDIR", "USER", "VIRTUAL_ENV"], NAME)
GIVEN |= dict.fromkeys(["?", "#", "$", "!", "RANDOM", "SECONDS", "LINENO", "UID"], NUMBER)
# Marks that last only while a word is being read: unquoted braces and commas, a break, an empty quote.
OPEN, COMMA, CLOSE, BREAK, KEEP = "\ufde0", "\ufde1", "\ufde2", "\ufde3", "\ufde4"
MARK_BRACES = str.maketrans("{,}", OPEN + COMMA + CLOSE)
UNMARK = str.maketrans(OPEN + COMMA + CLOSE, "{,}", KEEP)
BRACES = re.compile(f"{OPEN}([^{OPEN}{CLOSE}]*){CLOSE}")
MOST_ALTERNATIVES = 64
ARITHMETIC_NAME = re.compile(rf"(?<![0-9])({IDENTIFIER})(\s*=(?!=))?")
ARITHMETIC_CHANGE = re.compile(r"\+\+|--|(?<![=!<>])=(?!=)|<<=|>>=")


class Variables:
    """What is known about the shell's variables at one point of a script."""

    def __init__(self, budget: Budget, *, inherits: bool = False, arguments: str = ANY) -> None:
        self.budget = budget
        self.values = GIVEN | {"@": arguments}
        self.history: list[tuple[str, str]] = []
        # A function or a child shell may start with any variable set by its caller.
        self.unset = ANY if inherits else ""

    def get(self, name: str) -> str:
        if name.isdigit() or name == "*":
            name = "@"
        return self.values.get(name, ANY)

    def ever(self, name: str) -> list[str]:
        """Every value it has had: `name=value` replaces only the first element of an array."""
        return [self.get(name), *(earlier for assigned, earlier in self.history if assigned == name)]

    def set(self, name: str, value: str) -> None:
        self.history.append((name, self.values.get(name, self.unset)))
        # The shell itself sets `_` after every command.
        self.values[name] = value if len(value) <= LONGEST_VALUE and name != "_" else ANY

    def define(self, function: str) -> None:
        """Kept among the variables, so that a definition that may not have run is doubted like them."""
        self.set(f"{function}()", DEFINED)

    def is_function(self, name: str) -> bool:
        return self.values.get(f"{name}()") == DEFINED

    def mark(self) -> int:
        return len(self.history)

    def doubt_since(self, mark: int) -> None:
        """The assignments since `mark` may or may not have happened."""
        for name, earlier in self.history[mark:]:
            self.budget.spend(1)
            self.values[name] = either(self.values[name], earlier)

    def forget(self) -> None:
        """A function was called, which may have assigned anything."""
        self.budget.spend(len(self.values))
        self.unset = ANY
        for name in self.values.keys() - GIVEN.keys():
            if not name.endswith("()"):
                self.set(name, ANY)


class Expander:
    def __init__(
        self, variables: Variables, assumed: dict[str, str], effects: list[Effect], run: Callable[[Script], str]
    ) -> None:
        self.variables = variables
        self.budget = variables.budget
        self.assumed = assumed  # Values to take on trust until the script sets them.
        self.effects = effects
        self.run = run  # Follows a substitution, and returns what is known of its output.
        self.piped = ANY  # The output of the latest `<(…)`.

    def words(self, word: Word) -> list[str]:
        """One word of the text may give the program several, or none."""
        if isinstance(word, str):
            return [word]
        marked = unquoted = ""
        for part in word.parts:
            value = self.part(part)
            if isinstance(part, str | Quoted):
                marked += value or KEEP
            else:
                unquoted += value
                if isinstance(part, Bare):
                    marked += value.translate(MARK_BRACES)
                else:
                    marked += re.sub("[ \t\n]+", BREAK, value).replace(ANY, ANY + MANY)
        many = MANY if "*" in unquoted or "?" in unquoted or ("[" in unquoted and "]" in unquoted) else ""
        alternatives = expand_braces(marked) if OPEN in marked else [marked]
        if len(alternatives) > 1:
            self.budget.spend(len(alternatives) * (1 + len(marked) // CHARACTERS_PER_STEP))
            if re.search(r"\$\w++[{,}]", word.text):
                return [ANY + MANY]  # `$a{b,c}` is `$ab $ac`.
        return [each.translate(UNMARK) + many for text in alternatives for each in text.split(BREAK) if each]

    def value(self, word: Word) -> str:
        """A word where bash doesn't split it or expand its braces, as in an assignment."""
        return word if isinstance(word, str) else self.join(word.parts)

    def join(self, parts: Iterable[Part]) -> str:
        return "".join(map(self.part, parts))

    def part(self, part: Part) -> str:
        match part:
            case str() | Bare():
                value = part if isinstance(part, str) else part.text
            case Quoted(parts):
                value = self.join(parts)
            case Parameter():
                with self.budget:
                    value = self.parameter(part)
            case Arithmetic(parts):
                with self.budget:
                    self.evaluate(self.join(parts))
                value = NUMBER
            case Substitution(script, as_file):
                value = self.run(script) or ANY  # `$(<file)` has no command.
                if as_file:
                    self.piped, value = value, PIPE
        self.budget.spend(1, len(value))
        return value

    def parameter(self, parameter: Parameter) -> str:
        name, subscript, length, operator, parts = parameter
        value = self.assumed.get(name) or self.variables.get(name)
        if name in "@*":
            value = kind_of(value) + MANY
        elif subscript:
            self.budget.spend(self.variables.mark())
            value = kind_of(*self.variables.ever(name)) + (MANY if subscript in "@*" else "")
            self.evaluate(subscript.strip("$@*"))
        operand = self.join(parts)
        if operator == ":":
            self.evaluate(operand)
        if length:
            return NUMBER
        if not operator:
            return value
        if operator in (":-", "-", ":+", "+"):
            return kind_of(value, operand) + (MANY if MANY in value + operand else "")
        # A name is still a name without its end, or without its leading folders.
        if operator[0] == "%" or (operator[0] == "#" and operand.endswith("/")):
            return kind_of(value) + (MANY if MANY in value else "")
        return ANY + (MANY if MANY in value else "")

    def evaluate(self, expression: str) -> None:
        """Arithmetic evaluates a variable's text in turn, and `a[$(…)]` in that text runs a command."""
        digits = expression.replace(NUMBER, "0").replace(MANY, "")
        plain = is_known(digits) and not re.search(rf"[\[$`'\\]|[A-Za-z_][0-9]*{NUMBER}", expression)
        changes = ARITHMETIC_CHANGE.search(digits)
        for name, assigned in ARITHMETIC_NAME.findall(digits):
            self.budget.spend(1)
            value = self.variables.values.get(name, self.variables.unset if name.islower() else ANY)
            plain = plain and bool(assigned or NUMERIC.fullmatch(value))
            if changes:
                self.assign(name, either(value, NUMBER))
        if not plain:
            reason = f"The arithmetic {quote(expression.strip())} uses a value that may not be a number"
            self.effects.append(Doubt(f"{reason}: write it out, or compare with `[ … ]`."))

    def assign(self, name: str, value: str, *, exported: bool = False) -> None:
        self.effects.append(Setting(name, value, exported))
        self.assumed.pop(name, None)
        self.variables.set(name, value)


def variable_name(word: str) -> str:
    if not re.fullmatch(IDENTIFIER, word):
        raise Unproven(f"{quote(word)} is not a plain variable name.")
    return word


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
