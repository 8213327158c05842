"""What a program that runs other commands is asked to run: `env`, `sh -c`, `xargs`, `uv run` and the like."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from workplans.shell.options import Call, Options, split_options
from workplans.shell.programs import LAUNCHERS, RULES, base_name, is_query, output_of
from workplans.shell.values import (
    ANY,
    MANY,
    NAME,
    Unproven,
    could_be_option,
    is_known,
    kind_of,
    one_of,
    quote,
    refusal,
    unresolved,
)

# Where `sh` is dash, these are other things: `[[ a > b ]]` writes b, and `ls &>x rm y` runs rm.
BASH_ONLY = re.compile(r"\[\[\s|(?<!\$)\(\(|\$'|&>|\bfunction\s")
FIND_COMMANDS = {"-exec", "-execdir"}
FD_COMMANDS = {"-x", "--exec", "-X", "--exec-batch"}
FD_PLACEHOLDER = re.compile(r"\{(?:|/|//|\.|/\.)\}")
LAUNCHER_NAMES = {name.split()[0] for name in LAUNCHERS}
POWERSHELL_START = re.compile(
    r"(?i)(-(nop(rofile)?|nol(ogo)?|noni(nteractive)?|(ep|executionpolicy) [a-z]+) )*-c(om(mand)?)? (?=\s*[^-\s])"
)
FLAGS_FIRST = Options.of(in_order=True)


@dataclass
class Wrapped:
    commands: list[list[str]] = field(default_factory=list)
    script: str | None = None
    in_powershell: bool = False  # The language of the script.
    arguments: str = ANY  # What is known of the script's `$@`.
    options: list[str] = field(default_factory=list)  # The script's shell options, as `set` takes them.
    settings: dict[str, str] = field(default_factory=dict)
    folders: list[str] = field(default_factory=list)
    output: str | None = None  # None if it is the output of what it runs.
    indirect: bool = False  # It runs its commands any number of times, and has its own exit status.
    launched: bool = False
    runs_plainly: bool = True  # False if one of its options may keep the command from running.
    doubts: list[Unproven] = field(default_factory=list)


def unwrap(words: list[str], stdin: str, document: str) -> Wrapped | None:
    """None if the program is no wrapper. `document` is the here-document that it is given."""
    name, arguments = base_name(words[0]), words[1:]
    if name == "eval":
        return Wrapped(script=" ".join(arguments))
    reader = _launcher if name in LAUNCHER_NAMES else WRAPPERS.get(RULES[name].then) if name in RULES else None
    if not reader or is_query(words):
        return None
    wrapped = Wrapped()
    if reader is _shell and document and all(word.startswith("-") for word in arguments):
        wrapped.script = document
    try:
        reader(wrapped, name, arguments, stdin)
    except Unproven as doubt:
        wrapped.doubts.append(doubt)
    return None if reader is _launcher and not wrapped.commands else wrapped


def is_try(words: Sequence[str]) -> bool:
    return len(words) > 1 and words[1] == "try" and base_name(words[0]) == "tidepool"


def unwrap_try(words: list[str]) -> Wrapped:
    """`tidepool try` hands its command to `env`. Nothing in it lasts, so `unwrap` does not go in."""
    wrapped = Wrapped()
    _prefix(wrapped, "env", ["--", *words[3 if words[2:3] == ["--"] else 2 :]], ANY)
    return wrapped


def _call(wrapped: Wrapped, name: str, arguments: list[str]) -> Call:
    """An option that isn't allowed is a doubt, and the command after it is still found."""
    try:
        return RULES[name].check(name, arguments)
    except Unproven as doubt:
        wrapped.doubts.append(doubt)
        wrapped.runs_plainly = False
        return split_options(name, arguments, RULES[name].options._replace(closed=False, refused={}))


def _launcher(wrapped: Wrapped, name: str, arguments: list[str], _stdin: str) -> None:
    if name not in LAUNCHERS:
        call = split_options(name, arguments, FLAGS_FIRST)
        subcommand, *arguments = ["-m", *call.operands] if call.has("-m") else call.operands or [""]
        name = f"{name} {subcommand}"
    if name in LAUNCHERS:
        # An unknown word is taken for an operand, so that the ones round it still count.
        call = split_options(name, [word.replace(ANY, NAME) for word in arguments], LAUNCHERS[name])
        wrapped.commands = [arguments[-len(call.operands) :]] if call.operands else []
        wrapped.launched = True


def _prefix(wrapped: Wrapped, name: str, arguments: list[str], _stdin: str) -> None:
    call = _call(wrapped, name, arguments)
    command, start = call.operands, 0
    if name == "command" and call.has("-v", "-V"):
        wrapped.output = NAME + MANY if kind_of(*command) != ANY else ANY
        return
    for word in command:
        if name == "env" and "=" in word:
            variable, _, value = word.partition("=")
            wrapped.settings[variable] = value if variable not in wrapped.settings else ANY
        elif name != "timeout" or start:  # Its first operand is the duration.
            break
        if MANY in word:
            wrapped.doubts.append(unresolved(word, name))
        start += 1
    wrapped.folders = call.values("-C", "--chdir")
    wrapped.commands = [command[start:]] if command[start:] else []


def _shell(wrapped: Wrapped, name: str, arguments: list[str], _stdin: str) -> None:
    call = _call(wrapped, name, arguments)
    wrapped.options = [word for option in call.options for word in option]
    if not call.operands or not call.has("-c", "-n"):
        raise Unproven(f"{quote(name)} runs commands from a file or its input: give them with `-c`.")
    script, *parameters = call.operands
    if script.startswith(("-", "+")):  # To a shell, `-` and `+n` are options too.
        raise Unproven(f"{quote(name, script)} is not known to be read-only.")
    if not call.has("-c"):
        return
    wrapped.script, wrapped.arguments = script, kind_of(*map(one_of, parameters or [name]))
    wrapped.runs_plainly &= not call.has("-n")
    if ANY in script or MANY in script:
        raise unresolved(script, name)
    if name == "sh" and (found := BASH_ONLY.search(script)):
        wrapped.runs_plainly = False
        raise Unproven(f"{quote(found[0].strip())} means something else to `sh`: use `bash -c`.")


def _powershell(wrapped: Wrapped, name: str, arguments: list[str], _stdin: str) -> None:
    line = " ".join(arguments)  # As PowerShell joins all that follows `-Command`.
    start = POWERSHELL_START.match(line)
    if not start or arguments[: start[0].count(" ")] != start[0].split():
        raise Unproven(f"{quote(name, *arguments[:2])} can't be checked: give the commands with `-NoProfile -Command`.")
    wrapped.script, wrapped.in_powershell = line[start.end() :], True
    if not is_known(line):
        raise unresolved(wrapped.script, name)


def _xargs(wrapped: Wrapped, name: str, arguments: list[str], stdin: str) -> None:
    call = _call(wrapped, name, arguments)
    wrapped.indirect = True
    command = call.operands or ["echo"]
    other_source = call.has("-a", "--arg-file") or set(call.values("-d", "--delimiter")) - {"\n", "\\n"}
    item = ANY if other_source else kind_of(one_of(stdin))
    placeholders = call.values("-I") + [value or "{}" for value in call.values("-i", "--replace")]
    for placeholder in placeholders:
        if not placeholder or not is_known(placeholder) or len(placeholders) > 1:
            raise unresolved(placeholder, name)
        # With -0, names on separate lines arrive as one item.
        many = MANY if call.has("-0", "--null") and MANY in stdin else ""
        wrapped.commands.append([word.replace(placeholder, item + many) for word in command])
    # A later -n or -L cancels -I.
    if not placeholders or call.has("-n", "-L", "--max-args", "--max-lines"):
        wrapped.commands.append([*command, item + MANY])


def _find(wrapped: Wrapped, name: str, arguments: list[str], _stdin: str) -> None:
    """Its arguments are an expression, in which each test or action is a word of its own."""
    options, wrapped.output, wrapped.indirect = RULES[name].options, NAME + MANY, True
    rest = iter(arguments)
    for word in rest:
        if word in ("-printf", "-ls", "-help", "--help", *FIND_COMMANDS):
            wrapped.output = ANY
        if word in FIND_COMMANDS:
            command: list[str] = []
            for part in rest:
                if part == ";" or (part == "+" and command[-1:] == ["{}"]):
                    break
                if ANY in part or (part[:1] in ";+" and not is_known(part)):  # It could be the closing `;`.
                    wrapped.doubts.append(unresolved(part, name))
                command.append(part)
            found = NAME + MANY if command and part == "+" else NAME
            wrapped.commands.append([part.replace("{}", found) for part in command])
        elif options.takes_value.get(word):
            value = next(rest, "")
            if MANY in value and not is_known(value.replace(MANY, "")):
                wrapped.doubts.append(unresolved(value, name))
        elif not is_known(word) and could_be_option(word):
            wrapped.doubts.append(unresolved(word, name))
        elif word.startswith("-") and word not in options.takes_value:
            effect = options.refused.get(word, "is not known to be read-only")
            wrapped.doubts.append(refusal([name, word], effect))


def _fd(wrapped: Wrapped, name: str, arguments: list[str], stdin: str) -> None:
    start = next((index for index, word in enumerate(arguments) if word in FD_COMMANDS), len(arguments))
    _call(wrapped, name, arguments[:start])
    if start == len(arguments):
        wrapped.output = output_of([name, *arguments], stdin)
        return
    wrapped.output, wrapped.indirect = ANY, True
    command = arguments[start + 1 :]
    if command[-1:] == [";"]:
        command.pop()
    for word in command:
        if word == ";" or ANY in word:  # After a `;` come more of fd's own options.
            raise unresolved(word, name)
    found = NAME if arguments[start] in ("-x", "--exec") else NAME + MANY
    filled = [FD_PLACEHOLDER.sub(found, word) for word in command]
    wrapped.commands.append(filled if filled != command else [*command, found])


# By the `then` field of the program's rule.
WRAPPERS: dict[str, Callable[[Wrapped, str, list[str], str], None]]
WRAPPERS = {"command": _prefix, "shell": _shell, "powershell": _powershell, "xargs": _xargs, "find": _find, "fd": _fd}
