"""Everything that starts with `$` or a backtick, and the double quotes round it."""

import re
from abc import ABC, abstractmethod

from workplans.shell.refusal import Refusal, quote
from workplans.shell.syntax.cursor import CHARACTERS_PER_STEP, Cursor
from workplans.shell.values import ANY, MANY, NUMBER, NUMERIC, either, is_known, kind_of

IDENTIFIER = "[A-Za-z_][A-Za-z0-9_]*+"
QUOTED_TEXT = re.compile(r'(?:[^"\\$`]|\\.)++', re.DOTALL)
QUOTED_ESCAPE = re.compile(r'\\(?:\n|(["\\$`]))')
# Bash undoes some escapes before it parses what is between backticks; those are not followed here.
BACKTICKS = re.compile(r'`((?:[^`\\]|\\[^`\\$"\n])*+)`')
VARIABLE = re.compile(rf"\$({IDENTIFIER}|[-0-9@*#?$!])(?!\\\n)")
LONE_DOLLAR = re.compile(r"\$(?![-\w@*#?$!\[,}\ufdd0-\ufdef]|\\\n)")
PARAMETER = re.compile(rf"(#?)({IDENTIFIER}|[0-9]+|[@*#?])(?:\[([@*]|-?[0-9]+|\$?{IDENTIFIER})\])?")
OPERATOR = re.compile(r":?[-+?]|##?|%%?|//?|\^\^?|,,?|:(?!=)|(?=\})")
OPERAND_TEXT = re.compile(r"""(?:[^{}'"\\$`<>]|[<>](?![(\\])|\\[^\n]|'[^{}'"\\$`]*')++""")
ARITHMETIC_TEXT = re.compile(r"[-+*/%<>=!&|^~?:,; \t\nA-Za-z0-9_]+")
ARITHMETIC_NAME = re.compile(rf"(?<![0-9])({IDENTIFIER})(\s*=(?!=))?")
ARITHMETIC_CHANGE = re.compile(r"\+\+|--|(?<![=!<>])=(?!=)|<<=|>>=")


class Expansions(Cursor, ABC):
    @abstractmethod
    def substitution(self, stdin: str) -> str:
        """Reads `$(…)`, `<(…)` or `>(…)`, and returns what is known of its output."""

    @abstractmethod
    def subscript(self, text: str) -> str:
        """Reads a script that runs in a subshell, and returns what is known of its output."""

    def double_quoted(self) -> str:
        """Reads up to and over the closing quote."""
        parts = []
        while not self.skip('"'):
            text = self.take(QUOTED_TEXT)
            parts.append(QUOTED_ESCAPE.sub(r"\1", text[0]) if text else self.expansion())
        return "".join(parts)

    def expansion(self) -> str:
        with self.listener:
            if self.skip("$(("):
                self.arithmetic()
                return NUMBER
            if self.text.startswith("$(", self.at):
                return self.substitution(ANY)
            if self.skip("${"):
                return self.parameter()
            if found := self.take(BACKTICKS):
                return self.subscript(found[1])
            if found := self.take(VARIABLE):
                return self.value_of(found[1])
            return self.expect(LONE_DOLLAR)[0]

    def value_of(self, name: str, index: str | None = None) -> str:
        value = self.listener.assumed.get(name) or self.variables.get(name)
        self.listener.spend(len(value) // CHARACTERS_PER_STEP)
        if name in "@*":
            return kind_of(value) + MANY
        if not index:
            return value
        self.listener.spend(self.variables.mark())
        element = kind_of(*self.variables.ever(name))
        if index in "@*":
            return element + MANY
        self.evaluate(index.lstrip("$"))
        return element

    def parameter(self) -> str:
        """Reads the rest of `${…}`."""
        length, name, index = self.expect(PARAMETER).groups()
        value = self.value_of(name, index)
        operator = self.expect(OPERATOR)[0]
        operand = self.parameter_operand()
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

    def parameter_operand(self) -> str:
        parts = []
        while not self.skip("}"):
            if text := self.take(OPERAND_TEXT):
                parts.append(text[0])
            else:
                parts.append(self.double_quoted() if self.skip('"') else self.expansion())
        return "".join(parts)

    def arithmetic(self) -> None:
        """Reads up to and over the closing `))`."""
        parts = []
        depth = 0
        while depth or not self.skip("))"):
            if text := self.take(ARITHMETIC_TEXT):
                parts.append(text[0])
            elif self.skip("("):
                depth += 1
                parts.append("(")
            elif depth and self.skip(")"):
                depth -= 1
                parts.append(")")
            else:
                parts.append(self.expansion())
        self.evaluate("".join(parts))

    def evaluate(self, expression: str) -> None:
        """Arithmetic evaluates a variable's text in turn, and `a[$(…)]` in that text runs a command."""
        digits = expression.replace(NUMBER, "0").replace(MANY, "")
        plain = is_known(digits) and not re.search(rf"[\[$`'\\]|[A-Za-z_][0-9]*{NUMBER}", expression)
        changes = ARITHMETIC_CHANGE.search(digits)
        for name, assigned in ARITHMETIC_NAME.findall(digits):
            self.listener.spend(1)
            value = self.variables.values.get(name, self.variables.unset if name.islower() else ANY)
            plain = plain and bool(assigned or NUMERIC.fullmatch(value))
            if changes:
                self.assign(name, either(value, NUMBER))
        if not plain:
            reason = f"The arithmetic {quote(expression.strip())} uses a value that may not be a number"
            self.listener.doubt(Refusal(f"{reason}: write it out, or compare with `[ … ]`."))
