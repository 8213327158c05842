"""Turns a bash script into the structure in tree.py.

tree-sitter says where commands and blocks start. The scanner then reads a command's words from the text, because the
grammar splits and joins some differently from bash. Wherever the two disagree, a problem is reported.
"""

import re
import time
from collections.abc import Iterator

import tree_sitter
import tree_sitter_bash
from tree_sitter import Node

from workplans.shell.scanner import BLANKS, Scanner
from workplans.shell.tree import Block, Chain, Command, Compound, Parameter, Pipeline, Quoted, Script
from workplans.shell.values import Budget, Unproven

BASH = tree_sitter.Language(tree_sitter_bash.language())
MAX_LENGTH = 256 * 1024
# Recovery from some syntax errors takes quadratic time, so a long command is parsed against the clock.
SHORT = 512
MAX_PARSE_SECONDS = 0.1
# An error after a long pipeline takes quadratic time and memory in a single step, which the clock can't stop.
MAX_PIPES = 1000
# The grammar's C code copies the delimiters of open here-documents to a 1 KiB buffer, and can overrun it.
HEREDOC_ROOM = 900
HEREDOC = re.compile(rb"""<<(?=-?\s*((?:'(?:\\.|[^'\n])*|"(?:\\.|[^"\n])*|(?:\\.|\S)*)))""", re.DOTALL)
# The grammar fails on `<<EOF 2>&1 | tail`. Redirects are read from the text, so it needn't see that one.
AFTER_HEREDOC = re.compile(rb"(<<-? ?[\w'\"]++ ++)([12]?> ?[\w&/.]++)(?= *\|)")
# It also fails on `echo == title ==`, but takes `!=` wherever bash takes `==`.
BARE_EQUALS = re.compile(rb"==(?<= ==)(?![^\s;])")
# It doesn't know `time` before a subshell or a group, where the word changes nothing that matters here.
TIME = r"time(?<![^\s;&(]time)[ \t]+(?=\([^()]|\{\s)"
TIMED_BLOCK = re.compile(TIME.encode())

# Their children are read as one row, because the grammar groups them differently from bash.
ROWS = {"list", "pipeline", "negated_command", "redirected_statement", "heredoc_redirect"}
ROWS |= {"do_group", "elif_clause", "else_clause"}
SIMPLE = {"command", "variable_assignment", "variable_assignments", "declaration_command", "unset_command"}
SIMPLE |= {"file_redirect", "herestring_redirect", "test_command"}
DOUBLE_PARENTHESIS = re.compile(r"\((?:\\\n)*\(")
FOR = re.compile(r"for[ \t]+(?:(\(\()|(\w+)(\s+in(?=[ \t\n;]))?)", re.ASCII)
CASE = re.compile(r"case[ \t]+")
CASE_IN = re.compile(r"[ \t\n]+in(?=[ \t\n])")
FUNCTION = re.compile(r"(?:function[ \t]+)?([a-z_][a-z0-9_]*)[ \t]*(?:\([ \t]*\))?")
CONDITION_SYNTAX = re.compile(r"(?:[ \t\n()|&]|[<>](?!\()|\\\n)*+(?!#)")
CONDITION_END = re.compile(r"\]\](?![^ \t\n;&|<>)])")
BLOCKS = {"compound_statement": "{", "subshell": "(", "if_statement": "if", "while_statement": "while"}
BRANCHES = {"elif", "else"}
LINE_SPACE = re.compile(rf"(?:[ \t]|\\\n|#[^\n]*|{TIME})*+")
KEYWORD_END = re.compile(r"(?![^ \t\n;&|<>()])")
STEPS_PER_PROBLEM = 16


def parse(text: str, budget: Budget) -> tuple[Script, list[str]]:
    """As much of the script as can be read, and a sentence for each place that can't."""
    is_nested = budget.steps > 0
    try:
        budget.spend(1, len(text))
        parser = Parser(text, budget)
        script, problems = parser.script(), parser.scan.problems
    except Unproven as problem:
        script, problems = [], [str(problem)]
    if problems and is_nested:  # Broken text is slow to parse, and a loop could ask for it again and again.
        budget.steps += len(text)
    return script, problems


class Parser:
    def __init__(self, text: str, budget: Budget) -> None:
        self.root = _syntax_tree(text)
        self.scan = Scanner(text, budget, self.nested)

    def script(self) -> Script:
        scan = self.scan
        if self.root.has_error:
            scan.at = _first_error(self.root).start_byte
            scan.problems.append(str(self.unclear()))
            scan.at = 0
        script = self.row(self.root.children)
        try:
            self.advance(len(scan.text))
            if scan.at != len(scan.text) or scan.heredocs:
                raise self.unclear()
        except Unproven as problem:
            scan.problems.append(str(problem))
        return script

    def row(self, nodes: list[Node]) -> Script:
        """Reads commands with the operators and keywords between them. After a problem it goes on at the next one."""
        scan = self.scan
        script: Script = []
        operator, negated, lost = "", False, False
        for node in _in_a_row(nodes):
            if lost:
                if node.start_byte < scan.at:
                    continue
                scan.at, scan.heredocs, lost = node.start_byte, [], False
            try:
                if not self.reach(node):
                    continue
                if node.is_named:
                    stages = _next_pipeline(script, operator, negated=negated).stages
                    joiner, operator, negated = operator, "", False
                    self.statement(node, joiner, stages)
                elif self.token(node) == "!":
                    negated = not negated
                else:
                    operator = node.type
                    if operator == "&" and script:
                        script[-1].background = True
            except Unproven as problem:
                scan.problems.append(str(problem))
                scan.budget.steps += STEPS_PER_PROBLEM
                lost = True
                if scan.budget.is_spent:
                    break
        if lost:
            scan.at = max(scan.at, nodes[-1].end_byte)
        return script

    def statement(self, node: Node, joiner: str, stages: list[tuple[str, Command | Block]]) -> None:
        """Adds it to the pipeline before reading it, so that a problem doesn't lose the part that was understood."""
        scan = self.scan
        if node.type in SIMPLE and not scan.text.startswith(("[[", "(("), scan.at):
            command = Command([], [], [])
            stages.append((joiner, command))
            scan.command(command)
            if scan.at < node.end_byte:
                raise self.unclear()
            return
        with scan.budget:
            block = self.block(node)
        stages.append((joiner, block))
        if scan.at != node.end_byte:
            raise self.unclear()
        while scan.take(BLANKS) and scan.redirect(block.redirects):
            pass

    def block(self, node: Node) -> Block:
        scan = self.scan
        if scan.take(DOUBLE_PARENTHESIS):
            return self.arithmetic()
        if scan.skip("[["):
            block = Block("[[", name=scan.text[node.start_byte : node.end_byte])
            scan.expect(KEYWORD_END)
            while scan.expect(CONDITION_SYNTAX) and not scan.take(CONDITION_END):
                block.words.append(scan.word())
            return block
        if node.type in BLOCKS:
            return Block(BLOCKS[node.type], self.row(node.children))
        if node.type in ("for_statement", "c_style_for_statement"):
            return self.for_loop(node)
        if node.type == "case_statement":
            return self.case(node)
        if node.type == "function_definition":
            name = scan.expect(FUNCTION)[1]
            body = [part for part in node.children if part.start_byte >= scan.at]
            return Block("function", self.row(body), name=name)
        raise self.unclear()

    def arithmetic(self) -> Block:
        start, expression = self.scan.at, self.scan.arithmetic()
        return Block("((", words=[Compound("", [expression])], name=self.scan.text[start : self.scan.at])

    def for_loop(self, node: Node) -> Block:
        scan = self.scan
        arithmetic, name, has_list = scan.expect(FOR).groups()
        block = Block("while", [_alone(self.arithmetic())]) if arithmetic else Block("for", name=name)
        scan.take(BLANKS)
        if has_list:
            scan.arguments(block.words)
        elif name:
            block.words.append(Compound('"$@"', [Quoted([Parameter("@")])]))
        scan.skip(";")
        block.body += self.row(node.children[-1:])
        return block

    def case(self, node: Node) -> Block:
        scan = self.scan
        scan.expect(CASE)
        block = Block("case", words=[scan.word()])
        scan.expect(CASE_IN)
        for item in node.children:
            if item.type == "case_item" and self.reach(item):
                patterns = Block("pattern")
                scan.skip("(")
                while scan.take(BLANKS) and not scan.skip(")"):
                    if not scan.skip("|"):
                        patterns.words.append(scan.word())
                block.body += [_alone(patterns), *self.row(item.children)]
        self.row(node.children[-1:])
        return block

    def nested(self, text: str | None) -> Script:
        """The text between backticks, or else the `$(…)`, `<(…)` or `>(…)` that the scanner has come to."""
        scan = self.scan
        if text is not None:
            script, problems = parse(text, scan.budget)
            scan.problems += problems
            return script
        opening = self.root.descendant_for_byte_range(scan.at + 1, scan.at + 2)
        node = opening and opening.parent
        if not node or node.type not in ("command_substitution", "process_substitution"):
            raise self.unclear()
        scan.at += 2
        outer, scan.heredocs = scan.heredocs, []
        with scan.budget:
            script = self.row(node.children[1:-1])
        self.advance(node.end_byte - 1)
        if scan.heredocs or not scan.skip(")") or scan.at != node.end_byte:
            raise self.unclear()
        scan.heredocs = outer
        return script

    def reach(self, node: Node) -> bool:
        """Moves to the node. False if it was already read, as part of a command or a here-document."""
        if self.scan.at < node.start_byte or node.type.startswith("heredoc"):
            self.advance(node.end_byte if node.type.startswith("heredoc") else node.start_byte)
        if self.scan.at == node.start_byte < node.end_byte:
            return True
        if self.scan.at < node.end_byte:
            raise self.unclear()
        return False

    def advance(self, position: int) -> None:
        """Moves towards a position, over what bash doesn't run: blanks, comments and here-documents."""
        scan = self.scan
        while scan.at < position and scan.take(LINE_SPACE) and scan.at < position and scan.skip("\n"):
            scan.heredoc_bodies()

    def token(self, node: Node) -> str:
        if not self.scan.skip(node.type) or node.type == "\n":
            raise self.unclear()
        if node.type[0] not in ";&|()":
            self.scan.expect(KEYWORD_END)
        return node.type

    def unclear(self) -> Unproven:
        text, at = self.scan.text, self.scan.at
        if text.startswith("|", at) and text.count("|", 0, at) >= MAX_PIPES:
            return Unproven(f"The command has a pipe after its first {MAX_PIPES:,} `|` characters: split it up.")
        return self.scan.unclear()


def _next_pipeline(script: Script, operator: str, *, negated: bool) -> Pipeline:
    """The pipeline that a command after this operator belongs to."""
    if not script or operator not in ("|", "|&", "&&", "||"):
        script.append(Chain([Pipeline("", negated, [])], operator in BRANCHES))
    elif operator in ("&&", "||"):
        script[-1].pipelines.append(Pipeline(operator, negated, []))
    return script[-1].pipelines[-1]


def _alone(block: Block) -> Chain:
    return Chain([Pipeline("", False, [("", block)])], starts_branch=True)


def _syntax_tree(script: str) -> Node:
    """Keeps tree-sitter-bash away from the inputs that crash it or slow it down."""
    if len(script) > MAX_LENGTH:
        raise Unproven(f"The command is longer than {MAX_LENGTH:,} characters: split it up.")
    return timed_tree(BASH, _copy_for_parser(script))


def timed_tree(language: tree_sitter.Language, source: bytes) -> Node:
    if len(source) <= SHORT:
        return tree_sitter.Parser(language).parse(source).root_node
    deadline = time.thread_time() + MAX_PARSE_SECONDS

    def read(offset: int, _point: object) -> bytes:
        return source[offset : offset + SHORT] if time.thread_time() < deadline else b""

    tree = tree_sitter.Parser(language).parse(read)
    if time.thread_time() >= deadline:
        raise Unproven("The command takes too long to parse: split it up.")
    return tree.root_node


def _copy_for_parser(script: str) -> bytes:
    """One byte for each character, so that offsets in the tree are offsets in the script.

    Each `|` and `<<` past its limit is blanked. In quoted text that changes nothing; a real one then
    disagrees with the tree, and is refused.
    """
    *seen, surplus = script.encode("ascii", "replace").split(b"|", MAX_PIPES)
    source = b"|".join([*seen, surplus.replace(b"|", b"_")])
    source = AFTER_HEREDOC.sub(lambda found: found[1].ljust(len(found[0])), source)
    source = BARE_EQUALS.sub(b"!=", source)
    source = TIMED_BLOCK.sub(lambda found: b" " * len(found[0]), source)
    room = HEREDOC_ROOM
    for found in HEREDOC.finditer(source):
        room -= len(found[1]) + 8
        if room < 0:
            return source[: found.start()] + source[found.start() :].replace(b"<<", b"__")
    return source


def _in_a_row(nodes: list[Node]) -> Iterator[Node]:
    """The commands, redirects, operators and keywords, in the order of the text."""
    waiting = nodes[::-1]
    while waiting:
        node = waiting.pop()
        if node.type in ROWS:
            waiting += node.children[::-1]
        elif node.type != "comment":
            yield node


def _first_error(node: Node) -> Node:
    while not node.is_error and (broken := [child for child in node.children if child.has_error]):
        node = broken[0]
    return node
