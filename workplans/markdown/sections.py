"""What a heading says about the text under it, and the number that it may start with."""

import re
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from workplans.markdown import vocabulary as words
from workplans.markdown.outline import Node

_CODE = re.compile(r"`[^`]*`|\([^()]*\)|\S+\.[a-z]{1,4}\b")
_NUMBERED = re.compile(
    r"(?:\W{0,4}|\[[ xX]\] )(?P<name>[^\W\d_][^\s\d!-@]{0,14}(?: [^\W\d]{2,12})??)??[ #-]{0,2}"
    r"(?P<number>\d{1,4}(?:\.\d{1,3}){0,3}[a-z]?(?![a-z\d])|(?<= )[A-Z]\d{0,2}(?![\w'])|[一二三四五六七八九十])"
    r"(?P<counter>步|阶段|階段|단계)?(?P<gap>(?:[ .:：)\]、．—–-]|$)+)"
)
_JOINED = re.compile(r" and | & | \+ ")


class Role(Enum):
    UNKNOWN = auto()
    STEPS = auto()
    WORK = auto()
    DESCRIPTION = auto()
    BACKGROUND = auto()
    CHECKS = auto()
    ASIDE = auto()


# The first that fits decides: a "Rollback plan" is an aside and "Testing steps" are checks.
_ROLES = (
    (words.ASIDE, Role.ASIDE),
    (words.CHECKS, Role.CHECKS),
    (words.STEPS, Role.STEPS),
    (words.BACKGROUND, Role.BACKGROUND),
    (words.DESCRIPTION, Role.DESCRIPTION),
    (words.WORK, Role.WORK),
)


class Numbered(NamedTuple):
    name: str  # "task" in "Task 2.1: Add the flag"
    number: tuple[int, ...]
    title: str


def role(node: Node) -> Role:
    """The role that a heading, or a line that acts as one, gives to its section."""
    return _role(node.text[-120:]) if node.kind in ("heading", "label") else Role.UNKNOWN


@lru_cache(maxsize=2048)
def _role(heading: str) -> Role:
    if (found := numbered(heading)) and words.STEP_NAME.fullmatch(found.name):
        return Role.WORK
    heading = _JOINED.split(_CODE.sub("", heading))[0] if _JOINED.search(heading) else _CODE.sub("", heading)
    return next((role for pattern, role in _ROLES if pattern.search(heading)), Role.UNKNOWN)


def numbered(text: str) -> Numbered | None:
    found = _NUMBERED.match(text)
    if not found or not (found["gap"] or found.end() == len(text)):
        return None
    name = (found["counter"] or found["name"] or "").casefold()
    parts = re.findall(r"\d+|[^\d.]", found["number"])
    number = tuple(
        int(part) if part.isdecimal() else "一二三四五六七八九十".find(part) + 1 or ord(part) for part in parts
    )
    return Numbered(name, number, text[found.end() :] or text)
