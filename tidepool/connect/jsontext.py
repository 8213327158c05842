"""Editing JSON in place, so that a file's comments, order and layout stay as its owner left them."""

import json
import re
from typing import Any, NamedTuple

Route = tuple[str | int, ...]

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?\*/)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*[\]}}])")
_GAP = re.compile(r"[\s,:]*")
_INDENT = re.compile(r'^[ \t]+(?=")', re.MULTILINE)
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    key: str | int
    start: int
    value_start: int
    end: int


def parse(text: str, *, comments: bool, trailing_commas: bool) -> Any:
    text = _blanked(_COMMENT, text) if comments else text
    return json.loads(_blanked(_TRAILING_COMMA, text) if trailing_commas else text)


def append(text: str, route: Route, key: str | None, value: Any) -> str:
    """Add a last member to the object at `route`, or with no key, a last item to the array there."""
    uncommented = _blanked(_COMMENT, text)
    _, members, closer = _container(uncommented, route)
    newline = "\r\n" if "\r\n" in text else "\n"
    unit = indent[0] if (indent := _INDENT.search(uncommented)) else "  "
    margin = newline + unit * (len(route) + 1)
    label = "" if key is None else f"{json.dumps(key)}: "
    added = margin + label + json.dumps(value, indent=unit).replace("\n", margin)
    at = len(text[:closer].rstrip())
    if not members:
        return text[:at] + added + newline + unit * len(route) + text[closer:]
    end = members[-1].end
    if "," in uncommented[end:closer]:
        return f"{text[:at]}{added},{text[at:]}"
    return f"{text[:end]},{text[end:at]}{added}{text[at:]}"


def remove(text: str, route: Route) -> str:
    uncommented = _blanked(_COMMENT, text)
    opener, members, closer = _container(uncommented, route[:-1])
    place = _place(members, route[-1])
    start, end = members[place].start, members[place].end
    before = text[:start].rstrip()
    # The space before it goes too, unless that would pull what follows into a comment.
    if before != uncommented[: len(before)] and not text[end:].lstrip(", \t").startswith(("\r", "\n")):
        before = text[:start]
    following = members[place + 1].start if place + 1 < len(members) else closer
    if (comma := uncommented.find(",", end, following)) >= 0:
        return before + text[end:comma] + text[comma + 1 :]
    if place:
        comma = uncommented.index(",", members[place - 1].end)
        return before[:comma] + before[comma + 1 :] + text[end:]
    is_bare = not (text[opener + 1 : start] + text[end:closer]).strip()
    return before + text[closer if is_bare else end :]


def _container(uncommented: str, route: Route) -> tuple[int, list[_Member], int]:
    """Where the object or array at `route` opens, its members, and where it closes."""
    plain = _blanked(_TRAILING_COMMA, uncommented)
    opener = _next_token(plain, 0)
    members, closer = _members(plain, opener)
    for key in route:
        opener = members[_place(members, key)].value_start
        members, closer = _members(plain, opener)
    return opener, members, closer


def _members(plain: str, opener: int) -> tuple[list[_Member], int]:
    members: list[_Member] = []
    start = _next_token(plain, opener + 1)
    while plain[start] not in "]}":
        key, value_start = len(members), start
        if plain[opener] == "{":
            key, key_end = _DECODER.raw_decode(plain, start)
            value_start = _next_token(plain, key_end)
        end = _DECODER.raw_decode(plain, value_start)[1]
        members.append(_Member(key, start, value_start, end))
        start = _next_token(plain, end)
    return members, start


def _place(members: list[_Member], key: str | int) -> int:
    """Of two members with one key, the last counts, as it does for every client."""
    return max(place for place, member in enumerate(members) if member.key == key)


def _next_token(plain: str, at: int) -> int:
    gap = _GAP.match(plain, at)
    return gap.end() if gap else at


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    """The text with the pattern's group turned to spaces, and every position as it was."""
    return pattern.sub(lambda found: re.sub(r"[^\r\n]", " ", found[0]) if found[1] else found[0], text)
