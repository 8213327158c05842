"""Codex. Its events leave out the plan mode, a proposed plan and a command's exit code; its transcript has them."""

from __future__ import annotations

import mmap
import os

from tidepool.hooks import memory, plan_files
from tidepool.hooks.clients import CommandAdapter, first_entries, mapping, permission_for, questions, text, todo_list
from tidepool.hooks.events import Answer, Event
from tidepool.protocol import quick_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

TRANSCRIPT_TAIL_BYTES = 4 * 1024 * 1024
_PLAN_BLOCK = r"(?ms)^[ \t]*<proposed_plan>(.*)</proposed_plan>"
_IMPLEMENT = ("Read the approved plan at ", "approved-plan.md", " and implement it.")


class ClientAdapter(CommandAdapter):
    def result_matters(self) -> bool:
        result = text(self.payload, "tool_response")
        failed = result.startswith("Exit code: ") and not result.startswith("Exit code: 0")
        return not (self.tool == "apply_patch" and failed) and super().result_matters()

    def refine(self, event: Event) -> None:
        if event.kind in ("before", "after", "dialog", "stop"):
            self._read_the_turn(event)
        match event.kind, self.tool:
            case "start", _ if self.payload.get("source") == "fork":
                entries = first_entries(text(self.payload, "transcript_path"), 1)
                event.continues = text(mapping(next(entries, {}), "payload"), "forked_from_id")
                event.took_over, event.began_at = not event.continues, _created_at(event.session)
            case "start", _:
                event.began_at = _created_at(event.session)
            case "prompt", _:
                event.plan_file = _plan_to_implement(event.prompt)
                event.implements = event.plan_file and plan_files.read(event.plan_file).strip()
                # A wake-up would only be queued behind this turn, whose stop brings the news anyway.
                memory.of_session(event.session)["waiter"] = "none"
            case "dialog", _:
                event.dialog = permission_for(event)
            case "before", "request_user_input":
                event.dialog = questions(event.input)
            case "before", "update_plan":
                event.todos = todo_list(event.input, "plan", "step")
            case "after", "Bash":
                event.output = text(self.payload, "tool_response")
                event.succeeded = self._succeeded(event.output)
            case "stop", _:
                event.plan = self._proposed_plan()
                event.asks_again, event.can_be_woken = event.plan_mode and bool(event.plan), self._can_be_woken()

    def _can_be_woken(self) -> bool:
        import shutil

        start = mapping(next(first_entries(text(self.payload, "transcript_path"), 1), {}), "payload")
        return start.get("originator") == "codex-tui" and bool(shutil.which("codex"))

    def wake(self, session: str, message: str) -> int:
        import subprocess

        queue = ["codex", "queue", "--thread", session, "--message", message]
        subprocess.run(queue, stdin=subprocess.DEVNULL, capture_output=True, timeout=60, check=True)
        return 0

    def _read_the_turn(self, event: Event) -> None:
        """The searches run backwards, so a long transcript costs no more than a short one."""
        try:
            with (
                open(text(self.payload, "transcript_path"), "rb") as file,
                mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as transcript,
            ):
                event.plan_mode = _in_plan_mode(transcript)
                if event.kind == "before" and not event.subagent:
                    event.batch = f"{event.session} {_last_result_seen(transcript)}"
        except (OSError, ValueError):
            pass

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
        import re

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
                    yield mapping(quick_json.loads(line), "payload")
                except ValueError:
                    continue  # cut off by the tail, or still being written

    def with_input(self, answer: Answer) -> dict[str, Any]:
        # Codex takes new arguments only beside "allow". The core changes only those of Tidepool's own tools.
        return {"permissionDecision": "allow", "updatedInput": answer.input}


def _in_plan_mode(transcript: mmap.mmap) -> bool:
    """The latest turn's mode."""
    end = len(transcript)
    while (found := transcript.rfind(b'"turn_context"', 0, end)) >= 0:
        transcript.seek(end := transcript.rfind(b"\n", 0, found) + 1)
        if (entry := quick_json.loads(transcript.readline())).get("type") == "turn_context":
            return mapping(mapping(entry, "payload"), "collaboration_mode").get("mode") == "plan"
    return False


def _last_result_seen(transcript: mmap.mmap) -> int:
    """Where the last result before the model's latest call is. All the calls of one response have the same."""
    return transcript.rfind(b'_call_output",', 0, max(transcript.rfind(b'_call",', 0), 0))


def _created_at(session: str) -> float:
    """A session's id is a version 7 UUID, which starts with the time in milliseconds. Zero for any other id."""
    import re

    found = re.match(r"([0-9a-f]{8})-([0-9a-f]{4})-7", session)
    return int(found[1] + found[2], 16) / 1000 if found else 0


def _plan_to_implement(prompt: str) -> str:
    """The file that "clear context and implement" points the new conversation to."""
    start, name, end = _IMPLEMENT
    path = prompt.strip().removeprefix(start).removesuffix(end)
    return path if prompt.startswith(start) and os.path.basename(path) == name else ""
