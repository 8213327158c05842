"""Finding Tidepool's own commands in a command line, however they are spelled."""

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from typing import NamedTuple

from tidepool.protocol import commands, controls
from tidepool.protocol.clients import NAMES
from workplans.shell import effects_of
from workplans.shell.effects import Doubt, Effect, Run, locate
from workplans.shell.operands import KINDS_OF_PROGRAM
from workplans.shell.programs import PROGRAMS, RULES, base_name
from workplans.shell.values import MANY, PIPE, is_known
from workplans.shell.writes import WRITERS, paths_written

_SHELLS, _INTERPRETERS = KINDS_OF_PROGRAM["shells"], KINDS_OF_PROGRAM["interpreters"]
_RUN_LINES = KINDS_OF_PROGRAM["run_lines"]
_RUN_NOTHING = ({name for name in PROGRAMS if name in RULES} | WRITERS.keys() | KINDS_OF_PROGRAM["run_nothing"]) - (
    _SHELLS | _INTERPRETERS | _RUN_LINES
)
_TIDEPOOL = re.compile(
    r"(?:.*/|-\w*m)?tidepool(?:-workplans)?(?:\.exe|\.__main__|\.cli|/__main__\.py|/|[@=\[].*)?", re.IGNORECASE
)
_DJANGO = re.compile(r"(?:.*/|-\w*m)?(?:(manage)(?:\.py)?|django(?:-admin)?(?:\.py)?)")
_HARMLESS_IN_DJANGO = {"test", "check", "makemigrations", "help", "version", "--version"}
_SERVERS = {"gunicorn", "uvicorn", "daphne", "hypercorn", "granian"}
# These run an argument only when another argument says so.
_RUN_WITH = {
    "git": re.compile(r"alias\.|(?:-x|--exec|foreach|bisect)$"),
    "find": re.compile("-ok"),
    **dict.fromkeys(("npm", "pnpm", "yarn"), re.compile("(?:exec|dlx|x)$")),
}
_SWITCHES_HOOKS = re.compile(r"config set .*hooks|features disable .*hooks|hooks (?:disable|uninstall)", re.IGNORECASE)
_MOST_NESTED = 3
_MOST_LINES = 8


class Use(NamedTuple):
    shown: str
    sets_up: str | None = None
    """For a change to the hook's settings, the client, or empty if that is not known."""
    manage_py_in: str | None = None
    """It counts only if this folder's manage.py is Tidepool's."""


class Line:
    def __init__(self, text: str, effects: list[Effect], depth: int = 0) -> None:
        self.text, self.effects, self._depth = text, effects, depth
        self._runs = [effect for effect in effects if isinstance(effect, Run)]
        self._doubtful = [run for run in self._runs if _may_run_an_argument(run)]
        self._written = {posixpath.basename(path) for path in paths_written(effects)} if self._doubtful else set()

    def uses(self) -> Iterator[Use]:
        for run in self._runs:
            yield from self._used_by(run, run.words)
        for run in self._doubtful:
            if run.role != "builtin":
                # It may be a wrapper that Tidepool doesn't know, such as `setsid`.
                wraps = run.role != "wrapper" or run.words[0] not in ("uv", "uvx", "poetry", "pdm", "pipx")
                for start in range(1, len(run.words) * (wraps or "".join(run.words[2:3]).startswith("-"))):
                    yield from self._used_by(run, run.words[start : start + 20], certain=False)
        for text in self.unread:
            if shown := controls.command_in(text):
                yield Use(shown)
            if shown := controls.set_up_in(text):
                yield Use(shown, sets_up="")
        for line in self.inner_lines:
            yield from line.uses()

    @cached_property
    def unread(self) -> list[str]:
        """What may run, but can only be searched as text: an interpreter's code, or a line that hides what it runs."""
        if (
            any(isinstance(effect, Doubt) and effect.unread for effect in self.effects)
            or any(map(self._runs_unseen_text, self._doubtful))
            or len(lines := self._lines_given()) > (_MOST_LINES if self._depth < _MOST_NESTED else 0)
            or not all(map(is_known, lines))
        ):
            return [self.text, *(" ".join(run.words) for run in self._runs)]
        return [text for run in self._doubtful if _name(run) in _INTERPRETERS for text in _code(run)]

    @cached_property
    def inner_lines(self) -> list["Line"]:
        """Command lines that are given to another program, as in `ssh host '…'`."""
        lines = self._lines_given()[:_MOST_LINES] if self._depth < _MOST_NESTED else []
        return [Line(text, effects_of(text, HOME="~", PWD="."), self._depth + 1) for text in lines]

    def _lines_given(self) -> list[str]:
        lines = []
        for run in self._doubtful:
            name = _name(run)
            takes_lines = name in _RUN_LINES or name == "git"
            if takes_lines or not (name in _INTERPRETERS or run.role == "wrapper"):
                for before, word in zip(run.words, run.words[1:], strict=False):
                    if name == "alias":
                        lines.append(f"{word.partition('=')[2]} $1")
                    elif " " in word and (takes_lines or re.fullmatch(r"-\w*c|--command|--run", before)):
                        lines.append(re.sub(r"^(?:-S|--?[\w-]+=|alias\.\w+=)?!?", "", word).replace(MANY, ""))
        return lines

    def _runs_unseen_text(self, run: Run) -> bool:
        name, context = _name(run), run.context
        if not is_known(name) or name in self._written:
            return True
        if name in _SHELLS or name in _INTERPRETERS or name == "eval":
            operands = [word for word in run.words[1:] if not word.startswith("-")]
            script = operands[0] if operands and "-s" not in run.words and "-" not in run.words else "/dev/stdin"
            if script == "/dev/stdin":
                return not context.document and bool(context.after_pipe or context.input)
            is_unknown = not is_known(" ".join(operands) if name == "eval" else script)
            return is_unknown or script == PIPE or posixpath.basename(script) in self._written
        return name in _RUN_LINES and bool(context.after_pipe or context.document)

    def _used_by(self, run: Run, words: list[str], *, certain: bool = True) -> Iterator[Use]:
        """If the first word is a program of Tidepool's. Unless that is `certain`, it may be only an argument."""
        program, arguments = words[0].replace(MANY, ""), [word for word in words[1:] if word != "--"]
        name, first = posixpath.basename(program), arguments[0] if arguments else ""
        if _TIDEPOOL.fullmatch(program) or (MANY in words[0] and name.strip("*") and fnmatchcase("tidepool", name)):
            if _asks_for_help(words[1:]):
                return
            if first in commands.SETTING_UP:
                clients = [word.lower() for word in arguments if word.lower() in NAMES]
                yield from (Use(f"tidepool {first}", sets_up=client) for client in clients or [""])
            elif first in commands.FOR_PEOPLE or (not is_known(first) and (certain or _name(run) == "python")):
                yield Use(f"tidepool {first if is_known(first) else '…'}")
        elif certain and (not is_known(name) or name in self._written):
            named = "tidepool" in self.text.lower() and first in commands.FOR_PEOPLE + commands.SETTING_UP
            if (named or first in ("user", "agent")) and not _asks_for_help(words[1:]):
                yield Use(f"tidepool {first}")
        elif django := _DJANGO.fullmatch(program):
            if first and first not in _HARMLESS_IN_DJANGO and not _asks_for_help(words[1:]):
                if "tidepool.settings" in " ".join([*arguments, *run.variables.values()]):
                    yield Use(f"{name} {first}")
                elif django[1]:
                    yield Use(f"manage.py {first}", manage_py_in=locate(run.folder, posixpath.dirname(program) or "."))
        elif name in _SERVERS and any(word.startswith("tidepool.asgi") for word in arguments):
            yield Use(f"{name} tidepool.asgi")
        elif name in NAMES:
            changes = first == "mcp" and {"remove", "rm", "add", "add-json", "disable"}.intersection(arguments[1:2])
            of_ours = any(word.lower() == "tidepool" or not is_known(word) for word in arguments)
            if (changes and of_ours) or _SWITCHES_HOOKS.match(" ".join(arguments)):
                yield Use(" ".join([name, *arguments[:2]]), sets_up=name)


def _may_run_an_argument(run: Run) -> bool:
    name = _name(run)
    return any(map(_RUN_WITH[name].match, run.words)) if name in _RUN_WITH else name not in _RUN_NOTHING


def _name(run: Run) -> str:
    name = base_name(run.words[0]).removesuffix(".exe")
    return "python" if name.startswith("python") else name


def _asks_for_help(arguments: list[str]) -> bool:
    """After another option, `--help` may be that option's value, and an unknown word may be such an option."""
    first_option = next((word for word in arguments if word.startswith("-") or not is_known(word)), "")
    return first_option in ("--help", "-h")


def _code(run: Run) -> list[str]:
    """The code that an interpreter is given in the line. The arguments of a script or a module are not code."""
    if _name(run) == "awk":
        return [word for word in run.words[1:] if "system" in word or "|" in word or "getline" in word]
    pairs = zip(run.words, run.words[1:], strict=False)
    given = [word for before, word in pairs if re.fullmatch(r"-[A-Za-z]*[cepEr]|--eval|eval", before)]
    return [*given, *(word[2:] for word in run.words if re.match(r"-[ce]\S*\s", word)), run.context.document]
