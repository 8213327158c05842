"""A scripted stand-in for a model API, on loopback."""

from __future__ import annotations

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from tests.clients.wires import WIRES, Event, ToolCall

SUBAGENT = "SUBTASK"


@dataclass(frozen=True)
class Say:
    """End the turn."""

    text: str = "Done."


class MockModel:
    """A script is a generator. It yields a ToolCall and is sent the result, or yields a Say and is sent the
    whole next request, if a hook makes one. What a script raises is raised again by `check`.
    """

    def __init__(self, script, subagent=None):
        self.requests = []
        self._scripts = {False: _Script(script), True: _Script(subagent)}
        self._server = _Server(self, 0)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def take_turn(self, wire):
        if not wire.offers_tools():  # a side request, such as for a title
            return None
        self.requests.append(json.dumps(wire.body))
        step = self._scripts[SUBAGENT in wire.user_text()].advance(wire)
        if isinstance(step, ToolCall):
            return step
        wire.final_text = step.text
        return None

    def check(self, output):
        for script in self._scripts.values():
            if script.error:
                raise script.error
        for script in self._scripts.values():
            assert script.steps is None, f"the client stopped at {script.last}:\n{output}"


class _Script:
    def __init__(self, steps):
        self.steps, self.last, self.error = steps, None, None

    def advance(self, wire):
        if self.steps is None:
            return Say()
        seen = json.dumps(wire.body) if self.last else None
        if isinstance(self.last, ToolCall):
            sent = self.last.all  # a client may decorate their ids
            seen = "".join(text for call, text, _ in wire.results() if any(one.id in call for one in sent))
        try:
            self.last = self.steps.send(seen)
            return self.last
        except StopIteration:
            self.steps = None
        except Exception as error:
            self.steps, self.error = None, error
        return Say()


class _Server(ThreadingHTTPServer):
    def __init__(self, model: MockModel, port: int) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.model = model


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_GET(self) -> None:
        self._send(404, "application/json", "{}")

    def do_POST(self) -> None:
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = self.path.partition("?")[0]
        if path.endswith(("/count_tokens", ":countTokens")):
            self._send(200, "application/json", '{"input_tokens": 10, "totalTokens": 10}')
            return
        wire_type = next((wire for suffix, wire in WIRES.items() if path.endswith(suffix)), None)
        if wire_type is None:
            self._send(404, "application/json", "{}")
            return
        wire = wire_type(json.loads(raw))
        call = self.server.model.take_turn(wire)
        if wire.body.get("stream") or path.endswith(":streamGenerateContent"):
            self._send(200, "text/event-stream", "".join(map(_encode, wire.stream(call))))
        else:
            self._send(200, "application/json", json.dumps(wire.whole(call)))

    def _send(self, status: int, content_type: str, text: str) -> None:
        data = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, format: str, *args: Any) -> None:
        """Stay quiet."""


def _encode(event: Event) -> str:
    name, data = event
    heading = f"event: {name}\n" if name else ""
    return f"{heading}data: {data if isinstance(data, str) else json.dumps(data)}\n\n"
