"""Patterns such as `flask routes *`, which vouch for one program's run by its leading words."""

import re
import shlex
from collections.abc import Sequence
from itertools import takewhile

from workplans.shell.effects import Effect, Run
from workplans.shell.judge import Pattern, first_objection
from workplans.shell.operands import KINDS_OF_PROGRAM
from workplans.shell.programs import LAUNCHERS, PARENTS, RULES, base_name
from workplans.shell.values import Unproven, is_known, quote
from workplans.shell.walk import effects_of
from workplans.shell.wrappers import WRAPPERS

_TAKE_A_SCRIPT = KINDS_OF_PROGRAM["interpreters"] | {"sh", "bash", "zsh"}
_CONTAINERS = {"docker", "podman", "kubectl", "docker compose"}
_RUN_ANYTHING = (
    KINDS_OF_PROGRAM["shells"] | KINDS_OF_PROGRAM["run_lines"] | KINDS_OF_PROGRAM["run_commands"] | LAUNCHERS.keys()
) - _CONTAINERS
_RUNNING_VERBS = {"run", "run-script", "exec", "eval", "x", "dlx", "shell", "debug"}
_PLAIN_WORD = re.compile(r"[\w:./-]+")
_MOST_OFFERED_WORDS = 3


def read(text: str) -> Pattern:
    """Raises `Unproven`, saying why, unless it names one program that is not known to write or to run anything."""
    is_open = text.endswith(" *")
    effects = effects_of(text.removesuffix(" *"))
    runs = [effect for effect in effects if isinstance(effect, Run)]
    if not runs or not all(is_known(word) and "*" not in word for word in runs[0].words):
        raise Unproven("Give a command's leading words, with a `*` only as the last word.")
    words = runs[0].words
    for run in runs:
        if _runs_anything(run, is_open=is_open):
            raise Unproven(f"{quote(text)} would let any command run. Name the program and what it is to do.")
    others: list[Effect] = [effect for effect in effects if not isinstance(effect, Run)]
    if first_objection(others) or any(run.role != "wrapper" for run in runs[:-1]) or runs[0].variables:
        raise Unproven("Give one command, with no variable, redirect, pipe or list.")
    if base_name(runs[-1].words[0]) == "tidepool":
        raise Unproven("Which of Tidepool's own commands an agent may run is fixed.")
    objection = first_objection(effects_of(shlex.join(runs[-1].words)))
    if objection and objection.writes:
        raise Unproven(f"{objection} Only what reads can be allowed.")
    return Pattern(tuple(words), is_open)


def offered_for(words: Sequence[str]) -> str:
    """A narrow pattern that covers this run, or nothing."""
    launcher = next((name.split() for name in LAUNCHERS if name.split() == [base_name(words[0]), *words[1:2]]), [])
    rest = words[len(launcher) :]
    leading = list(takewhile(lambda word: _PLAIN_WORD.fullmatch(word) and word[0] != "-", rest))[:_MOST_OFFERED_WORDS]
    # The program's name alone would cover all that it can do.
    openings = [Pattern((*words[: len(launcher)], *leading), is_open=True)] if len(leading) > 1 else []
    for pattern in (*openings, Pattern(tuple(words), is_open=False)):
        try:
            if len(pattern.words) > 1 and read(str(pattern)) == pattern:
                return str(pattern)
        except Unproven:
            continue
    return ""


def _runs_anything(run: Run, *, is_open: bool) -> bool:
    name, arguments = base_name(run.words[0].lower().removesuffix(".exe")), run.words[1:]
    name = re.sub(r"(?<=[a-z])[\d.]+$", "", name) if name not in RULES else name  # as in python3.15
    then = RULES[name].then if name in RULES else ""  # it takes a command or a script, as `env` and `sed` do
    if run.role == "wrapper" and not then:  # such as `uv run`: the next run decides
        return name in KINDS_OF_PROGRAM["run_lines"] - {"npx"} or name == "eval"
    if name in _TAKE_A_SCRIPT:
        return not arguments or arguments[0].startswith(("-", "+", "/dev/")) or arguments[0] in _RUNNING_VERBS
    if name in _RUN_ANYTHING or (then in WRAPPERS) or (then and is_open):
        return True
    if not is_open:
        return False
    operands = [word for word in arguments if not word.startswith("-")]
    if name in _CONTAINERS and (_RUNNING_VERBS.intersection(operands) or operands in (["compose"], ["container"])):
        return True
    if name in PARENTS or name in _CONTAINERS or name in KINDS_OF_PROGRAM["run_scripts"]:
        return not arguments or arguments[0].startswith("-") or operands[-1] in _RUNNING_VERBS
    return bool(operands) and operands[-1] in _RUNNING_VERBS
