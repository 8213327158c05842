"""Whether a command line ran a step's verification, and whether its exit status speaks for it."""

import re
from functools import lru_cache

from workplans.shell import effects_of
from workplans.shell.effects import Doubt, Run, Status
from workplans.shell.programs import RULES, base_name
from workplans.shell.values import MANY, is_known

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
_SETUP = ("cd", "pushd", "popd", "set")
# With other options, as in `uv run --python 3.9`, a launcher makes it another check.
_PLAIN_LAUNCHERS = {"uv run", "poetry run", "pdm run", "bundle exec", "python -m", "npx", "exec", "nohup", "eval"}
_PYTHON_PLACE = re.compile(r"^\S*env/bin/|(?<=\bpython)3$")
_TEST_RUNNERS = (("pytest",), ("unittest",), ("go", "test"), ("cargo", "test"))
# Options of a test runner that change neither which tests must pass nor its exit status.
_COSMETIC = re.compile(
    r"-[qvxs]+|-r[aAfEs]+|--(quiet|verbose|exitfirst|failfast|no-header|no-color|(tb|color|maxfail|durations)=.+)"
)
_TRIMMERS = ("tail", "tee", "cat")


def outcomes(verification: str, command: str, succeeded: bool | None) -> dict[Pipeline, bool | None]:
    """For each of the verification's commands that the line holds: whether it passed, or None if hidden.

    `pytest | grep x` and `pytest || true` succeed whatever pytest does, so they show nothing.
    """
    checks = commands_in(verification)
    if is_verbatim(verification, command):
        return dict.fromkeys(checks, succeeded)
    pipelines, trusted = _pipelines(command)
    found: dict[Pipeline, bool | None] = {}
    for runs in pipelines:
        # After these, the line can succeed without the commands that follow, or whatever they do.
        trusted = trusted and runs[0].words != ["exit", "0"] and not _traps_with_exit(runs[0].words)
        spelled = tuple(map(_spelling, runs))
        for check in checks:
            if spelled[: len(check)] == check:
                shown = runs[len(check) - 1].context.status == Status.SHOWN or is_trimmed(command)
                found[check] = succeeded if shown and trusted else None
    return found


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
def commands_in(verification: str) -> tuple[Pipeline, ...]:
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


def _checks_in(line: str) -> list[Pipeline]:
    pipelines, is_whole = _pipelines(line)
    # A line that is only partly understood is one check, which only the very same text runs.
    return [tuple(map(_spelling, runs)) for runs in pipelines] if is_whole else [((line,),)]


@lru_cache(maxsize=64)
def _pipelines(line: str) -> tuple[list[list[Run]], bool]:
    """The programs that do the line's work, grouped by their pipes, and whether all of the line was understood."""
    effects = effects_of(line)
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
    if rule and rule.then:  # `env`, `timeout`, `bash -c` and the like
        return False
    return " ".join(_PYTHON_PLACE.sub("", word) for word in wrapper) not in _PLAIN_LAUNCHERS
