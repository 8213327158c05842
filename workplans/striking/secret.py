"""The text to strike, and the spellings in which it may have been stored."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from tidepool.protocol.secrets import SHORTEST_SECRET, mask_eagerly
from workplans.alerts.messages import LOOK_ALIKES
from workplans.audit.strikes import MARKER, marker
from workplans.support.errors import Invalid
from workplans.support.text import storable

_LONGEST_LINE = 4000
_MOST_LINES = 200
_SHORTEST_START = 8  # of a secret that was cut short, as in a title
_CLUE_CHARACTERS = 5
_CONTEXT_CHARACTERS = 40
_REMARKS = ("risks", "alternatives_considered")  # the agent chooses the keys of these, so they are words too


class Secret:
    """Each line is struck by itself, so that plans and patches keep their line numbers."""

    def __init__(self, text: str, strike: int) -> None:
        lines = list(dict.fromkeys(filter(None, map(str.strip, text.splitlines()))))
        if not lines or min(map(len, lines)) < SHORTEST_SECRET:
            problem = f"Give at least {SHORTEST_SECRET} characters on each line. Add the text around a shorter secret."
            raise Invalid.at({"secret": problem})
        if len(lines) > _MOST_LINES or max(map(len, lines)) > _LONGEST_LINE:
            raise Invalid.at({"secret": f"Give at most {_MOST_LINES} lines, of {_LONGEST_LINE:,} characters each."})
        if storable(text) != text or MARKER.search(text):
            raise Invalid.at({"secret": "Must be UTF-8 text, without the mark of an earlier strike."})
        self._lines = sorted(lines, key=len, reverse=True)
        # Different texts get different markers, or two checks or paths could become one.
        self._markers = [marker(strike, lines.index(line) + 1 if len(lines) > 1 else None) for line in self._lines]
        self._pattern = re.compile("|".join([MARKER.pattern, *(f"({_spellings(line)})" for line in self._lines)]))

    @property
    def clues(self) -> set[str]:
        """Every spelling holds one of these, so the database can narrow the search without being sent the secret."""
        runs = (re.findall("[A-Za-z0-9]*", line[:_SHORTEST_START]) for line in self._lines)
        return {max(each, key=len)[:_CLUE_CHARACTERS] for each in runs}

    def is_in(self, text: str) -> bool:
        return any(found.lastindex for found in self._pattern.finditer(text))

    def struck(self, text: str) -> str:
        return self._pattern.sub(
            lambda found: self._markers[found.lastindex - 1] if found.lastindex else found[0], text
        )

    def excerpt(self, text: str) -> str:
        """Its first place in a text that holds it, as that would read afterwards."""
        struck = self.struck(text)
        start, length = min((struck.index(each), len(each)) for each in self._markers if each in struck)
        before, after = mask_eagerly(struck[:start]), mask_eagerly(struck[start + length :])
        before, after = before.rpartition("\n")[2], after.partition("\n")[0]
        if len(before) > _CONTEXT_CHARACTERS:
            before = "…" + before[-_CONTEXT_CHARACTERS:]
        if len(after) > _CONTEXT_CHARACTERS:
            after = after[:_CONTEXT_CHARACTERS] + "…"
        return before + struck[start : start + length] + after


def _spellings(line: str) -> str:
    """Whole, or cut short with an ellipsis."""
    letters = [_spellings_of(letter) for letter in line]
    return "".join(letters[:_SHORTEST_START] + [f"(?:{each}|(?=…))" for each in letters[_SHORTEST_START:]])


def _spellings_of(letter: str) -> str:
    """Punctuation may be escaped for Markdown, a shell, a URL or an alert."""
    if letter.isascii() and letter.isalnum():
        return letter
    in_url = "".join(f"%{byte:02X}" for byte in letter.encode())
    others = ["'\"'\"'"] if letter == "'" else [LOOK_ALIKES.get(letter, letter)]
    return f"(?:{'|'.join(map(re.escape, dict.fromkeys([in_url, *others, chr(92) + letter, letter])))})"


def texts_in(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Each text in a JSON value, with the key that it is under."""
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, dict):
        for name, part in value.items():
            yield from texts_in([name, part], key) if key in _REMARKS else texts_in(part, name)
    elif isinstance(value, list):
        for part in value:
            yield from texts_in(part, key)


def with_texts(value: Any, change: Callable[[str, str], str], key: str = "") -> Any:
    """The same JSON value, with each text as `change(key, text)` gives it."""
    if isinstance(value, str):
        return change(key, value)
    if isinstance(value, dict) and key in _REMARKS:
        return {change(key, name): with_texts(part, change, key) for name, part in value.items()}
    if isinstance(value, dict):
        return {name: with_texts(part, change, name) for name, part in value.items()}
    return [with_texts(part, change, key) for part in value] if isinstance(value, list) else value
