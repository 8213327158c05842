"""Text on its way into the database, or into a message."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    """Neither UTF-8 nor PostgreSQL can hold a NUL or a lone surrogate."""
    return _UNSTORABLE.sub("\ufffd", text)


def shortened(text: str, length: int = 200) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def listed(names: Sequence[str], last: str = "and") -> str:
    """As in "ana, rita and sam"."""
    return f" {last} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def timestamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
