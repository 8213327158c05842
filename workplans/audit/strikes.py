"""How a struck event is checked. It keeps its hash, which links the chain, and a later event vouches for its text."""

import re
from contextlib import suppress
from functools import cached_property
from typing import Any

import orjson
from django.db.models import QuerySet

from workplans.audit.stored import CHUNK
from workplans.events.log import HASHED_FIELDS
from workplans.models import Event
from workplans.models.events import SALT

STRUCK = "secret.struck"
# It means nothing to a shell, a glob or Markdown.
MARKER = re.compile(r"‹struck-[\d.]+›")

# The keys of the digests that events hold of texts. A strike renews them.
DIGEST_KEYS = ("content_hash", "fingerprint")


def marker(strike: int, line: int | None = None) -> str:
    return f"‹struck-{strike}.{line}›" if line else f"‹struck-{strike}›"


def events() -> QuerySet[Event]:
    return Event.objects.with_action(STRUCK).exclude(actor_kind=Event.ActorKind.AGENT).order_by("pk")


class Vouchers:
    """The hashes that strikes list for struck events. The strikes' own events are checked like any others."""

    def hash_of(self, event_id: int, own: str) -> str:
        """What the event must hash to."""
        return self._hashes.get(event_id, own)

    def __contains__(self, event_id: int) -> bool:
        return event_id in self._hashes

    @cached_property
    def _hashes(self) -> dict[int, str]:
        hashes: dict[int, str] = {}
        for pk, detail in events().values_list("pk", "detail").iterator(CHUNK):
            with suppress(LookupError, TypeError, ValueError):  # a damaged one vouches for nothing
                hashes |= {struck: hash for struck, hash in orjson.loads(detail)["struck_events"] if struck < pk}
        return hashes


def told() -> list[str]:
    """A sentence for each strike, since only a person can tell whether it was meant."""
    sentences: dict[str, None] = {}
    for event in events().iterator(CHUNK):
        who = f"{event.data['login']} (on the server)" if event.data.get("login") else event.actor
        sentences[f"Strike {event.data.get('strike')}, by {who} on {event.at:%Y-%m-%d}: {event.data.get('why')}"] = None
    return list(sentences)


def explain(exported: dict[str, Any], now: dict[str, Any]) -> bool:
    """Whether strikes explain how an event differs from its earlier export, in the columns that the export has."""
    fixed = [name for name in HASHED_FIELDS if name in exported and name != "detail"]
    texts = [name for name in ("detail", "approved_text") if name in exported]
    is_same = all(exported[name] == now[name] for name in fixed)
    return is_same and all(_only_struck(_decoded(exported[name]), _decoded(now.get(name))) for name in texts)


def _decoded(value: Any) -> Any:
    with suppress(orjson.JSONDecodeError):
        return orjson.loads(value) if isinstance(value, str) else value
    return value


def _only_struck(before: Any, after: Any) -> bool:
    """Whether one JSON value is the other with nothing but pieces of its texts struck out."""
    if isinstance(before, dict) and isinstance(after, dict):
        return _only_struck(_entries(before), _entries(after))
    if isinstance(before, list) and isinstance(after, list):
        return len(before) == len(after) and all(map(_only_struck, before, after))
    if before == after or not (isinstance(before, str) and isinstance(after, str) and MARKER.search(after)):
        return bool(before == after)
    first, *middle, last = MARKER.split(after)
    at = len(first)
    for piece in middle:
        if (at := before.find(piece, at + 1)) < 0:
            return False
        at += len(piece)
    return before.startswith(first) and before.endswith(last) and at < len(before) - len(last)


def _entries(value: dict[str, Any]) -> list[list[Any]]:
    return [[key, None if key in DIGEST_KEYS else part] for key, part in value.items() if key != SALT]
