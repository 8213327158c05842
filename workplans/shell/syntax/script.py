"""Walks a script's syntax tree and tells a listener all that it runs, opens and assigns.

tree-sitter says where commands and blocks start. The words of a command are then read from the text by bash's
rules, because the grammar splits and joins some differently. Where the two disagree the script is refused.
"""

import re
from collections.abc import Sequence

from tree_sitter import Node

from workplans.shell.refusal import Refusal
from workplans.shell.syntax.commands import variable_name
from workplans.shell.syntax.redirects import BLANKS, Streams
from workplans.shell.syntax.sequences import KEYWORD_END, Sequences
from workplans.shell.syntax.variables import Variables
from workplans.shell.values import ANY, either, one_of

SIMPLE = {"command", "variable_assignment", "variable_assignments", "declaration_command", "unset_command"}
SIMPLE |= {"file_redirect", "herestring_redirect", "test_command"}
DOUBLE_PARENTHESIS = re.compile(r"\((?:\\\n)*\(")
FOR = re.compile(r"for[ \t]+(?:(\(\()|(\w+)(\s+in(?=[ \t\n;]))?)", re.ASCII)
CASE = re.compile(r"case[ \t]+")
CASE_IN = re.compile(r"[ \t\n]+in(?=[ \t\n])")
FUNCTION = re.compile(r"(?:function[ \t]+)?([a-z_][a-z0-9_]*)[ \t]*(?:\([ \t]*\))?")
MOST_ROUNDS = 24


class Script(Sequences):
    def read_all(self, stdin: str = ANY) -> str:
        """Returns what is known of the script's output."""
        if self.root.has_error:
            self.at = _first_error(self.root).start_byte
            self.listener.doubt(self.unclear())
            self.at = 0
        output, nodes = ANY, self.root.children
        while nodes:
            try:
                with self.listener:
                    output, nodes = self.sequence(nodes, stdin), []
            except Refusal as refusal:
                # A listener that can live with doubt hears about the statements after this one.
                self.listener.doubt(refusal)
                self.listener.spend(len(nodes))
                nodes = [node for node in nodes[1:] if node.start_byte > self.at]
                self.at, self.heredocs = nodes[0].start_byte if nodes else len(self.text), ()
        self.advance(len(self.text))
        if self.at != len(self.text) or self.heredocs:
            raise self.unclear()
        return output

    def statement(self, node: Node, stdin: str) -> str:
        if node.type in SIMPLE and not self.text.startswith(("[[", "(("), self.at):
            output = self.simple_command(stdin)
            if self.at < node.end_byte:
                raise self.unclear()
            return output
        # The redirects after a block take effect before it runs.
        start, self.at = self.at, node.end_byte
        waiting, self.heredocs = self.heredocs, ()
        streams = Streams(stdin)
        while self.take(BLANKS) and self.redirect(streams):
            pass
        end, self.at = self.at, start
        later, self.heredocs = self.heredocs, waiting
        with self.listener:
            self.block(node, streams.stdin)
        if self.at != node.end_byte:
            raise self.unclear()
        self.at = end
        self.heredocs += later
        return ANY

    def block(self, node: Node, stdin: str) -> None:
        folder = self.listener.folder
        if self.take(DOUBLE_PARENTHESIS):
            self.arithmetic()
        elif self.skip("[["):
            self.expect(KEYWORD_END)
            self.condition()
        elif node.type in ("if_statement", "compound_statement", "subshell"):
            self.sequence(node.children, stdin)
        elif node.type == "while_statement":
            self.loop(node.children, stdin)
        elif node.type in ("for_statement", "c_style_for_statement"):
            self.for_loop(node, stdin)
        elif node.type == "case_statement":
            self.case(node, stdin)
        elif node.type == "function_definition":
            self.function(node)
        else:
            raise self.unclear()
        if node.type == "subshell":
            self.listener.folder = folder

    def for_loop(self, node: Node, stdin: str) -> None:
        arithmetic, name, has_list = self.expect(FOR).groups()
        values = []
        if arithmetic:
            self.arithmetic()
        else:
            self.take(BLANKS)
            words = self.arguments() if has_list else [self.variables.get("@")]
            values = list(dict.fromkeys(map(one_of, words))) or [""]
        self.take(BLANKS)
        self.skip(";")
        mark = self.variables.mark()
        if values:
            self.assign(variable_name(name), either(*values))
            self.blur(mark)
        self.loop(node.children[-1:], stdin, name, values if len(values) <= MOST_ROUNDS else [either(*values)])

    def loop(self, body: list[Node], stdin: str, name: str = "", values: Sequence[str] = ()) -> None:
        """Reads the body, once for each value, until another round would teach nothing new."""
        start, heredocs = self.at, self.heredocs
        before = None
        while before != self.variables.values:
            before = dict(self.variables.values)
            self.listener.spend(len(before) // 8)
            for value in values or [""]:
                self.at, self.heredocs = start, heredocs
                mark = self.variables.mark()
                if values:
                    self.assign(name, value)
                self.sequence(body, stdin)
                self.blur(mark)

    def case(self, node: Node, stdin: str) -> None:
        self.expect(CASE)
        self.value()
        self.expect(CASE_IN)
        for item in node.children:
            if item.type == "case_item" and self.reach(item):
                self.skip("(")
                while self.take(BLANKS) and not self.skip(")"):
                    start = self.at
                    self.value()
                    if self.at == start and not self.skip("|"):
                        raise self.unclear()
                self.sequence(item.children, stdin)
        self.sequence(node.children[-1:], stdin)

    def function(self, node: Node) -> None:
        """The body is checked here, for any arguments, since a call may come in a later command."""
        name = self.expect(FUNCTION)[1]
        self.listener.function(name)
        variables, self.variables = self.variables, Variables(inherits=True)
        self.sequence([child for child in node.children if child.start_byte >= self.at], ANY)
        self.variables = variables
        self.variables.define(name)

    def substitution(self, stdin: str) -> str:
        opening = self.root.descendant_for_byte_range(self.at + 1, self.at + 2)
        node = opening and opening.parent
        if not node or node.type not in ("command_substitution", "process_substitution"):
            raise self.unclear()
        self.at += 2
        outer = self.heredocs, self.listener.folder
        self.heredocs = ()
        with self.listener:
            output = self.sequence(node.children[1:-1], stdin)
        self.advance(node.end_byte - 1)
        if self.heredocs or not self.skip(")") or self.at != node.end_byte:
            raise self.unclear()
        self.heredocs, self.listener.folder = outer
        return output or ANY  # `$(<file)` has no command.

    def subscript(self, text: str) -> str:
        folder = self.listener.folder
        output = Script(text, self.listener, self.variables).read_all()
        self.listener.folder = folder
        return output or ANY


def _first_error(node: Node) -> Node:
    while not node.is_error and (broken := [child for child in node.children if child.has_error]):
        node = broken[0]
    return node
