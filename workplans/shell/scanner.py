"""Reads simple commands, words and redirects from the text, by bash's rules. The parser says where to start."""

import re
from collections.abc import Callable

from workplans.shell import tree
from workplans.shell.values import ANY, IDENTIFIER, MANY, Budget, Unproven, quote

BLANKS = re.compile(r"(?:[ \t]|\\\n)*+")
REDIRECT = re.compile(r"(?:([0-9]*)(<<<|<<-?|<[&>]|>[>&|]|[<>](?!\())|(&>>?))(?:[ \t]|\\\n)*+")
DELIMITER = re.compile(r"""(?:'([^'\n\\]+)'|"([^"\n\\$`]+)"|\\([\w.-]+)|([\w.-]+))(?![^ \t\n;&|<>)])""")
HEREDOC_TEXT = re.compile(r"(?:[^\\$`\n]|\\[^\n])*+\n?")
# Most arguments need no expanding, and a run of them is read at once.
PLAIN_WORDS = re.compile(r"(?:[-\w./:=,+@%^~]++(?:[ \t]+|(?=[\n;|)])|\Z))++")
END = re.compile(r"(?=[\n;|()#]|&(?!>)|\Z)")
ASSIGNMENT = re.compile(rf"({IDENTIFIER})(\+?)=")
SPACE = re.compile(r"(?:[ \t\n]|\\\n|#[^\n]*)*+")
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


class Scanner:
    """A position in the text. It passes over every character, so nothing can hide between the grammar's nodes."""

    def __init__(self, text: str, budget: Budget, nested: Callable[[str | None], tree.Script]) -> None:
        self.text = text
        self.at = 0
        self.budget = budget
        self.nested = nested  # Parses the given text, or else the substitution at this position.
        self.problems: list[str] = []
        # Here-documents whose text starts after the next line break, each with its delimiter.
        self.heredocs: list[tuple[tree.Redirect, re.Match[str]]] = []

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self.text, self.at)
        if found:
            self.budget.spend(1, found.end() - self.at)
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

    def unclear(self) -> Unproven:
        near = self.text[max(0, self.at - 15) : self.at + 25].strip()
        return Unproven(f"The shell syntax near {quote(near)} can't be checked: write it more plainly.")

    def command(self, command: tree.Command) -> None:
        """Fills in a simple command. If that fails, an unknown word stands for the rest of it."""
        try:
            while self.take(BLANKS):
                if found := self.take(ASSIGNMENT):
                    value = self.array() if self.skip("(") else self.word(optional=True)
                    command.assignments.append(tree.Assignment(found[1], bool(found[2]), value))
                elif not self.redirect(command.redirects):
                    break
            self.arguments(command.words, command.redirects)
        except Unproven:
            command.words.append(ANY + MANY)
            raise

    def arguments(self, words: list[tree.Word], redirects: list[tree.Redirect] | None = None) -> None:
        while True:
            if plain := self.take(PLAIN_WORDS):
                run = plain[0].split()
                self.budget.spend(len(run))
                words += run
            if END.match(self.text, self.at):
                return
            start = self.at
            if redirects is None or not self.redirect(redirects):
                words.append(self.word())
                if self.text.startswith(("}<", "}>"), self.at - 1) and self.text[start] == "{":
                    raise self.unclear()  # `{name}>file` assigns a variable.
            self.take(BLANKS)

    def array(self) -> list[tree.Word]:
        items: list[tree.Word] = []
        while self.take(SPACE) and not self.skip(")"):
            if self.text.startswith("[", self.at):  # `[index]=value` evaluates its index.
                raise self.unclear()
            items.append(self.word())
        if self.word(optional=True).parts:
            raise self.unclear()
        return items

    def redirect(self, redirects: list[tree.Redirect]) -> bool:
        """Reads a redirect, if one is next."""
        found = self.take(REDIRECT)
        if not found:
            return False
        descriptor, operator = found[1] or "", found[2] or found[3]
        # `>/dev/stdout` reopens, for writing, whatever file was put behind that descriptor.
        if len(descriptor) > 1 or (operator[0] == "<" and descriptor in ("1", "2")):
            self.problems.append(str(self.unclear()))
        is_heredoc = operator in ("<<", "<<-")
        redirects.append(tree.Redirect(descriptor, operator, tree.Compound("", []) if is_heredoc else self.word()))
        if is_heredoc:
            self.heredocs.append((redirects[-1], self.expect(DELIMITER)))
        return True

    def heredoc_bodies(self) -> None:
        """Reads the here-documents that start at this line."""
        waiting, self.heredocs = self.heredocs, []
        for redirect, delimiter in waiting:
            name = delimiter[delimiter.lastindex or 0]
            line = "(?m)^" + ("\t*" if "-" in redirect.operator else "") + re.escape(name)
            last = re.compile(line + r"(?:\n|\Z)").search(self.text, self.at)
            if not last:
                raise Unproven(f"The here-document has no closing {quote(name)} line.")
            # Inside `$(…)`, bash also ends it at a line such as `EOF)`.
            if re.compile(line + r".*\)").search(self.text, self.at, last.start()):
                self.problems.append(str(self.unclear()))
            self.budget.spend(0, last.end() - self.at)
            redirect.target = tree.Compound(self.text[self.at : last.start()], [])
            try:
                while delimiter[4] and self.at < last.start():  # A delimiter without quotes lets the text expand.
                    if not self.expect(HEREDOC_TEXT)[0]:
                        redirect.target.parts.append(self.expansion())
                if self.at > last.start():
                    raise self.unclear()
            except Unproven as problem:
                self.problems.append(str(problem))
            self.at = last.end()

    def word(self, *, optional: bool = False) -> tree.Compound:
        start = self.at
        parts: list[tree.Part] = []
        while found := self.take(PART):
            match kind := found.lastgroup:
                case "bare":
                    parts.append(tree.Bare(found[0]))
                case "single" | "escaped" if found[0] != "\\\n":
                    parts.append(found[kind])
                case "ansi":
                    parts.append(re.sub(r"(?s)\\(.)", lambda c: ANSI_ESCAPES.get(c[1], ANY), found[kind]))
                case "double":
                    parts.append(self.double_quoted())
                case "process":
                    parts.append(tree.Substitution(self.nested(None), as_file=True))
                case "expansion":
                    parts.append(self.expansion())
        if self.at == start and not optional:
            raise self.unclear()
        return tree.Compound(self.text[start : self.at], parts)

    def double_quoted(self) -> tree.Quoted:
        """Reads up to and over the closing quote."""
        parts: list[tree.Part] = []
        while not self.skip('"'):
            text = self.take(QUOTED_TEXT)
            parts.append(QUOTED_ESCAPE.sub(r"\1", text[0]) if text else self.expansion())
        return tree.Quoted(parts)

    def expansion(self) -> tree.Part:
        """Reads what starts with `$` or a backtick."""
        with self.budget:
            if self.skip("$(("):
                return self.arithmetic()
            if self.text.startswith("$(", self.at):
                return tree.Substitution(self.nested(None))
            if self.skip("${"):
                return self.parameter()
            if found := self.take(BACKTICKS):
                return tree.Substitution(self.nested(found[1]))
            if found := self.take(VARIABLE):
                return tree.Parameter(found[1])
            return self.expect(LONE_DOLLAR)[0]

    def parameter(self) -> tree.Parameter:
        """Reads the rest of `${…}`."""
        length, name, subscript = self.expect(PARAMETER).groups()
        operator = self.expect(OPERATOR)[0]
        operand: list[tree.Part] = []
        while not self.skip("}"):
            text = self.take(OPERAND_TEXT)
            operand.append(text[0] if text else self.double_quoted() if self.skip('"') else self.expansion())
        return tree.Parameter(name, subscript, bool(length), operator, tuple(operand))

    def arithmetic(self) -> tree.Arithmetic:
        """Reads up to and over the closing `))`."""
        parts: list[tree.Part] = []
        depth = 0
        while depth or not self.skip("))"):
            if self.skip("(") or (depth and self.skip(")")):
                parts.append(self.text[self.at - 1])
                depth += 1 if parts[-1] == "(" else -1
            else:
                text = self.take(ARITHMETIC_TEXT)
                parts.append(text[0] if text else self.expansion())
        return tree.Arithmetic(parts)
