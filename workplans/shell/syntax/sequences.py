"""Commands in a row: what a pipe carries, and which assignments are sure to have happened."""

import re
from abc import abstractmethod

from tree_sitter import Node

from workplans.shell.syntax.commands import Commands
from workplans.shell.syntax.parsing import in_a_row
from workplans.shell.values import ANY, MANY, kind_of

BRANCHES = {"elif", "else", ";;", ";&", ";;&"}
LINE_SPACE = re.compile(r"(?:[ \t]|\\\n|#[^\n]*)*+")
KEYWORD_END = re.compile(r"(?![^ \t\n;&|<>()])")


class Sequences(Commands):
    @abstractmethod
    def statement(self, node: Node, stdin: str) -> str:
        """Reads one command or block, and returns what is known of its output."""

    def sequence(self, nodes: list[Node], stdin: str) -> str:
        """Reads commands with the operators and keywords between them."""
        outputs: list[str] = []
        operator = ""  # What joins the next command to the one before.
        # Marks in the variables' history: the start of the row, of `a && b || c`, of its `b`, and of `a | b`.
        first = chain = conditional = pipeline = self.variables.mark()
        folder = self.listener.folder
        for node in in_a_row(nodes):
            if not self.reach(node):
                continue
            kind = node.type
            if not node.is_named:
                self.token(node)
                if kind in ("|", "|&", "&"):  # What came before ran in a subshell.
                    self.blur(chain if kind == "&" else pipeline)
                    self.listener.folder = folder
                elif kind == "||" or kind in BRANCHES:
                    self.blur(conditional if kind == "||" else first)
                if kind != "!":
                    operator = kind
                continue
            if operator in ("|", "|&") and outputs:
                piped = outputs.pop()
                outputs.append(self.statement(node, piped if operator == "|" else ANY))
                self.blur(pipeline)
                self.listener.folder = folder
            else:
                starts_chain = operator not in ("&&", "||")
                if starts_chain:
                    self.blur(conditional)
                    chain = self.variables.mark()
                pipeline, folder = self.variables.mark(), self.listener.folder
                outputs.append(self.statement(node, stdin))
                if starts_chain:
                    conditional = self.variables.mark()
                elif operator == "||":
                    self.blur(pipeline)
            operator = ""
        self.blur(first)
        printed = [output for output in outputs if output]
        return "".join(printed) if len(printed) < 2 else kind_of(*printed, MANY)

    def reach(self, node: Node) -> bool:
        """Moves to the node. False if it was already read, as part of a command or a here-document."""
        if self.at < node.start_byte or node.type.startswith("heredoc"):
            self.advance(node.end_byte if node.type.startswith("heredoc") else node.start_byte)
        if self.at == node.start_byte < node.end_byte:
            return True
        if self.at < node.end_byte:
            raise self.unclear()
        return False

    def advance(self, position: int) -> None:
        """Moves towards a position, over what bash doesn't run: blanks, comments and here-documents."""
        while self.at < position and self.take(LINE_SPACE) and self.at < position and self.skip("\n"):
            self.heredoc_bodies()

    def token(self, node: Node) -> None:
        if not self.skip(node.type) or node.type == "\n":
            raise self.unclear()
        if node.type[0] not in ";&|()":
            self.expect(KEYWORD_END)
