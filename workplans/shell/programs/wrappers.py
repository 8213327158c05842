"""Programs that run another command. Each passes that command on to the listener."""

import re
from collections.abc import Callable

from workplans.shell.programs.outputs import output_of
from workplans.shell.programs.rules import Rule
from workplans.shell.refusal import Refusal, quote, unresolved
from workplans.shell.syntax.listener import Listener
from workplans.shell.syntax.script import Script
from workplans.shell.syntax.variables import Variables
from workplans.shell.values import ANY, MANY, NAME, could_be_option, is_known, kind_of, one_of

# Where `sh` is dash, these are other things: `[[ a > b ]]` writes b, and `ls &>x rm y` runs rm.
BASH_ONLY = re.compile(r"\[\[\s|(?<!\$)\(\(|\$'|&>|\bfunction\s")
FIND_COMMANDS = {"-exec", "-execdir"}
FD_COMMANDS = {"-x", "--exec", "-X", "--exec-batch"}
FD_PLACEHOLDER = re.compile(r"\{(?:|/|//|\.|/\.)\}")


def prefix(listener: Listener, name: str, rule: Rule, arguments: list[str], stdin: str) -> str:
    call = rule.check(name, arguments)
    command = call.operands
    if name == "command" and call.has("-v", "-V"):
        return NAME + MANY if kind_of(*command) != ANY else ANY
    if name == "timeout" and command:
        duration, *command = command
        if MANY in duration:
            raise unresolved(duration, name)
    while name == "env" and command and "=" in command[0]:
        setting, *command = command
        variable, _, value = setting.partition("=")
        if MANY in setting:
            raise unresolved(setting, name)
        listener.spend(len(command) // 64)
        listener.assignment(variable, value, exported=True)
    folder = listener.folder
    for target in call.values("-C", "--chdir"):
        listener.command(["cd", "--", target], stdin)
    output = _run(listener, command, stdin)
    listener.folder = folder
    return output


def shell(listener: Listener, name: str, rule: Rule, arguments: list[str], stdin: str) -> str:
    call = rule.check(name, arguments)
    if not call.operands or not call.has("-c", "-n"):
        raise Refusal(f"{quote(name)} runs commands from a file or its input: give them with `-c`.")
    script, *parameters = call.operands
    if script.startswith(("-", "+")):  # To a shell, `-` and `+n` are options too.
        raise Refusal(f"{quote(name, script)} is not known to be read-only.")
    if not call.has("-c"):
        return ANY
    if ANY in script or MANY in script:
        raise unresolved(script, name)
    if name == "sh" and (found := BASH_ONLY.search(script)):
        listener.doubt(Refusal(f"{quote(found[0].strip())} means something else to `sh`: use `bash -c`."))
    variables = Variables(inherits=True, arguments=kind_of(*map(one_of, parameters or [name])))
    folder = listener.folder
    output = Script(script, listener, variables).read_all(stdin)
    listener.folder = folder
    return output or ANY


def xargs(listener: Listener, name: str, rule: Rule, arguments: list[str], stdin: str) -> str:
    call = rule.check(name, arguments)
    command = call.operands or ["echo"]
    other_source = call.has("-a", "--arg-file") or set(call.values("-d", "--delimiter")) - {"\n", "\\n"}
    item = ANY if other_source else kind_of(one_of(stdin))
    placeholders = call.values("-I") + [value or "{}" for value in call.values("-i", "--replace")]
    outputs = []
    for placeholder in placeholders:
        if not placeholder or not is_known(placeholder) or len(placeholders) > 1:
            raise unresolved(placeholder, name)
        # With -0, names on separate lines arrive as one item.
        many = MANY if call.has("-0", "--null") and MANY in stdin else ""
        outputs.append(_run(listener, [word.replace(placeholder, item + many) for word in command], ANY))
    # A later -n or -L cancels -I.
    if not placeholders or call.has("-n", "-L", "--max-args", "--max-lines"):
        outputs.append(_run(listener, [*command, item + MANY], ANY))
    return kind_of(*outputs, MANY)


def find(listener: Listener, name: str, rule: Rule, arguments: list[str], stdin: str) -> str:
    """Its arguments are an expression, in which each test or action is a word of its own."""
    output = NAME + MANY
    rest = iter(arguments)
    for word in rest:
        if word in ("-printf", "-ls", "-help", "--help", *FIND_COMMANDS):
            output = ANY
        if word in FIND_COMMANDS:
            command: list[str] = []
            for part in rest:
                if part == ";" or (part == "+" and command[-1:] == ["{}"]):
                    break
                if ANY in part or (part[:1] in ";+" and not is_known(part)):  # It could be the closing `;`.
                    listener.doubt(unresolved(part, name))
                command.append(part)
            found = NAME + MANY if command and part == "+" else NAME
            _run(listener, [part.replace("{}", found) for part in command], ANY)
        elif rule.options.takes_value.get(word):
            value = next(rest, "")
            if MANY in value and not is_known(value.replace(MANY, "")):
                listener.doubt(unresolved(value, name))
        elif not is_known(word) and could_be_option(word):
            listener.doubt(unresolved(word, name))
        elif word.startswith("-") and word not in rule.options.takes_value:
            effect = rule.options.refused.get(word, "is not known to be read-only")
            listener.doubt(Refusal(f"{quote(name, word)} {effect}."))
    return output


def fd(listener: Listener, name: str, rule: Rule, arguments: list[str], stdin: str) -> str:
    start = next((index for index, word in enumerate(arguments) if word in FD_COMMANDS), len(arguments))
    rule.check(name, arguments[:start])
    if start == len(arguments):
        return output_of(name, arguments, stdin)
    command = arguments[start + 1 :]
    if command[-1:] == [";"]:
        command.pop()
    for word in command:
        if word == ";" or ANY in word:  # After a `;` come more of fd's own options.
            raise unresolved(word, name)
    found = NAME if arguments[start] in ("-x", "--exec") else NAME + MANY
    filled = [FD_PLACEHOLDER.sub(found, word) for word in command]
    _run(listener, filled if filled != command else [*command, found], ANY)
    return ANY


def _run(listener: Listener, command: list[str], stdin: str) -> str:
    listener.spend(len(command))
    return listener.command(command, stdin) if command else ANY


Wrapper = Callable[[Listener, str, Rule, list[str], str], str]
WRAPPERS: dict[str, Wrapper] = {"command": prefix, "shell": shell, "xargs": xargs, "find": find, "fd": fd}
