"""Code as coloured HTML.

Pygments promises no bound on its time for crafted input, and Python cannot interrupt a pattern in a
thread. So the lexers run in a child process with a time limit. It returns only classes and lengths:
the text shown is always the plan's own.
"""

import json
import subprocess
import sys
from collections.abc import Iterator, Sequence
from functools import lru_cache
from html import escape
from pathlib import Path, PurePosixPath

from pygments.lexers import get_all_lexers

from workplans.markdown.escaping import reveal

MAX_CHARACTERS = 200_000
MAX_SECONDS = 2

_LANGUAGES = {alias for _, aliases, _, _ in get_all_lexers(plugins=False) for alias in aliases}
_LANGUAGES -= {"text", "raw"}
_OTHER_NAMES = {"yml": "yaml", "jsonc": "json", "mjs": "js", "env": "bash", "gd": "gdscript", "h": "c"}
_BY_FILE_NAME = {
    pattern.removeprefix("*"): aliases[0]
    for _, aliases, patterns, _ in get_all_lexers(plugins=False)
    for pattern in patterns
    if aliases
}

Code = tuple[str, str]  # language, text
Run = tuple[str, int]  # a CSS class or "", and how many characters have it


def highlight(blocks: Sequence[Code]) -> list[str]:
    """HTML for each block."""
    return ["".join(_spans(text, runs)) for (_, text), runs in zip(blocks, colours(blocks), strict=True)]


def language_of(path: str) -> str:
    """Several lexers claim some endings, so an ending that is itself a language's name comes first."""
    file = PurePosixPath(path)
    ending = file.suffix.lower()
    language = _OTHER_NAMES.get(ending[1:], ending[1:])
    return _BY_FILE_NAME.get(file.name) or (language if language in _LANGUAGES else _BY_FILE_NAME.get(ending, ""))


def colours(blocks: Sequence[Code]) -> list[list[Run]]:
    """The runs of each block. One in an unknown language, or past the limits, has none."""
    wanted: dict[Code, Code] = {}
    room = MAX_CHARACTERS
    for block in blocks:
        language, text = _OTHER_NAMES.get(block[0], block[0]), block[1]
        if language in _LANGUAGES and block not in wanted and len(text) <= room:
            wanted[block] = language, text
            room -= len(text)
    answers = _lex(json.dumps(list(wanted.values()))) if wanted else []
    runs = dict(zip(wanted, answers, strict=False))
    return [json.loads(runs.get(block, "[]")) for block in blocks]


@lru_cache(maxsize=16)
def _lex(request: str) -> list[bytes]:
    """One line for each block that was finished in time."""
    command = [sys.executable, "-P", str(Path(__file__).with_name("highlight_process.py"))]
    try:
        output = subprocess.run(command, input=request.encode(), capture_output=True, timeout=MAX_SECONDS).stdout
    except subprocess.TimeoutExpired as late:
        output = late.stdout or b""
    except OSError:
        return []
    return output.split(b"\n")[:-1]


def _spans(text: str, runs: list[Run]) -> Iterator[str]:
    start = 0
    for name, length in runs:
        html = reveal(text[start : start + length])
        yield f'<span class="{escape(name)}">{html}</span>' if name else html
        start += length
    yield reveal(text[start:])
