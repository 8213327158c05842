"""Follows a parsed script as bash would run it, and lists its effects."""

import re
from itertools import pairwise
from typing import NamedTuple

from workplans.shell.effects import Context, Doubt, Effect, Function, Read, Run, Setting, Status, Write, locate
from workplans.shell.expansion import Expander, Variables, variable_name
from workplans.shell.options import Options, split_options
from workplans.shell.parser import parse
from workplans.shell.programs import BUILTINS, output_of
from workplans.shell.tree import Assignment, Block, Chain, Command, Pipeline, Redirect, Script
from workplans.shell.values import ANY, MANY, PIPE, Budget, Unproven, either, is_known, kind_of, one_of, quote
from workplans.shell.wrappers import Wrapped, is_try, unwrap, unwrap_try

MARKS = re.compile("[\ufdd0-\ufdef]")
NUMERIC_TESTS = {"-eq", "-ne", "-lt", "-le", "-gt", "-ge"}
READ = Options.of(allow="-r -s -t= -d= -a= -n=", in_order=True)
MAPFILE = Options.of(allow="-t -d= -n= -s=", in_order=True)
SAME_SHELL = {"eval", "command", "builtin", "time"}  # A `cd` inside one of these lasts.
MOST_ROUNDS = 24


def effects_of(command: str, **assumed: str) -> list[Effect]:
    """All that the line would do, in order, with a `Doubt` wherever that isn't sure. `assumed` gives variables."""
    return _follow(Walk(assumed), command)


def effects_with_tried(command: str) -> list[Effect]:
    """Also what runs inside `tidepool try`, which is then among each such run's `via`."""
    return _follow(Walk({}, enters_try=True), command)


def _follow(walk: "Walk", command: str) -> list[Effect]:
    try:
        walk.text(MARKS.sub("\ufffd", command), Context(ANY))
    except Unproven as limit:
        walk.effects.append(Doubt(str(limit), unread=True))
    return walk.effects


class Shell(NamedTuple):
    """The state that a subshell copies and then throws away."""

    folder: str
    exported: dict[str, str]
    errexit: bool = False
    pipefail: bool = False

    def after_set(self, arguments: list[str]) -> "Shell":
        errexit, pipefail = self.errexit, self.pipefail
        for before, word in pairwise(["", *arguments]):
            if word == "pipefail":
                pipefail = before.startswith("-")
            elif word == "errexit" or re.fullmatch(r"[-+]\w*e\w*", word):
                errexit = (before if word == "errexit" else word).startswith("-")
        return self._replace(errexit=errexit, pipefail=pipefail)


class Walk:
    """Each method that follows a piece of the script returns what is known of its output."""

    def __init__(self, assumed: dict[str, str], *, enters_try: bool = False) -> None:
        self.enters_try = enters_try
        self.effects: list[Effect] = []
        self.budget, self.parsing_budget = Budget(), Budget()
        self.shell = Shell("", {})
        self.expand = Expander(Variables(self.budget), assumed, self.effects, self.substitution)

    def text(self, text: str, context: Context) -> str:
        script, problems = parse(text, self.parsing_budget)
        self.effects += [Doubt(problem, unread=True) for problem in problems]
        return self.script(script, context)

    def substitution(self, script: Script) -> str:
        shell = self.shell
        output = self.script(script, Context(ANY, Status.INDIRECT, captured=True))
        self.shell = shell
        return output

    def script(self, script: Script, context: Context) -> str:
        variables = self.expand.variables
        start = variables.mark()
        printed: list[str] = []
        with self.budget:
            for chain in script:
                if chain.starts_branch:
                    variables.doubt_since(start)
                printed += filter(None, self.chain(chain, context, is_last=chain is script[-1]))
        variables.doubt_since(start)
        return "".join(printed) if len(printed) < 2 else kind_of(*printed, MANY)

    def chain(self, chain: Chain, context: Context, *, is_last: bool) -> list[str]:
        variables, shell, pipelines = self.expand.variables, self.shell, chain.pipelines
        start = optional = variables.mark()  # Assignments after `optional` depend on an exit status.
        stops_shell = shell.errexit and not context.tested and len(pipelines) == 1 and not pipelines[0].negated
        decides = (is_last or stops_shell) and not chain.background
        last_or = max([-1] + [index for index, pipeline in enumerate(pipelines) if pipeline.operator == "||"])
        outputs = []
        for index, pipeline in enumerate(pipelines):
            inner = context if decides and index > last_or else _at_best(Status.HIDDEN, context)
            if pipeline.negated or index + 1 < len(pipelines):
                inner = inner._replace(tested=True, negated=pipeline.negated)
            if pipeline.operator == "||":
                variables.doubt_since(optional)
            mark = variables.mark()
            outputs.append(self.pipeline(pipeline, inner))
            if index == 0:
                optional = variables.mark()
            elif pipeline.operator == "||":
                variables.doubt_since(mark)
        variables.doubt_since(start if chain.background else optional)
        if chain.background:
            self.shell = shell
        return outputs

    def pipeline(self, pipeline: Pipeline, context: Context) -> str:
        shell, mark, output = self.shell, self.expand.variables.mark(), ""
        for index, (joiner, stage) in enumerate(pipeline.stages):
            if index:
                # As in `cat <<EOF | git apply`, a here-document may go on down the pipe.
                document = _document(pipeline.stages[index - 1][1].redirects) or context.document
                context = context._replace(stdin=output if joiner == "|" else ANY, after_pipe=True, document=document)
            inner = context
            if index + 1 < len(pipeline.stages):
                status = context.status if shell.pipefail else max(context.status, Status.PIPED)
                inner = context._replace(status=status, captured=True)
            try:
                output = self.command(stage, inner) if isinstance(stage, Command) else self.block(stage, inner)
            except Unproven as doubt:
                if self.budget.is_spent:
                    raise
                self.effects.append(Doubt(str(doubt), unread=True))
                output = ANY
            if len(pipeline.stages) > 1:  # Each stage is a subshell.
                self.expand.variables.doubt_since(mark)
                self.shell = shell
        return output

    def block(self, block: Block, context: Context) -> str:
        self.budget.spend(1 + len(block.words))
        context, _ = self.redirects(block.redirects, context)
        shell, expand = self.shell, self.expand
        values = [] if block.kind == "for" else [expand.value(word) for word in block.words]
        if block.kind in ("[[", "(("):
            self.condition(values)
            self.note([block.kind, block.name], context, "builtin")
            return ANY
        if context.negated or block.kind not in ("{", "("):
            context = _at_best(Status.HIDDEN, context)._replace(negated=False)
        if block.kind == "function":  # The body is followed here, for any arguments, since a later line may call it.
            self.effects.append(Function(block.name))
            outer, expand.variables = expand.variables, Variables(self.budget, inherits=True)
            try:
                self.script(block.body, Context(ANY, Status.INDIRECT))
            finally:
                expand.variables = outer
            outer.define(block.name)
        elif block.kind in ("for", "while"):
            self.loop(block, context)
        else:
            self.script(block.body, context)
        if block.kind != "{":  # A `set` in it may not have run.
            self.shell = shell if block.kind == "(" else shell._replace(folder=self.shell.folder)
        return ANY

    def condition(self, words: list[str]) -> None:
        for before, word in pairwise(words):
            if word in NUMERIC_TESTS:
                self.expand.evaluate(before)
            if before in NUMERIC_TESTS:
                self.expand.evaluate(word)
            if before == "-v":
                variable_name(word)

    def loop(self, block: Block, context: Context) -> None:
        """Follows the body, once for each value, until another round would change no variable."""
        variables = self.expand.variables
        values = list(dict.fromkeys(one_of(value) for word in block.words for value in self.expand.words(word))) or [""]
        if block.name:
            mark = variables.mark()
            self.expand.assign(variable_name(block.name), either(*values))
            variables.doubt_since(mark)
        before = None
        while before != variables.values:
            before = dict(variables.values)
            self.budget.spend(len(before) // 8)
            for value in values if len(values) <= MOST_ROUNDS else [either(*values)]:
                mark = variables.mark()
                if block.name:
                    self.expand.assign(block.name, value)
                self.script(block.body, context)
                variables.doubt_since(mark)

    def command(self, command: Command, context: Context) -> str:
        self.budget.spend(3 + len(command.words) + len(command.assignments))
        variables = self.expand.variables
        mark = variables.mark()
        settings = {assignment.name: self.assignment(assignment) for assignment in command.assignments}
        if settings and (command.words or command.redirects):
            variables.doubt_since(mark)  # They hold for this command alone.
        words: list[str] = []
        for word in command.words:
            if isinstance(word, str):
                words.append(word)
                continue
            words += (values := self.expand.words(word))
            if not is_known("".join(values).replace(MANY, "")):
                context = context._replace(unknown=(*context.unknown, word.text))
        context, mixed = self.redirects(command.redirects, context)
        # Word splitting depends on IFS, so it may change for `read` alone.
        if words[:1] == ["read"] and settings.pop("IFS", ""):
            context = context._replace(stdin=ANY)
        for name, value in settings.items():
            self.effects.append(Setting(name, value, exported=bool(words)))
            self.expand.assumed.pop(name, None)
        if not words:
            return ANY if mixed else ""
        if variables.is_function(words[0]) or words[0] in BUILTINS:
            output = self.builtin(words, context)
        else:
            output = self.program(words, settings, context)
        if command.redirects:  # The command doesn't run if one fails.
            variables.doubt_since(mark)
        return ANY if mixed else output

    def assignment(self, assignment: Assignment) -> str:
        name, appends, given = assignment
        if isinstance(given, list):
            items = [one_of(item) for word in given for item in self.expand.words(word)]
            value = kind_of(*items, *([self.expand.variables.get(name)] if appends else []))
        else:
            value = self.expand.value(given)
            value = self.expand.variables.get(name) + value if appends else value
        self.expand.variables.set(name, value)
        return value

    def redirects(self, redirects: list[Redirect], context: Context) -> tuple[Context, bool]:
        """Also says whether error messages, which may repeat any text, could be mixed into the output."""
        mixed = False
        for redirect in redirects:
            self.budget.spend(1)
            operator, word = redirect.operator, redirect.target
            target = self.expand.value(word) if operator.startswith("<<") else " ".join(self.expand.words(word))
            if operator[0] == "<" and operator != "<>":
                given = kind_of(target) if operator == "<<<" else ANY
                given = self.expand.piped if target == PIPE and not operator.startswith("<<") else given
                stdin = given if redirect.descriptor in ("", "0") else ANY
                context = context._replace(stdin=stdin, document=_document([redirect]), input=operator + word.text)
                self.effects += [Read(target, self.shell.folder)] if operator == "<" else []
            elif operator == ">&" and target in ("1", "2", "-"):
                mixed = True
            elif operator == ">&" and target.isdigit():
                self.effects.append(Doubt(f"{quote(operator + target)} writes to an unknown file."))
            else:
                mixed |= target != "/dev/null"
                self.effects.append(Write(target, self.shell.folder))
        return context, mixed

    def builtin(self, words: list[str], context: Context) -> str:
        """A function's call, or a builtin that sets or evaluates variables."""
        name, variables = words[0], self.expand.variables
        is_function = variables.is_function(name)
        self.note(words, _at_best(Status.HIDDEN, context) if is_function else context, "builtin")
        if is_function:
            variables.forget()
        elif name in ("export", "local"):
            self.declare(words)
        elif name not in ("[", "test"):
            call = split_options(name, words[1:], READ if name == "read" else MAPFILE)
            value = ANY if any(call.values("-d", "-n")) else kind_of(one_of(context.stdin))
            for target in call.operands + call.values("-a") or ["REPLY", "MAPFILE"]:
                self.expand.assign(variable_name(target), either(variables.values.get(target, variables.unset), value))
        return ANY

    def declare(self, words: list[str]) -> None:
        variables = self.expand.variables
        mark = variables.mark()
        for word in words[1:] if words[1:] != ["-p"] else ():
            name, equals, value = word.partition("=")
            if value.startswith("("):  # The text of an array is expanded once more.
                raise Unproven(f"The array in {quote(word)} can't be checked: write it more plainly.")
            value = value.replace(ANY + MANY, ANY) if equals else variables.get(name)
            self.expand.assign(variable_name(name), value, exported=words[0] == "export")
            if words[0] == "export":
                self.shell = self.shell._replace(exported=self.exported({name: value}))
        if words[0] == "local":
            variables.doubt_since(mark)  # It fails outside a function.

    def program(self, words: list[str], settings: dict[str, str], context: Context) -> str:
        enters = self.enters_try and is_try(words)
        wrapped = unwrap_try(words) if enters else unwrap(words, context.stdin, context.document)
        delegates = wrapped and not wrapped.indirect and (wrapped.commands or wrapped.script)
        self.note(words, context, "wrapper" if delegates else "program", settings)
        if wrapped:
            with self.budget:
                return self.wrapped(words, wrapped, settings, context)
        if words[0] == "set":
            self.shell = self.shell.after_set(words[1:])
        elif words[0] in ("cd", "pushd", "popd"):
            targets = [word for word in words[1:] if word not in ("--", "-L", "-P")]
            self.change_folder(ANY if words[0] == "popd" or targets == ["-"] else targets[0] if targets else "~")
        return output_of(words, context.stdin) if context.captured else ANY

    def wrapped(self, words: list[str], wrapped: Wrapped, settings: dict[str, str], context: Context) -> str:
        self.effects += [Doubt(str(doubt), writes=doubt.writes) for doubt in wrapped.doubts]
        self.effects += [Setting(name, value, exported=True) for name, value in wrapped.settings.items()]
        shell, variables = self.shell, self.expand.variables
        self.shell = shell._replace(exported=self.exported(settings | wrapped.settings))
        for folder in wrapped.folders:
            self.change_folder(folder)
        own = words[: len(words) - len(wrapped.commands[0])] if wrapped.commands else words[:1]
        context = context._replace(via=(*context.via, tuple(own)), launched=wrapped.launched)
        if wrapped.indirect:
            context = Context(ANY, Status.INDIRECT, captured=True, via=(*context.via[:-1], (words[0],)))
        elif not wrapped.runs_plainly or (context.negated and wrapped.script):
            context = _at_best(Status.HIDDEN, context)
        outputs = []
        try:
            for command in filter(None, wrapped.commands):
                self.budget.spend(len(command))
                outputs.append(self.program(command, {}, context))
            if wrapped.script and wrapped.in_powershell:
                from workplans.shell.powershell.walk import Script as PowerShell  # Its grammar takes time to load.

                PowerShell(self, wrapped.script).follow(context._replace(document="", negated=False))
            elif wrapped.script:
                self.shell = Shell(self.shell.folder, self.shell.exported).after_set(wrapped.options)
                self.expand.variables = Variables(self.budget, inherits=True, arguments=wrapped.arguments)
                document = "" if wrapped.script == context.document else context.document
                inner = context._replace(document=document, negated=False, tested=context.tested and words[0] == "eval")
                outputs.append(self.text(wrapped.script, inner) or ANY)
        finally:
            self.expand.variables = variables
            self.shell = shell._replace(folder=self.shell.folder) if words[0] in SAME_SHELL else shell
        if wrapped.output is not None:
            return wrapped.output
        return kind_of(*outputs, MANY) if wrapped.indirect else outputs[0] if outputs else ANY

    def change_folder(self, target: str) -> None:
        self.budget.spend(0, len(self.shell.folder))
        self.shell = self.shell._replace(folder=locate(self.shell.folder, target))

    def exported(self, settings: dict[str, str]) -> dict[str, str]:
        self.budget.spend(len(self.shell.exported) // 8)
        return self.shell.exported | settings

    def note(self, words: list[str], context: Context, role: str, settings: dict[str, str] | None = None) -> None:
        variables = self.exported(settings) if settings else self.shell.exported
        self.effects.append(Run(words, self.shell.folder, variables, context, role))


def _at_best(status: Status, context: Context) -> Context:
    return context if context.status >= status else context._replace(status=status)


def _document(redirects: list[Redirect]) -> str:
    return "".join(redirect.target.text for redirect in redirects if redirect.operator in ("<<", "<<-"))
