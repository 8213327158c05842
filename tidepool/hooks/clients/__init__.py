"""An adapter for each client reads its payloads and writes its replies. This file has what they share."""

from __future__ import annotations

import os

from tidepool.hooks.events import PREFIX, Answer, Dialog, Event
from tidepool.protocol import quick_json
from tidepool.protocol.clients import Description, describe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from tidepool.protocol.clients import Kind


class Adapter:
    """One payload of one client. Raises ValueError if the payload does not say which event it is."""

    client: Description
    kind: Kind | None  # None for an event that Tidepool has no use for
    tool: str

    def event(self) -> Event | None:
        """The payload in the core's terms, or None if it needs no answer."""
        raise NotImplementedError

    def reply(self, answer: Answer) -> dict[str, Any]:
        raise NotImplementedError

    def wake(self, session: str, message: str) -> int:
        """Start a turn from a waiter. Returns the waiter's exit status."""
        raise NotImplementedError

    def result_matters(self) -> bool:
        """Whether Tidepool has anything to do after this tool has run."""
        client, tool = self.client, self.tool
        may_change_files = tool in client.shells or tool in client.patches or bool(client.writes.get(tool))
        return may_change_files or tool == client.question_tool or (client.own_tool(tool) or "").startswith("plan_")


class CommandAdapter(Adapter):
    """Claude Code, Codex and Gemini CLI speak dialects of one protocol."""

    def __init__(self, client: Description, payload: dict[str, Any]) -> None:
        self.client, self.payload = client, payload
        self.name = text(payload, "hook_event_name")
        if not self.name:
            raise ValueError("its input names no event")
        self.kind = client.events.get(self.name)
        self.tool = text(payload, "tool_name")

    def event(self) -> Event | None:
        if self.kind is None or (self.kind == "after" and not self.result_matters()):
            return None
        event = Event(
            self.client, self.kind, text(self.payload, "session_id"), text(self.payload, "cwd") or os.getcwd()
        )
        event.subagent = text(self.payload, "agent_id")
        event.tool, event.input = self.tool, mapping(self.payload, "tool_input")
        event.call_id = text(self.payload, "tool_use_id")
        if self.kind in ("start", "prompt", "stop", "end") and (event.subagent or self._is_echo()):
            return None
        event.took_over = self.kind == "start" and self.payload.get("source") == "clear"
        event.makes_way = self.kind == "end" and self.payload.get("reason") in ("clear", "resume")
        event.prompt, event.last_words = text(self.payload, "prompt"), text(self.payload, "last_assistant_message")
        self.refine(event)
        return None if event.kind == "dialog" and event.dialog is None else event

    def _is_echo(self) -> bool:
        return self.kind == "prompt" and not is_from_user(text(self.payload, "prompt"))

    def refine(self, event: Event) -> None:
        """Add what only this client's dialect says."""

    def reply(self, answer: Answer) -> dict[str, Any]:
        reply: dict[str, Any] = {"systemMessage": answer.notice} if answer.notice else {}
        specific: dict[str, Any] = {"additionalContext": answer.context} if answer.context else {}
        if answer.block and self.name == "PreToolUse":
            specific |= {"permissionDecision": "deny", "permissionDecisionReason": answer.block}
        elif answer.block:
            reply |= {"decision": "block", "reason": answer.block}
        elif answer.input is not None:
            specific |= self.with_input(answer)
        return reply | ({"hookSpecificOutput": {"hookEventName": self.name, **specific}} if specific else {})

    def with_input(self, answer: Answer) -> dict[str, Any]:
        """How this client is told to run the call with `answer.input`."""
        raise NotImplementedError


def decoded(raw: bytes) -> dict[str, Any]:
    payload = quick_json.loads(raw.decode(errors="replace").removeprefix("\ufeff"))
    if not isinstance(payload, dict):
        raise ValueError("its input is not a JSON object")
    return payload


def adapter_for(name: str, payload: dict[str, Any]) -> Adapter:
    """Imports only this client's file."""
    if name == "claude" and _is_from_copilot(payload):
        name = "copilot"
    module = __import__(f"{__name__}.{name}", fromlist=["ClientAdapter"])
    adapter: Adapter = module.ClientAdapter(describe(name), payload)
    return adapter


def first_entries(transcript: str, count: int) -> Iterator[dict[str, Any]]:
    """The start of a transcript that has a JSON object on each line."""
    try:
        with open(transcript, "rb") as file:
            for _, line in zip(range(count), file, strict=False):
                if isinstance(entry := quick_json.loads(line), dict):
                    yield entry
    except (OSError, ValueError):
        return


def _is_from_copilot(payload: dict[str, Any]) -> bool:
    """Copilot CLI also runs the hooks in a project's .claude/settings.json, where version 0.1.0 put them."""
    return "timestamp" in payload and ("transcript_path" not in payload or "stop_reason" in payload)


def is_from_user(prompt: str) -> bool:
    """Clients also raise their prompt event for a background task's notice, and for a hook's own words."""
    return not prompt.lstrip().startswith(("<task-notification>", "<hook_prompt", PREFIX))


def questions(source: dict[str, Any], *, id: str = "", answerable: bool = False) -> Dialog | None:
    """The input of a client's question tool. What its options mean goes under each question."""
    asked = []
    for item in _objects(source, "questions"):
        options = [option for option in _objects(item, "options") if text(option, "label").strip()]
        meanings = [f"{each['label']}: {each['description']}" for each in options if text(each, "description")]
        words = "\n".join([text(item, "question").strip() or "A question", *meanings])
        asked.append(
            (words, [each["label"] for each in options], bool(item.get("multiSelect") or item.get("multiple")))
        )
    return Dialog("question", asked, id=id, answerable=answerable) if asked else None


def permission(what: str, target: str = "", *, id: str = "") -> Dialog:
    return Dialog("permission", [(": ".join(filter(None, [what.strip(), target])) or "A tool call", [], False)], id=id)


def permission_for(event: Event) -> Dialog:
    """It names a command or paths, and nothing else of the call's input."""
    return permission(event.tool, event.command or ", ".join(event.paths_written or event.paths_read))


def show_progress(line: str) -> None:
    """A line before the answer, which Copilot CLI and the OpenCode plugin show at once."""
    print(quick_json.dumps({"type": "progress", "message": line}), flush=True)


def _objects(source: dict[str, Any], field: str) -> list[dict[str, Any]]:
    items = source.get(field)
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def todo_list(source: dict[str, Any], field: str, content: str) -> list[dict[str, Any]] | None:
    """A native list. A cancelled item is left out, which shows it as dropped."""
    items = source.get(field)
    if not isinstance(items, list):
        return None
    return [
        {
            "content": text(item, content),
            "status": item["status"] if item.get("status") in ("in_progress", "completed") else "pending",
            "priority": item["priority"] if item.get("priority") in ("high", "low") else "medium",
        }
        for item in items
        if isinstance(item, dict) and text(item, content).strip() and item.get("status") != "cancelled"
    ]


def text(source: dict[str, Any], field: str) -> str:
    value = source.get(field)
    return value if isinstance(value, str) else ""


def mapping(source: dict[str, Any], field: str) -> dict[str, Any]:
    value = source.get(field)
    return value if isinstance(value, dict) else {}
