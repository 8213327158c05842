"""What a heading says about the text under it, and the number that it may start with."""

import re
from enum import Enum, auto
from functools import lru_cache
from string import ascii_lowercase, ascii_uppercase
from typing import NamedTuple

from workplans.markdown import vocabulary as words
from workplans.markdown.outline import Node

_CODE = re.compile(r"`[^`]*`|\([^()]*\)|\S+\.[a-z]{1,4}\b")
_NUMBERED = re.compile(
    r"(?:\W{0,4}|\[[ xX]\] )(?P<name>[^\W\d_][^\s\d!-@]{0,14}(?: [^\W\d]{2,12})??)??[ #-]{0,2}"
    r"(?P<number>\d{1,4}(?:\.\d{1,3}){0,3}[a-z]?(?![a-z\d])|(?<= )(?:[IVX]{1,4}|[A-Z]\d{0,2})(?![\w'])"
    r"|[一二三四五六七八九十])"
    r"(?P<counter>步|阶段|階段|단계)?(?P<gap>(?:[ .:：)\]、．—–-]|$)+)"
)
_ROMAN = ("I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII")
_CHINESE = "一二三四五六七八九十"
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
    subject = _JOINED.split(_CODE.sub("", heading))[0]
    return next((role for pattern, role in _ROLES if pattern.search(subject)), Role.UNKNOWN)


def numbered(text: str) -> Numbered | None:
    found = _NUMBERED.match(text)
    if not found or not (found["gap"] or found.end() == len(text)):
        return None
    name = (found["counter"] or found["name"] or "").casefold()
    parts = [found["number"]] if found["number"] in _ROMAN else re.findall(r"\d+|[^\d.]", found["number"])
    return Numbered(name, tuple(map(_value, parts)), text[found.end() :] or text)


def _value(part: str) -> int:
    for numerals in (_ROMAN, _CHINESE, ascii_uppercase, ascii_lowercase):
        if part in numerals:
            return numerals.index(part) + 1
    return int(part) if part.isdecimal() else 0
