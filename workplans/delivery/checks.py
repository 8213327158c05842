"""Whether a command line ran a step's verification, and whether its exit status speaks for it."""

import re
import shlex
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

LONGEST_COMMAND = 4000

Pipeline = tuple[str, ...]

_CODE_SPAN = re.compile(r"(?:(?<!\w)(\w+):?\s{0,3})?`([^`]+)`")
# A code span after one of these words is what a command should show, or where.
_NOT_A_COMMAND_AFTER = re.compile(
    r"(?i)(print|return|show|output|say|give|expect|contain|report|include|list|exit|see)s?|in|of|to|from|is|no"
)
_A_FILE_OR_A_VALUE = re.compile(r"\d.*|-.*|(?!\./)\S*\.\w{1,5}")
_LEAD_IN = re.compile(r"(?i)^(run:?|\$) +")
_EXPECTATION = re.compile(r"(?i)[,;]? (should |must |still )?(pass(es)?|succeeds?|is green|exits? (with )?0)\.?$")
# Quoted and escaped text is matched only so that it is stepped over.
_COMMENT = re.compile(r"""('[^']*'|"(?:[^"\\]|\\.)*"|\\.)|(?<!\S)#.*""")
_PREFIX = re.compile(r"[A-Za-z_]\w*=.*|time|env", re.DOTALL)
_SEPARATORS = ("&&", "||", ";", "&", "")
_LAUNCHERS = {("uv", "run"), ("poetry", "run"), ("pdm", "run"), ("bundle", "exec"), ("python", "-m"), ("npx",)}
_PYTHON_PLACE = re.compile(r"^\S*env/bin/|(?<=\bpython)3$")
_TEST_RUNNERS = (("pytest",), ("unittest",), ("go", "test"), ("cargo", "test"))
# Options of a test runner that change neither which tests must pass nor its exit status.
_COSMETIC = re.compile(
    r"-[qvxs]+|-r[aAfEs]+|--(quiet|verbose|exitfirst|failfast|no-header|no-color|(tb|color|maxfail|durations)=.+)"
)
_TRIMMERS = ("tail", "tee", "cat")


class _Part(NamedTuple):
    pipeline: Pipeline
    separator: str  # the one after it


def outcomes(verification: str, command: str, succeeded: bool | None) -> dict[Pipeline, bool | None]:
    """For each of the verification's commands that the line holds: whether it passed, or None if hidden.

    `pytest | grep x` and `pytest || true` succeed whatever pytest does, so they show nothing.
    """
    checks, parts = commands_in(verification), _parts(command)
    if is_verbatim(verification, command):
        return dict.fromkeys(checks, succeeded)
    found: dict[Pipeline, bool | None] = {}
    for place, (pipeline, _) in enumerate(parts):
        for check in checks:
            extra = pipeline[len(check) :]
            if pipeline[: len(check)] == check and extra[:1] in ((), ("|",)):
                shown = _decides_status(parts, place) and (not extra or "pipefail" in command or is_trimmed(command))
                found[check] = succeeded if shown else None
    return found


def is_verbatim(verification: str, command: str) -> bool:
    return verification.strip("` ") == command.strip()


def is_trimmed(command: str) -> bool:
    """Whether the line is one command piped into `tail` or the like, so that it ends with that command's summary."""
    pipelines = _pipelines(_parts(command))
    if len(pipelines) != 1:
        return False
    filters = [word for before, word in pairwise(pipelines[0]) if before == "|"]
    return bool(filters) and all(word in _TRIMMERS for word in filters)


@lru_cache(maxsize=2048)
def commands_in(verification: str) -> tuple[Pipeline, ...]:
    """A verification is a command, or a sentence with commands in code spans."""
    text = verification.strip()[:LONGEST_COMMAND]
    lines = [
        span
        for word, span in _CODE_SPAN.findall(text)
        if not (_NOT_A_COMMAND_AFTER.fullmatch(word) or _A_FILE_OR_A_VALUE.fullmatch(span))
    ] or [_EXPECTATION.sub("", _LEAD_IN.sub("", text.strip("`")))]
    return tuple(pipeline for line in lines for pipeline in _pipelines(_parts(line)))


def _pipelines(parts: tuple[_Part, ...]) -> tuple[Pipeline, ...]:
    return tuple(pipeline for pipeline, _ in parts if pipeline[0] != "cd")


def _decides_status(parts: tuple[_Part, ...], place: int) -> bool:
    may_be_skipped = place > 0 and parts[place - 1].separator == "||"
    chained = all(part.separator == "&&" for part in parts[place:-1])
    return chained and not may_be_skipped and parts[-1].separator != "&"


@lru_cache(maxsize=64)
def _parts(line: str) -> tuple[_Part, ...]:
    line = _COMMENT.sub(r"\1", line).replace("\\\n", " ")
    lexer = shlex.shlex(line, posix=True, punctuation_chars=";&|<>\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    try:
        tokens = list(lexer)
    except ValueError:
        return ()
    parts: list[_Part] = []
    words: list[str] = []
    for token in [*tokens, "\n"]:
        if token and (separator := token.strip("\n")) in _SEPARATORS:
            if pipeline := _canonical(_essentials(words)):
                parts.append(_Part(pipeline, separator))
            words = []
        else:
            words.append(token)
    return tuple(parts)


def _essentials(words: list[str]) -> Pipeline:
    """The words less redirects, variables set for the command, and `time` or `timeout` round it."""
    kept: list[str] = []
    remaining = iter(words)
    for word in remaining:
        if word in (">", ">>", ">&", "&>", "&>>"):
            next(remaining, None)
            if kept and kept[-1] in ("1", "2"):
                kept.pop()
        elif not kept and word == "timeout":
            next(remaining, None)
        elif kept or not _PREFIX.fullmatch(word):
            kept.append(word)
    return tuple(kept)


def _canonical(words: Pipeline) -> Pipeline:
    """One spelling for `uv run pytest -x`, `.venv/bin/python3 -m pytest -q` and `pytest`."""
    words = tuple(_PYTHON_PLACE.sub("", word) for word in words)
    while launcher := next((launcher for launcher in _LAUNCHERS if words[: len(launcher)] == launcher), None):
        words = words[len(launcher) :]
    if words[:1] not in _TEST_RUNNERS and words[:2] not in _TEST_RUNNERS:
        return tuple(word for word in words if word != "--verbose")
    end = words.index("|") if "|" in words else len(words)
    return (*(word for word in words[:end] if not _COSMETIC.fullmatch(word)), *words[end:])
