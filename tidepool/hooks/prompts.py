"""The user's latest prompt. It stays on this machine unless it leads to a plan, and code is shared."""

from __future__ import annotations

import time

from tidepool.hooks.dialogs import excerpt
from tidepool.protocol import limits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from tidepool.hooks.memory import Memory


def keep(conversation: Memory, prompt: str) -> None:
    text = prompt and excerpt(prompt, limits.PROMPT_CHARACTERS)
    conversation["prompt"] = text and f"{time.time()} {text}"


def report_for(conversation: Memory, plan_id: str) -> dict[str, Any] | None:
    """What to post to `hook`, the first time that the conversation is seen to have this plan."""
    if conversation["plan_met"] == plan_id:
        return None
    conversation["plan_met"] = plan_id
    at, _, text = conversation["prompt"].partition(" ")
    return {"event": "state", "prompt": text, "prompt_seconds_ago": max(0, time.time() - float(at))} if text else None
