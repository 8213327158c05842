"""Which way a text runs. A browser goes by the first letter, which is wrong for Urdu that starts with "Redis"."""

import re
from typing import Literal

from tidepool.protocol.hidden import RIGHT_TO_LEFT

Direction = Literal["ltr", "rtl"]

_RIGHT_TO_LEFT = re.compile(f"[{RIGHT_TO_LEFT}]")
_LETTER = re.compile(r"[^\W\d_]")
# Code, addresses, paths and quotations say nothing of the language of the sentence around them.
_BORROWED = re.compile(r"`[^`]*+`|(?<![^\s(])\"[^\"]*+\"|“[^“”]*+”|(?<![!-~])(?=[!-~]*?\w[./_]\w)[!-~]++", re.ASCII)
_LONGEST = 2000
# Right-to-left writers use many English terms, and the reverse is rare, so less than half of the words is enough.
_SHARE = 0.4
_SHARE_IF_FIRST = 0.2


def has_right_to_left(text: str) -> bool:
    return not text.isascii() and _RIGHT_TO_LEFT.search(text) is not None


def direction(text: str) -> Direction:
    text = text[:_LONGEST]
    if not has_right_to_left(text):
        return "ltr"
    words = _words(_BORROWED.sub(" ", text)) or _words(text)
    leftward = [has_right_to_left(word) for word in words]
    return "rtl" if words and sum(leftward) / len(words) >= (_SHARE_IF_FIRST if leftward[0] else _SHARE) else "ltr"


def _words(text: str) -> list[str]:
    return [word for word in text.split() if _LETTER.search(word)]
