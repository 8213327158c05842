"""Text on its way into the database, or into a message."""

import re
from datetime import UTC, datetime

MASK = "[masked]"

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")

# A value that starts with $ or ` is code, which a reviewer must see.
_VALUE = r"""(?:\\?"(?![$`])[^"\n]+"|'[^'\n]+'|(?![$`=])[^\s"'`;&|<>(),]+)"""
_SECRET_WORD = r"(?:token|secret|passw(?:or)?d|passphrase|(?:api|access|secret|private)[_-]?key|credentials)"
_SECRETS = [
    re.compile(pattern)
    for pattern in (
        r"(?i)(authorization['\"]?\s?[:=]\s?['\"]?(?:bearer|basic|token) +)(?!\$)[\w.~+/=-]+",
        # Outside a header, a plain word after "bearer" is prose.
        r"(\b(?i:bearer) +)(?![A-Za-z][a-z-]{0,18}\.?(?![\w.~+/=-]))[\w.~+/=-]{6,}",
        rf"(?i)({_SECRET_WORD}=){_VALUE}",
        rf"(?i)(--(?:[a-z]{{1,20}}-){{0,3}}{_SECRET_WORD} +)(?!-){_VALUE}",
        rf"""(?i)({_SECRET_WORD}["']: ?["'])[^"'\n]+""",
        rf"(_{_SECRET_WORD.upper()}(?:: | = )){_VALUE}",
        r"(://[^\s:/@]{0,100}:)(?!\$)[^\s/@]{1,200}(?=@)",
        r"()(?<![\w-])(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|pypi-|AIza|tp[ap]_)"
        r"(?=[\w-]{0,60}[A-Z\d]|[a-z]{16})[\w-]{16,}",
        r"()\b(?:(?:AKIA|ASIA)[A-Z\d]{16}|(?:npm|hf)_[A-Za-z\d]{30,})\b",
        r"()(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}",
        r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----\s)[A-Za-z\d+/=\s]+",
    )
]


def storable(text: str) -> str:
    """Neither UTF-8 nor PostgreSQL can hold a NUL or a lone surrogate."""
    return _UNSTORABLE.sub("\ufffd", text)


def mask_secrets(text: str) -> str:
    for secret in _SECRETS:
        text = secret.sub(rf"\1{MASK}", text)
    return text


def shortened(text: str, length: int = 200) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def timestamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
