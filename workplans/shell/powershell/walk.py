"""Follows a PowerShell script and lists its effects. Any syntax that is not named here is a doubt."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import TYPE_CHECKING

from tree_sitter import Node

from workplans.shell.effects import Context, Doubt, Setting, Status, Write
from workplans.shell.powershell.commands import CMDLETS, Cmdlet, check_program, path, program_words
from workplans.shell.powershell.parser import parse, unclear
from workplans.shell.powershell.words import OBJECT, VARIABLE, Argument, Expander
from workplans.shell.values import ANY, Unproven, is_known, quote

if TYPE_CHECKING:
    from workplans.shell.walk import Walk

# Syntax that does nothing but what its parts do.
INERT = re.compile(
    r"""(logical|bitwise|comparison|additive|multiplicative|format|range|array_literal|unary)(_argument)?_expression
    | (parenthesized|sub|array|hash_literal|script_block|key|left_assignment)_expression
    | expression_with_unary_operator | member_access | member_name | element_access | hash_literal_body | hash_entry
    | (format|comparison)_operator | (decimal_|hexadecimal_)?integer_literal | real_literal | string_literal
    | script_block(_body)? | statement_(list|block) | (if|for|foreach|while|try|empty|flow_control)_statement
    | (else|elseif|catch|finally)_clauses? | (for|while)_(initializer|condition|iterator)""",
    re.VERBOSE,
)
SIGNS = re.compile(
    r"""(?ix) [$@]?[({] | [])}[.,;=!+*/%-] | \.\. | [\d.]+([kmg]b)? | -(and|or|xor|not|f|join)
    | if|elseif|else|for|foreach|in|while|try|catch|finally|exit|return|throw|break|continue
    | -[ci]?(eq|ne|[gl][te]|(not)?(like|match|contains|in)|replace|split)"""
)
# Variables that PowerShell sets or acts on.
RESERVED = re.compile(
    r"""(?ix) ps.* | (?!(erroraction|progress)preference$).*preference | _ | \? | ofs | outputencoding | home | pwd
    | args | input | this | matches | foreach | switch | true | false | error.?(view)? | host | pid | lastexitcode
    | profile | executioncontext | myinvocation | transcript | log.*event | maximum.*count"""
)
FAILS = re.compile(r"(?i)throw\b.*|exit +([1-9]\d?|\$LASTEXITCODE) *", re.DOTALL)
VERB_NOUN = re.compile(r"(?i)(get|set|new|invoke|test|start|stop|import|export|add|remove|write|measure|find)-\w+")
INSIDE = Context(ANY, Status.INDIRECT, captured=True)


class Script:
    """`walk` keeps the folder and the effects, and follows the programs that the script runs."""

    def __init__(self, walk: "Walk", text: str, outer: "Script | None" = None) -> None:
        self.walk = walk
        self.root, self.text, self.unread_words, self.redirects = parse(text, walk.parsing_budget)
        self.strings: dict[str, str] = outer.strings if outer else {}  # The variables whose text is known.
        self.expand = Expander(self.variable, self.subexpression)
        self.may_have_left = False

    def follow(self, context: Context) -> None:
        if self.root.has_error and self.text.strip():
            self.doubt(unclear(self.text), unread=True)
        lists = [node for node in self.root.children if node.type == "statement_list"]
        statements = [each for node in self.root.children for each in (node.children if node in lists else [node])]
        statements = [node for node in statements if node.type != "empty_statement"]
        for node in statements:  # The exit status is that of the last statement alone.
            decides = node is statements[-1] and not self.may_have_left
            self.value(node, context if decides else _hidden(context))
        self.note_redirects(len(self.text))
        if self.unread_words:  # The grammar took a command for something else.
            self.doubt(unclear(self.text[min(self.unread_words) :]), unread=True)

    def value(self, node: Node, context: Context = INSIDE) -> str:
        """Follows any piece of syntax, and returns what is known of its value."""
        while len(node.children) == 1 and node.children[0].is_named and INERT.fullmatch(node.type):
            node = node.children[0]
        with self.doubting(unread=True), self.walk.budget:
            self.walk.budget.spend(1)
            return self.evaluate(node, context)
        return OBJECT

    def evaluate(self, node: Node, context: Context) -> str:
        written = self.source(node)
        match node.type:
            case "pipeline":
                return self.chain(node, context)
            case "command":
                self.command(node, context)
            case "verbatim_string_characters":  # The parser spells every string in this way.
                return self.expand.string(written)
            case "variable" if found := re.fullmatch(VARIABLE, written, re.ASCII):
                return self.variable(found["name"])
            case "assignment_expression" if len(node.children) == 3:
                self.assignment(node, context)
            case "post_increment_expression" | "post_decrement_expression":
                self.assign(written[:-2].strip(), OBJECT)
            case "pre_increment_expression" | "pre_decrement_expression":
                self.assign(written[2:].strip(), OBJECT)
            case "simple_name" if re.fullmatch(r"\w+", written):
                return ANY
            case _ if not node.children and SIGNS.fullmatch(written):
                return ANY
            case kind:
                is_inert = node.children and INERT.fullmatch(kind)
                if not is_inert:  # Before its parts, so that the refusal names the whole of it.
                    self.doubt(_refused(kind, written), unread=True)
                values = [self.value(child) for child in node.children]
                if is_inert:
                    return self.compound(node, values)
        return OBJECT

    def compound(self, node: Node, values: list[str]) -> str:
        parts = [self.source(child).strip().lower() for child in node.children]
        if node.type == "foreach_statement":
            self.assign(parts[2], OBJECT)
        elif node.type == "flow_control_statement":
            self.may_have_left |= not FAILS.fullmatch(self.source(node))
        elif len(parts) == 3 and re.fullmatch("-[ci]?(replace|split)", parts[1]) and values[2] == OBJECT:
            raise Unproven(f"{quote(parts[2])} could be a script block: put it in double quotes.")
        # Any script block in one of these is written out, and has been followed.
        is_literal = re.match("hash_|array_literal|key_", node.type) and OBJECT not in values
        return ANY if is_literal or node.type == "script_block_expression" else OBJECT

    def chain(self, node: Node, context: Context) -> str:
        """Pipelines joined by `&&` and `||`."""
        parts, value = node.children, OBJECT
        last_or = max([-1] + [index for index, part in enumerate(parts) if self.source(part) == "||"])
        for index, part in enumerate(parts):
            # What is on either side of `||` may have failed, or not have run.
            inner = _hidden(context) if last_or >= 0 and index <= last_or + 1 else context
            if part.type == "pipeline_chain":
                value = self.pipeline([stage for stage in part.children if stage.type != "|"], inner)
            elif part.type != "pipeline_chain_tail":
                self.value(part, inner)
        return value if len(parts) == 1 else OBJECT

    def pipeline(self, stages: list[Node], context: Context) -> str:
        value = OBJECT
        for index, stage in enumerate(stages):
            inner = context._replace(captured=context.captured or index + 1 < len(stages))
            if index:
                inner = inner._replace(stdin=ANY, after_pipe=True, document=value if is_known(value) else "")
            if not all(map(self.keeps_status, stages[index + 1 :])):
                inner = _hidden(inner)
            value = self.value(stage, inner)
        return value

    def keeps_status(self, stage: Node) -> bool:
        """A program's failure outlasts a cmdlet after it, unless that stops it early or runs another program."""
        written = self.source(stage)
        is_cmdlet = "".join(written.split()[:1]).lower() in CMDLETS
        return is_cmdlet and not re.search(r"(?i)[({]|^select(-object)? (.* )?-[fi]", written)

    def command(self, node: Node, context: Context) -> None:
        self.note_redirects(node.start_byte)
        parts = [each for part in node.children for each in (part.children if "elements" in part.type else [part])]
        parts = [part for part in parts if part.type not in ("command_argument_sep", "command_invokation_operator")]
        self.walk.budget.spend(3 + len(parts))
        if not (parts and all(map(self.source, parts))):  # The grammar makes up what is missing.
            raise unclear(self.source(node))
        arguments = [self.argument(parts[0], " "), *(self.argument(b, self.between(a, b)) for a, b in pairwise(parts))]
        first, *arguments = arguments
        if (
            not is_known(first.value)
            or not first.value
            or (first.value != first.written and self.source(node)[0] != "&")
        ):
            raise Unproven(
                f"The program {quote(first.written)} is only known when the command runs: write its name out."
            )
        context = context._replace(unknown=tuple(each.written for each in arguments if not is_known(each.value)))
        if cmdlet := CMDLETS.get(first.value.lower()):
            self.cmdlet(cmdlet, arguments, context)
            return
        words = program_words(first.value, arguments)
        with self.doubting():
            check_program(first.value, words, arguments)
        if VERB_NOUN.fullmatch(first.value):  # As with `Invoke-Pester`, a cmdlet can report failure and still succeed.
            words[0], context = first.value, _hidden(context)
        self.walk.program(words, {}, context)

    def between(self, before: Node, after: Node) -> str:
        return self.text[before.end_byte : after.start_byte]

    def argument(self, node: Node, gap: str) -> Argument:
        written = self.source(node)
        if not re.fullmatch(r" +| *,\s*", gap):
            self.doubt(unclear(gap + written), unread=True)
        value = OBJECT
        if self.unread_words.get(node.start_byte) == node.end_byte:
            del self.unread_words[node.start_byte]
            with self.doubting(unread=True):
                value = self.expand.argument(written)
        elif written.startswith(("(", "{", "$(", "@(", "@{")):
            value = self.value(node)
        else:
            self.doubt(unclear(written), unread=True)
        is_block = written[0] == "{" and value == ANY
        return Argument(value, written, gap if "," in gap else "", is_block)

    def cmdlet(self, cmdlet: Cmdlet, arguments: list[Argument], context: Context) -> None:
        bound, unknown = cmdlet.bind(arguments)
        with self.doubting():
            cmdlet.check(bound, unknown, after_pipe=context.after_pipe)
        if cmdlet.like == ["cd"]:
            folder = "".join(word for words in cmdlet.equivalents(bound) for word in words[1:2])
            folder = folder if folder not in ("", "./-", "+") else ANY
            self.walk.note(["cd", folder], context, "builtin")
            self.walk.change_folder(folder)
            return
        # Its exit status is no verdict: `Test-Path` succeeds when it prints False.
        context = _hidden(context)
        self.walk.note([cmdlet.name, *(path(each.value) for each in arguments)], context, "builtin")
        for words in cmdlet.equivalents(bound):
            self.walk.note(words, INSIDE, "builtin")
        values = {name: " ".join(each.value for each in given) for name, given in bound.items()}
        if cmdlet.name == "Invoke-Expression":
            if not is_known(script := values.get("Command", ANY)):
                raise unclear(cmdlet.name)
            self.subexpression(script)
        elif cmdlet.name == "Start-Process" and values.get("FilePath"):
            given = f"{values.get('ArgumentList', '')} {values.get('Args', '')}".split()
            self.walk.program([*program_words(values["FilePath"], []), *given], {}, INSIDE)

    def assignment(self, node: Node, context: Context) -> None:
        target, operator, given = node.children
        value = self.value(given)
        statement_end = node.end_byte + len(re.split("[;\n]", self.text[node.end_byte :], maxsplit=1)[0])
        is_redirected = any(node.start_byte < redirect.at < statement_end for redirect in self.redirects)
        is_sure = context.status != Status.INDIRECT and self.source(operator) == "=" and not is_redirected
        self.assign(self.source(target).strip(), value if is_sure else OBJECT)

    def assign(self, target: str, value: str) -> None:
        found = re.fullmatch(VARIABLE, target, re.ASCII)
        name = found["name"].upper() if found else ""
        if name.startswith("ENV:"):
            self.walk.effects.append(Setting(name[4:], value, exported=True))
            self.walk.expand.assumed.pop(name[4:], None)
            self.walk.shell = self.walk.shell._replace(exported=self.walk.exported({name[4:]: value}))
        elif not name or RESERVED.fullmatch(name):
            raise Unproven(f"Setting {quote(target)} can change a file, or what a command does: leave it out.")
        elif is_known(value) and name != "NULL":
            self.strings[name] = value
        elif self.strings.pop(name, None) is not None:  # A loop may already have used the old value.
            raise Unproven(f"{quote(target)} is set twice: use another name.")

    def variable(self, name: str) -> str:
        name, assumed = name.upper(), self.walk.expand.assumed
        if name in ("HOME", "PWD") or name.startswith("ENV:"):
            return assumed.get(name.removeprefix("ENV:").replace("USERPROFILE", "HOME"), ANY)
        return ANY if name in ("TRUE", "FALSE", "NULL") else self.strings.get(name, OBJECT)

    def subexpression(self, text: str) -> None:
        with self.walk.budget:
            Script(self.walk, text, self).follow(INSIDE)

    def note_redirects(self, before: int) -> None:
        while self.redirects and self.redirects[0].at < before:
            written = self.redirects.pop(0).target
            if written.lower() != "$null":
                with self.doubting(unread=True):
                    # On Windows, /dev/null is a file like any other.
                    target = re.sub("^/dev/", "/./dev/", path(self.expand.argument(written)))
                    self.walk.effects.append(Write(target, self.walk.shell.folder))

    def source(self, node: Node) -> str:
        return self.text[node.start_byte : node.end_byte]

    def doubt(self, reason: Unproven, *, unread: bool) -> None:
        self.walk.effects.append(Doubt(str(reason), unread, reason.writes))

    @contextmanager
    def doubting(self, *, unread: bool = False) -> Iterator[None]:
        """Notes a doubt and goes on, so that later writes are still found."""
        try:
            yield
        except Unproven as reason:
            if self.walk.budget.is_spent:
                raise
            self.doubt(reason, unread=unread)


def _refused(kind: str, written: str) -> Unproven:
    if "invokation" in kind or "type" in kind or kind == "cast_expression":
        return Unproven(f"{quote(written)} uses a method or a .NET type, which can't be checked: use a cmdlet.")
    return unclear(written)


def _hidden(context: Context) -> Context:
    return context._replace(status=max(context.status, Status.HIDDEN))
