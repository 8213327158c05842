"""Codex. Its events leave out a command's exit code and a proposed plan; its transcript has both."""

from __future__ import annotations

import json
import os
import re

from tidepool.hooks.clients import CommandAdapter, mapping, text, todo_list
from tidepool.hooks.events import Answer, Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

TRANSCRIPT_TAIL_BYTES = 4 * 1024 * 1024
_PLAN_BLOCK = r"(?ms)^[ \t]*<proposed_plan>(.*)</proposed_plan>"


class ClientAdapter(CommandAdapter):
    def refine(self, event: Event) -> None:
        match event.kind, self.tool:
            case "before", "update_plan":
                event.todos = todo_list(event.input, "plan", "step")
            case "after", "Bash":
                event.output = text(self.payload, "tool_response")
                event.succeeded = self._succeeded(event.output)
            case "stop", _:
                event.plan = self._proposed_plan()

    def _succeeded(self, output: str) -> bool | None:
        if not os.path.exists(text(self.payload, "transcript_path")):  # `codex exec --ephemeral` keeps none
            from tidepool.hooks.reporting import says_passed

            return says_passed(output)
        call = text(self.payload, "tool_use_id")
        for entry in self._transcript(b"CommandExecution"):
            item = mapping(entry, "item")
            if item.get("id") == call and isinstance(code := item.get("exit_code"), int):
                return code == 0
        return None

    def _proposed_plan(self) -> str | None:
        """The plan block of the message that ends this turn."""
        for entry in self._transcript(b'"assistant"', b'"task_started"'):
            if entry.get("type") == "task_started":
                break
            if entry.get("role") == "assistant" and isinstance(parts := entry.get("content"), list):
                message = "".join(text(part, "text") for part in parts if isinstance(part, dict))
                block = re.search(_PLAN_BLOCK, message) if "</proposed_plan>" in message else None
                return (block[1].strip() or None) if block else None
        return None

    def _transcript(self, *markers: bytes) -> Iterator[dict[str, Any]]:
        """The latest entries whose line holds a marker, newest first."""
        try:
            with open(text(self.payload, "transcript_path"), "rb") as file:
                file.seek(max(0, file.seek(0, os.SEEK_END) - TRANSCRIPT_TAIL_BYTES))
                lines = file.read(TRANSCRIPT_TAIL_BYTES).split(b"\n")
        except (OSError, ValueError):
            return
        for line in reversed(lines):
            if line.startswith(b"{") and any(marker in line for marker in markers):
                try:
                    yield mapping(json.loads(line), "payload")
                except ValueError:
                    continue  # cut off by the tail, or still being written

    def with_input(self, answer: Answer) -> dict[str, Any]:
        # Codex takes new arguments only beside "allow". The core changes only those of Tidepool's own tools.
        return {"permissionDecision": "allow", "updatedInput": answer.input}
