"""Whether a command line ran a step's verification, and whether its exit status speaks for it."""

import re
from collections import defaultdict
from collections.abc import Iterable
from enum import Enum, auto
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple

from workplans.shell import as_bash
from workplans.shell.effects import Doubt, Run, Status, locate
from workplans.shell.outline import LEFT_OUT, part_of
from workplans.shell.programs import RULES, base_name
from workplans.shell.values import MANY, is_known
from workplans.shell.walk import effects_with_tried
from workplans.shell.wrappers import is_try
from workplans.shell.writes import paths_written
from workplans.support.paths import Workspace, is_outside

LONGEST_COMMAND = 4000

Pipeline = tuple[tuple[str, ...], ...]  # The words of each command, in one standard spelling.

_CODE_SPAN = re.compile(r"(?:(?<!\w)(\w+):?\s{0,3})?`([^`]+)`")
# A code span after one of these words is what a command should show, or where.
_NOT_A_COMMAND_AFTER = re.compile(
    r"(?i)(print|return|show|output|say|give|expect|contain|report|include|list|exit|see)s?|in|of|to|from|is|no"
)
_A_FILE_OR_A_VALUE = re.compile(r"\d.*|-.*|(?!\./)\S*\.\w{1,5}")
_LEAD_IN = re.compile(r"(?i)^(run:?|\$) +")
_EXPECTATION = re.compile(r"(?i)[,;]? (should |must |still )?(pass(es)?|succeeds?|is green|exits? (with )?0)\.?$")
# A check that is written for PowerShell, as `pytest tests\unit` is: bash would drop the backslash.
_FOR_WINDOWS = re.compile(r"""\$env:|[^'"]*([\w.]\\[A-Za-z_]|\.\\\.)""")
_SETUP = ("cd", "pushd", "popd", "set", "export")
# With other options, as in `uv run --python 3.9`, a launcher makes it another check.
_PLAIN_LAUNCHERS = {"uv run", "poetry run", "pdm run", "bundle exec", "python -m", "npx", "exec", "nohup", "eval"}
_PYTHON_PLACE = re.compile(r"^\S*env/bin/|(?<=\bpython)3$")
_TEST_RUNNERS = (("pytest",), ("unittest",), ("go", "test"), ("cargo", "test"))
# Options of a test runner that change neither which tests must pass nor its exit status.
_COSMETIC = re.compile(
    r"-[qvxs]+|-r[aAfEs]+|--(quiet|verbose|exitfirst|failfast|no-header|no-color|(tb|color|maxfail|durations)=.+)"
)
_STASH = re.compile(r"(?:-[Cc] \S+ |--\S+ )*stash(?: (?P<pop>pop|apply)\b| push\b| save\b| -|$)")
_TRY = re.compile(r"""\btidepool['"]*\s+try\b""")
_SWITCH = re.compile(r"(?:-[Cc] \S+ |--\S+ )*(?:checkout|switch|restore)\b(?!.* -[bBcC]\b)")
_CONTENTS = (
    (re.compile(r"""(?ms)(<<-? ?\\?['"]?(\w+)[^\n]*\n).*?^(\t*\2)$"""), r"\1…\n\3"),
    (re.compile(r"""(?s)(?:'[^']*'|"(?:[^"\\]|\\.)*"|\\['"])+"""), "'…'"),
)
_MOST_CONTENTS = 40
_WORD = re.compile(r"""[^\s;&|<>()'"`=]+""")
_MOST_TRIALS = 200
_TRIMMERS = ("tail", "tee", "cat")


class Command(NamedTuple):
    """One of a verification's commands. A folder or a variable that it does not give may be any."""

    pipeline: Pipeline
    folder: str = ""
    variables: frozenset[tuple[str, str]] = frozenset()

    def is_narrower_than(self, other: "Command") -> bool:
        gives_more = self.variables >= other.variables and bool(self.folder or not other.folder)
        return self != other and self.pipeline == other.pipeline and gives_more


class Seen(NamedTuple):
    command: Command
    is_shown: bool
    """The line's exit status speaks for it. `pytest | grep x` and `pytest || true` succeed whatever pytest does."""
    is_exact: bool
    then_written: tuple[str, ...] = ()
    """The files that the line evidently writes afterwards, from the root."""


class Stash(Enum):
    PUSH = auto()
    POP = auto()


class Wanted:
    """The commands of all of a plan's verifications. A run counts for those that describe it most closely."""

    def __init__(self, verifications: Iterable[str]) -> None:
        self._by_text = {text.strip("` "): commands_in(text) for text in verifications}
        self._by_start: defaultdict[tuple[str, ...], dict[Command, None]] = defaultdict(dict)
        for command in chain.from_iterable(self._by_text.values()):
            self._by_start[command.pipeline[0]][command] = None

    def in_line(self, line: str, cwd: str = "", root: str = "", *, tried: bool = False) -> list[Seen | Stash]:
        """What the line runs of them, and its uses of `git stash`, in order. `cwd` is from the root.

        It is either what runs inside `tidepool try`, or what runs outside it.
        """
        pipelines, trusted = _pipelines(line)
        verbatim = self._by_text.get(line.strip(), ())
        found: list[Seen | Stash] = []
        switches = [place for place, runs in enumerate(pipelines) if _git(_SWITCH, runs[0].words)]
        for place, runs in enumerate(pipelines):
            if switches and switches[0] < place < switches[-1] and not (verbatim or _stash(runs[0].words)):
                continue  # as in `git checkout main && pytest && git checkout -`, which checks other files
            # After these, the line can succeed without the commands that follow, or whatever they do.
            trusted = trusted and runs[0].words != ["exit", "0"] and not _traps_with_exit(runs[0].words)
            if any(map(is_try, runs[0].context.via)) != tried:
                continue
            matches = self._matches(runs, _places(runs[0].folder, cwd, root), root)
            for command, is_exact in matches.items():
                shown = runs[len(command.pipeline) - 1].context.status == Status.SHOWN or is_trimmed(line)
                written = () if verbatim else _written_after(runs[-1], line, cwd, root)
                found.append(Seen(command, command in verbatim or (shown and trusted), is_exact, written))
            if not matches and (stash := _stash(runs[0].words)):
                found.append(stash)
        unread = Command(((line.strip(),),))
        is_unread = unread in verbatim and not _pipelines(line)[1] and has_try(line) == tried
        return [*found, Seen(unread, True, True)] if is_unread else found

    def without_contents(self, line: str, cwd: str, root: str) -> str:
        """The line without the here-documents and quoted texts that no check needs, since they may be code."""
        found = self.in_line(line, cwd, root)
        if line.strip() in self._by_text:
            return line
        for pattern, instead in _CONTENTS:
            for text in reversed(list(islice(pattern.finditer(line), _MOST_CONTENTS))):
                shorter = line[: text.start()] + text.expand(instead) + line[text.end() :]
                if self.in_line(shorter, cwd, root) == found:
                    line = shorter
        return line

    def outlined(self, line: str, cwd: str, root: str, *, tried: bool = False) -> str:
        """The line with `…` for each word that is not the plan's or the parser's own, and that no check needs.

        It shows of the checks just what the whole line does. A line that is too tangled for that shows nothing.
        """

        def meaning(text: str) -> object:
            return self.in_line(text, cwd, root, tried=tried), tried and count_in(text)

        def without(words: list[re.Match[str]]) -> str:
            starts = {word.start() for word in words}
            return _WORD.sub(lambda word: LEFT_OUT if word.start() in starts else word[0], line)

        safe = set(_WORD.findall(" ".join([*self._by_text, *map(part_of, _effects(line))])))
        whole, dropped = meaning(line), list[re.Match[str]]()
        groups = [[word for word in _WORD.finditer(line) if word[0] not in safe]]
        for _ in range(_MOST_TRIALS):
            group = groups.pop()
            if meaning(without(dropped + group)) == whole:
                dropped += group
            elif len(group) > 1:
                groups += [group[: len(group) // 2], group[len(group) // 2 :]]
            if not groups:
                return without(dropped)
        return LEFT_OUT

    def _matches(self, runs: list[Run], places: set[str], root: str) -> dict[Command, bool]:
        spelled, variables = tuple(map(_spelling, runs)), frozenset(runs[0].variables.items())
        matches = {}
        for command in self._by_start.get(spelled[0], ()):
            is_there = Workspace(root).locate(command.folder or ".") in places
            is_anywhere = not command.folder and not (root and all(map(is_outside, places)))
            is_same = spelled[: len(command.pipeline)] == command.pipeline and command.variables <= variables
            if is_same and (is_there or is_anywhere):
                matches[command] = is_there and command.variables == variables
        return {one: exact for one, exact in matches.items() if not any(each.is_narrower_than(one) for each in matches)}


def _places(folder: str, cwd: str, root: str) -> set[str]:
    """Where a program ran, from the root. A client whose shell keeps its folder may give the one after the line."""
    places = {Workspace(root).locate(locate(cwd or ".", folder or "."))}
    if f"/{cwd}".endswith(f"/{folder}") or set(folder.split("/")) == {".."}:
        places.add(cwd or ".")
    return places


def _written_after(run: Run, line: str, cwd: str, root: str) -> tuple[str, ...]:
    effects = _effects(line)
    later = effects[effects.index(run) + 1 :]
    return tuple(Workspace(root).locate(locate(cwd or ".", path)) for path in paths_written(later))


def _git(subcommand: re.Pattern[str], words: list[str]) -> re.Match[str] | None:
    return subcommand.match(" ".join(words[1:])) if base_name(words[0]) == "git" else None


def _stash(words: list[str]) -> Stash | None:
    if not (found := _git(_STASH, words)):
        return None
    return Stash.POP if found["pop"] else Stash.PUSH


def has_try(line: str) -> bool:
    return bool(_TRY.search(line))


def count_in(line: str) -> int:
    """How many commands the line runs. A pipeline is one."""
    return len(_pipelines(line)[0])


def is_verbatim(verification: str, command: str) -> bool:
    return verification.strip("` ") == command.strip()


def is_trimmed(command: str) -> bool:
    """Whether the line is one command piped into `tail` or the like, so that it ends with that command's summary."""
    pipelines, _ = _pipelines(command)
    if len(pipelines) != 1:
        return False
    first, *filters = pipelines[0]
    return first.context.status == Status.PIPED and bool(filters) and all(run.words[0] in _TRIMMERS for run in filters)


@lru_cache(maxsize=2048)
def commands_in(verification: str) -> tuple[Command, ...]:
    """A verification is a command, or a sentence with commands in code spans."""
    text = verification.strip()[:LONGEST_COMMAND]
    lines = [
        span
        for word, span in _CODE_SPAN.findall(text)
        if not (_NOT_A_COMMAND_AFTER.fullmatch(word) or _A_FILE_OR_A_VALUE.fullmatch(span))
    ] or [_EXPECTATION.sub("", _LEAD_IN.sub("", text.strip("`")))]
    return tuple(check for line in lines for check in _checks_in(line))


def _traps_with_exit(words: list[str]) -> bool:
    return words[0] == "trap" and any("exit" in word for word in words[1:2])


def _checks_in(line: str) -> list[Command]:
    pipelines, is_whole = _pipelines(as_bash(line, "powershell") if _FOR_WINDOWS.match(line) else line)
    if not is_whole:  # it is then one check, which only the very same text runs
        return [Command(((line,),))]
    return [
        Command(tuple(map(_spelling, runs)), runs[0].folder, frozenset(runs[0].variables.items())) for runs in pipelines
    ]


_effects = lru_cache(maxsize=1024)(effects_with_tried)


@lru_cache(maxsize=1024)
def _pipelines(line: str) -> tuple[list[list[Run]], bool]:
    """The programs that do the line's work, grouped by their pipes, and whether all of the line was understood."""
    effects = _effects(line)
    pipelines: list[list[Run]] = []
    for run in effects:
        if not isinstance(run, Run) or run.role == "wrapper" or run.context.status == Status.INDIRECT:
            continue
        if run.context.after_pipe and pipelines:
            pipelines[-1].append(run)
        elif run.words[0] not in _SETUP:
            pipelines.append([run])
    return pipelines, not any(isinstance(effect, Doubt) and effect.unread for effect in effects)


def _spelling(run: Run) -> tuple[str, ...]:
    """One spelling for `uv run pytest -x`, `timeout 60 .venv/bin/python3 -m pytest -q` and `pytest`."""
    context = run.context
    words = tuple(_PYTHON_PLACE.sub("", word) for word in run.words)
    is_test_runner = words[:1] in _TEST_RUNNERS or words[:2] in _TEST_RUNNERS
    return (
        *(["!"] if context.negated else []),
        *(word for wrapper in context.via if _changes_the_check(wrapper) for word in wrapper),
        *(word for word in words if not (_COSMETIC.fullmatch(word) if is_test_runner else word == "--verbose")),
        # `pytest $A` is not `pytest $B`, though both values are unknown.
        *(() if is_known("".join(words).replace(MANY, "")) else (word.replace('"', "") for word in context.unknown)),
        *([context.input] if context.input not in ("", "</dev/null") else []),
    )


def _changes_the_check(wrapper: tuple[str, ...]) -> bool:
    rule = RULES.get(base_name(wrapper[0]))
    if is_try(wrapper) or (rule and rule.then):  # `env`, `timeout`, `bash -c` and the like
        return False
    return " ".join(_PYTHON_PLACE.sub("", word) for word in wrapper) not in _PLAIN_LAUNCHERS
