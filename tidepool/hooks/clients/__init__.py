"""One adapter for each client. Only the one in use is imported."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from tidepool.hooks.clients.adapter import Adapter

_CLASSES = {"claude": "Claude", "codex": "Codex", "gemini": "Gemini", "opencode": "OpenCode"}
NAMES = tuple(_CLASSES)


def adapter_for(client: str, payload: dict[str, Any]) -> Adapter:
    module = __import__(f"{__name__}.{client}", fromlist=[_CLASSES[client]])
    found: Adapter = getattr(module, _CLASSES[client])(payload)
    return found
