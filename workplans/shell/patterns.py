"""Patterns such as `flask routes *`, which vouch for one program's run by its leading words."""

import re
import shlex
from collections.abc import Sequence
from itertools import takewhile

from workplans.shell import as_bash
from workplans.shell.effects import Effect, Run
from workplans.shell.judge import Pattern, first_objection, is_dry_run
from workplans.shell.operands import KINDS_OF_PROGRAM
from workplans.shell.programs import LAUNCHERS, PARENTS, RULES, base_name, find_rule
from workplans.shell.values import Unproven, is_known, quote
from workplans.shell.walk import effects_of
from workplans.shell.wrappers import WRAPPERS

_TAKE_A_SCRIPT = KINDS_OF_PROGRAM["interpreters"] | {"sh", "bash", "zsh"}
_CONTAINERS = {"docker", "podman", "kubectl", "docker compose"}
_RUN_ANYTHING = (
    KINDS_OF_PROGRAM["shells"] | KINDS_OF_PROGRAM["run_lines"] | KINDS_OF_PROGRAM["run_commands"] | LAUNCHERS.keys()
) - _CONTAINERS
_RUNNING_VERBS = {"run", "run-script", "exec", "eval", "x", "dlx", "debug", "task", "develop"}
# These subcommands take code or commands, from an argument or their input, as in `python manage.py shell`.
_PROMPTS = {"shell", "shell_plus", "dbshell", "console", "repl", "tinker", "runner", "ssh", "foreach"}
# An admin may still type a pattern with one of these, but is not offered it.
_CHANGING_VERB = re.compile(
    r"""(?ix) (add|apply|checkout|clean|cp|create|delete|deploy|destroy|download|drop|expire|fix|install|lock|migrate
    |makemigrations|mv|prune|publish|pull|purge|push|put|remove|reset|restart|restore|rm|set|start|stop|sync|tidy
    |uninstall|unset|update|upgrade|use) ([-:].*)?"""
)
_CMDLET = re.compile(r"[A-Z][a-z]+-[A-Z]")
_PLAIN_WORD = re.compile(r"[\w:./-]+")
_OFFERED_WORDS, _MOST_OFFERED_WORDS, _MOST_WORDS = 3, 5, 50


def read(text: str) -> Pattern:
    """Raises `Unproven`, saying why, unless it names one program that is not known to write or to run anything."""
    is_open = text.endswith(" *")
    effects = effects_of(text.removesuffix(" *"))
    runs = [effect for effect in effects if isinstance(effect, Run)]
    if not runs or not all(is_known(word) and "*" not in word for word in runs[0].words):
        raise Unproven("Give a command's leading words, with a `*` only as the last word.")
    words = runs[0].words
    if any(len(run.words) > _MOST_WORDS for run in runs):
        raise Unproven(f"Give at most {_MOST_WORDS} words.")
    for run in runs:
        if not _hands_on(run) and _runs_anything(run.words, is_open=is_open):
            raise Unproven(f"{quote(text)} would let any command run. Name the program and what it is to do.")
    others: list[Effect] = [effect for effect in effects if not isinstance(effect, Run)]
    if first_objection(others) or any(run.role != "wrapper" for run in runs[:-1]) or runs[0].variables:
        raise Unproven("Give one command, with no variable, redirect, pipe or list.")
    if base_name(runs[-1].words[0]) == "tidepool":
        raise Unproven("Which of Tidepool's own commands an agent may run is fixed.")
    line = shlex.join(runs[-1].words)
    objection = first_objection(effects_of(as_bash(line, "powershell" if _CMDLET.match(line) else "bash")))
    if objection and objection.writes:
        raise Unproven(f"{objection} Only what reads can be allowed.")
    if is_open:
        _check_opening(words)
    return Pattern(tuple(words), is_open)


def offered_for(words: Sequence[str]) -> str:
    """A narrow pattern that covers this run, or nothing."""
    launcher = next((name.split() for name in LAUNCHERS if name.split() == [base_name(words[0]), *words[1:2]]), [])
    rest = words[len(launcher) :]
    leading = list(takewhile(lambda word: _PLAIN_WORD.fullmatch(word) and word[0] != "-", rest))[:_MOST_OFFERED_WORDS]
    if any(map(_CHANGING_VERB.fullmatch, leading)) and not is_dry_run(words):
        return ""
    # The program's name alone would cover all that it can do. More words are taken only if fewer are not accepted.
    lengths = range(max(2, min(len(leading), _OFFERED_WORDS)), len(leading) + 1) if not is_dry_run(words) else ()
    openings = [Pattern((*words[: len(launcher)], *leading[:length]), is_open=True) for length in lengths]
    for pattern in (*openings, Pattern(tuple(words), is_open=False)):
        try:
            if len(pattern.words) > 1 and read(str(pattern)) == pattern:
                return str(pattern)
        except Unproven:
            continue
    return ""


def _check_opening(words: list[str]) -> None:
    """Where the built-in list has already picked out what reads, a `*` would add what it left out."""
    name = " ".join([base_name(words[0]), *_operands(words)])
    if name in PARENTS:
        raise Unproven(f"That would cover all that {quote(name)} can do. Name one of its subcommands.")
    try:
        name, rule, arguments = find_rule(words)
    except Unproven:
        return
    if not rule.takes_anything and not (arguments and first_objection(effects_of(shlex.join(words)))):
        raise Unproven(f"{quote(name)} already passes where it only reads. Give a whole command, with no `*`.")


def _operands(words: list[str]) -> list[str]:
    return [word for word in words[1:] if not word.startswith("-")]


def _name(word: str) -> str:
    name = base_name(re.sub(r"\.(exe|cmd)$", "", word.lower()))
    return name if name in RULES else re.sub(r"(?<=[a-z])[\d.]+$", "", name)  # as in python3.15


def _hands_on(run: Run) -> bool:
    """Whether it is a launcher such as `uv run`, so that the next run decides."""
    name = _name(run.words[0])
    takes_a_line = name in KINDS_OF_PROGRAM["run_lines"] - {"npx"} or name == "eval"
    return run.role == "wrapper" and not takes_a_line and not (name in RULES and RULES[name].then)


def _runs_anything(words: list[str], *, is_open: bool) -> bool:
    name, arguments, operands = _name(words[0]), words[1:], _operands(words)
    then = RULES[name].then if name in RULES else ""  # it takes a command or a script, as `env` and `sed` do
    if _PROMPTS.intersection(operands) or (is_open and words[-1] in ("--", "-c")):
        return True
    if name in _TAKE_A_SCRIPT:
        if not arguments or arguments[0].startswith(("-", "+", "/dev/")) or arguments[0] in _RUNNING_VERBS:
            return True
        return _runs_anything(arguments, is_open=is_open)
    if name in _RUN_ANYTHING or (then in WRAPPERS) or (then and is_open):
        return True
    if is_open and name in _CONTAINERS and _RUNNING_VERBS.intersection(operands):
        return True
    is_a_family = name in PARENTS or name in _CONTAINERS or name in KINDS_OF_PROGRAM["run_scripts"]
    if is_open and is_a_family and (not arguments or arguments[0].startswith("-")):
        return True
    verb = next((place for place, word in enumerate(words) if place and word in _RUNNING_VERBS), None)
    if verb is None and not (arguments and name in KINDS_OF_PROGRAM["run_scripts"]):
        return False
    # What it is to run, as in `pnpm exec bash` and `yarn node`. Any option before that may have a value.
    command = words[(verb or 0) + 1 :]
    while command and command[0].startswith("-"):
        command = command[1 if "=" in command[0] or command[0] == "--" else 2 :]
    return _runs_anything(command, is_open=is_open) if command else is_open
