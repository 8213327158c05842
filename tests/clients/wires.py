"""The four model APIs that the clients speak: how to read a request, and how to write the answer."""

from __future__ import annotations

import json
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]
Event = tuple[str | None, Json | str]  # server-sent event: (name, data)


@dataclass(frozen=True)
class ToolCall:
    """One scripted call. Free-form calls and namespaces are OpenAI Responses only."""

    name: str
    arguments: Json | str  # a string makes it a free-form ("custom") tool call
    namespace: str | None = None  # the tool group, for tools offered in one
    id: str = field(default_factory=lambda: f"call_{uuid.uuid4().hex[:16]}")
    others: tuple[ToolCall, ...] = ()  # follow it in the same response, except in OpenAI Responses

    @property
    def all(self) -> tuple[ToolCall, ...]:
        return self, *self.others


def text_of(content: Any) -> str:
    """Flatten a string, a content block or a list of blocks to text."""
    if isinstance(content, str):
        return content
    if isinstance(content, list):
        return "\n".join(filter(None, map(text_of, content)))
    if isinstance(content, dict):
        return str(content.get("text", ""))
    return ""


class Wire:
    """One API format: how to read a request and how to write the answer."""

    history_key = "messages"
    content_key = "content"

    def __init__(self, body: Json) -> None:
        self.body = body
        self.final_text = "Done."  # what the model says when it makes no call
        self.history: list[Json] = body.get(self.history_key) or []

    def offers_tools(self) -> bool:
        return bool(self.body.get("tools"))

    def user_text(self) -> str:
        turns = (turn for turn in self.history if turn.get("role") == "user")
        return "\n".join(text_of(turn.get(self.content_key)) for turn in turns)

    def results(self) -> Iterator[tuple[str, str, bool | None]]:
        """Yield (call id, text, error flag) for each tool result in the request."""
        raise NotImplementedError

    def whole(self, call: ToolCall | None) -> Json:
        """The answer as one JSON document: the call, or the final text."""
        raise NotImplementedError

    def stream(self, call: ToolCall | None) -> Iterator[Event]:
        """The same answer as server-sent events."""
        raise NotImplementedError


def _typed(kind: str, **fields: Any) -> Event:
    return kind, {"type": kind, **fields}


class AnthropicMessages(Wire):
    def results(self) -> Iterator[tuple[str, str, bool | None]]:
        for turn in self.history:
            blocks = turn["content"] if isinstance(turn["content"], list) else []
            for block in blocks:
                if block.get("type") == "tool_result":
                    text = text_of(block.get("content"))
                    yield block["tool_use_id"], text, bool(block.get("is_error"))

    def whole(self, call: ToolCall | None) -> Json:
        blocks: list[Json] = [{"type": "text", "text": self.final_text}]
        if call:
            blocks = [{"type": "tool_use", "id": one.id, "name": one.name, "input": one.arguments} for one in call.all]
        return {
            "id": f"msg_{uuid.uuid4().hex}",
            "type": "message",
            "role": "assistant",
            "model": self.body.get("model"),
            "content": blocks,
            "stop_reason": "tool_use" if call else "end_turn",
            "stop_sequence": None,
            "usage": {"input_tokens": 10, "output_tokens": 5},
        }

    def stream(self, call: ToolCall | None) -> Iterator[Event]:
        message = self.whole(call)
        ending = {"stop_reason": message["stop_reason"], "stop_sequence": None}
        yield _typed("message_start", message={**message, "content": [], "stop_reason": None})
        for index, block in enumerate(message["content"]):
            if call:
                opening = {**block, "input": {}}
                delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
            else:
                opening = {"type": "text", "text": ""}
                delta = {"type": "text_delta", "text": self.final_text}
            yield _typed("content_block_start", index=index, content_block=opening)
            yield _typed("content_block_delta", index=index, delta=delta)
            yield _typed("content_block_stop", index=index)
        yield _typed("message_delta", delta=ending, usage=message["usage"])
        yield _typed("message_stop")


class OpenAIResponses(Wire):
    history_key = "input"

    def offers_tools(self) -> bool:
        if "format" in self.body.get("text", {}):  # Codex asks for a title beside the turn, with a tool that can't act
            return False
        return super().offers_tools() or any(item.get("tools") for item in self.history)

    def user_text(self) -> str:
        tasks = [item["content"] for item in self.history if item.get("type") == "agent_message"]
        return super().user_text() + json.dumps(tasks)  # how Codex briefs a subagent

    def results(self) -> Iterator[tuple[str, str, bool | None]]:
        for item in self.history:
            if item.get("type") in ("function_call_output", "custom_tool_call_output"):
                yield item.get("call_id", ""), text_of(item.get("output")), None

    def whole(self, call: ToolCall | None) -> Json:
        item: Json = {"id": f"item_{uuid.uuid4().hex}", "status": "completed"}
        if call is None:
            content = [{"type": "output_text", "text": self.final_text, "annotations": []}]
            item.update(type="message", role="assistant", content=content)
        else:
            item.update(call_id=call.id, name=call.name)
            if call.namespace:
                item.update(namespace=call.namespace)
            if isinstance(call.arguments, str):
                item.update(type="custom_tool_call", input=call.arguments)
            else:
                item.update(type="function_call", arguments=json.dumps(call.arguments))
        return {
            "id": f"resp_{uuid.uuid4().hex}",
            "object": "response",
            "status": "completed",
            "output": [item],
            "usage": {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15},
        }

    def stream(self, call: ToolCall | None) -> Iterator[Event]:
        response = self.whole(call)
        yield _typed("response.created", response={**response, "status": "in_progress", "output": []})
        yield _typed("response.output_item.done", output_index=0, item=response["output"][0])
        yield _typed("response.completed", response=response)


class OpenAIChat(Wire):
    def results(self) -> Iterator[tuple[str, str, bool | None]]:
        for turn in self.history:
            if turn.get("role") == "tool":
                yield turn["tool_call_id"], text_of(turn.get("content")), None

    def whole(self, call: ToolCall | None) -> Json:
        message: Json = {"role": "assistant", "content": None if call else self.final_text}
        for index, one in enumerate(call.all if call else ()):
            function = {"name": one.name, "arguments": json.dumps(one.arguments)}
            sent = {"index": index, "id": one.id, "type": "function", "function": function}
            message.setdefault("tool_calls", []).append(sent)
        return {
            "id": f"chat_{uuid.uuid4().hex}",
            "object": "chat.completion",
            "created": 0,
            "model": self.body.get("model"),
            "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls" if call else "stop"}],
            "usage": {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15},
        }

    def stream(self, call: ToolCall | None) -> Iterator[Event]:
        chunk = {**self.whole(call), "object": "chat.completion.chunk"}
        choice = chunk["choices"][0]
        choice["delta"] = choice.pop("message")
        yield None, chunk
        yield None, "[DONE]"


class Gemini(Wire):
    history_key = "contents"
    content_key = "parts"

    def results(self) -> Iterator[tuple[str, str, bool | None]]:
        for turn in self.history:
            for part in turn.get("parts", []):
                if answer := part.get("functionResponse"):
                    response = answer.get("response", {})
                    value = response.get("error", response.get("output", response))
                    text = value if isinstance(value, str) else json.dumps(value)
                    yield answer.get("id", ""), text, "error" in response

    def whole(self, call: ToolCall | None) -> Json:
        parts: list[Json] = [{"text": self.final_text}]
        if call:
            parts = [{"functionCall": {"id": one.id, "name": one.name, "args": one.arguments}} for one in call.all]
        return {
            "candidates": [{"index": 0, "content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
            "usageMetadata": {
                "promptTokenCount": 10,
                "candidatesTokenCount": 5,
                "totalTokenCount": 15,
            },
        }

    def stream(self, call: ToolCall | None) -> Iterator[Event]:
        yield None, self.whole(call)


WIRES: dict[str, type[Wire]] = {
    "/messages": AnthropicMessages,
    "/responses": OpenAIResponses,
    "/chat/completions": OpenAIChat,
    ":generateContent": Gemini,
    ":streamGenerateContent": Gemini,
}
