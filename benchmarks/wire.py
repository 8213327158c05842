"""The lean clients. Each writes prepared bytes and reads the whole answer; JSON is made and read off the clock."""

import itertools
import json
import socket
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import httptools

from benchmarks.timing import require

Json = dict[str, Any]

PROTOCOL = "2025-11-25"
_ANSWER_SECONDS = 120
_ids = itertools.count()


class Answer(NamedTuple):
    status: int
    body: bytes

    def json(self) -> Json:
        require(self.status == 200, self)
        answer: Json = json.loads(self.body)
        return answer


class Http:
    """One kept-alive connection, which stays with one worker."""

    def __init__(self, port: int, headers: Mapping[str, str]) -> None:
        self.socket = socket.create_connection(("127.0.0.1", port), _ANSWER_SECONDS)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._headers = {"Host": f"127.0.0.1:{port}", **headers}
        self._parser = httptools.HttpResponseParser(self)
        self._chunks: list[bytes] = []
        self._complete = False

    def request(self, path: str, body: Json | None = None, headers: Mapping[str, str] | None = None) -> bytes:
        content = b"" if body is None else json.dumps(body).encode()
        framing = {} if body is None else {"Content-Type": "application/json", "Content-Length": len(content)}
        lines = "".join(f"{name}: {text}\r\n" for name, text in {**self._headers, **framing, **(headers or {})}.items())
        return f"{'GET' if body is None else 'POST'} {path} HTTP/1.1\r\n{lines}\r\n".encode() + content

    def exchange(self, request: bytes) -> Answer:
        self.socket.sendall(request)
        return self.receive()

    def receive(self) -> Answer:
        while (answer := self.read_some()) is None:
            pass
        return answer

    def read_some(self) -> Answer | None:
        received = self.socket.recv(2**18)
        require(received, "The server closed the connection.")
        self._parser.feed_data(received)
        if not self._complete:
            return None
        chunks, self._chunks, self._complete = self._chunks, [], False
        return Answer(self._parser.get_status_code(), b"".join(chunks))

    def api(self, endpoint: str, body: Json | None = None) -> Json:
        return self.exchange(self.request(f"/api/v1/{endpoint}", body)).json()

    def call(self, tool: str, **arguments: Any) -> Json:
        return self.api(f"tools/{tool}", arguments)

    def close(self) -> None:
        self.socket.close()

    def on_body(self, chunk: bytes) -> None:
        self._chunks.append(chunk)

    def on_message_complete(self) -> None:
        self._complete = True


class Door(Protocol):
    """A way to call a tool. Only `send` is timed."""

    def encode(self, tool: str, arguments: Json) -> Any: ...
    def send(self, request: Any) -> Any: ...
    def text(self, answer: Any) -> str: ...


class Rest(NamedTuple):
    http: Http

    def encode(self, tool: str, arguments: Json) -> bytes:
        return self.http.request(f"/api/v1/tools/{tool}", arguments)

    def send(self, request: bytes) -> Answer:
        return self.http.exchange(request)

    def text(self, answer: Answer) -> str:
        require(answer.status == 200, answer)
        return answer.body.decode()


class McpHttp(Rest):
    def encode(self, tool: str, arguments: Json) -> bytes:
        headers = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": PROTOCOL}
        return self.http.request("/mcp", _message("tools/call", {"name": tool, "arguments": arguments}), headers)

    def text(self, answer: Answer) -> str:
        return _tool_text(answer.json())


class McpStdio:
    def __init__(self, command: Sequence[str | Path], env: Mapping[str, str], cwd: Path) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            command, env=env, cwd=cwd, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, bufsize=2**18
        )
        assert self.process.stdin and self.process.stdout
        self._to, self._from = self.process.stdin, self.process.stdout
        hello = {"protocolVersion": PROTOCOL, "capabilities": {}, "clientInfo": {"name": "benchmark", "version": "1"}}
        greeting = self.send(_line(_message("initialize", hello)))
        require("result" in json.loads(greeting), greeting)
        self._write(b'{"jsonrpc":"2.0","method":"notifications/initialized"}\n')

    def encode(self, tool: str, arguments: Json) -> tuple[bytes, bytes]:
        return _line(_message("tools/call", {"name": tool, "arguments": arguments}))

    def send(self, request: tuple[bytes, bytes]) -> bytes:
        line, quoted_id = request
        self._write(line)
        while answer := self._from.readline():
            if quoted_id in answer[:64] or quoted_id in answer[-64:]:
                return answer
            if b'"roots/list"' in answer:  # one peer asks this in every call
                reply = {"jsonrpc": "2.0", "id": json.loads(answer)["id"], "result": {"roots": []}}
                self._write(json.dumps(reply).encode() + b"\n")
        raise EOFError(f"{self.process.args!r} has ended.")

    def text(self, answer: bytes) -> str:
        return _tool_text(json.loads(answer))

    def close(self) -> None:
        self._to.close()
        try:
            self.process.wait(2)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        self._from.close()

    def _write(self, line: bytes) -> None:
        self._to.write(line)
        self._to.flush()


def _message(method: str, params: Json) -> Json:
    return {"jsonrpc": "2.0", "id": f"call-{next(_ids)}", "method": method, "params": params}


def _line(message: Json) -> tuple[bytes, bytes]:
    return json.dumps(message).encode() + b"\n", json.dumps(message["id"]).encode()


def _tool_text(message: Json) -> str:
    require("result" in message and not message["result"].get("isError"), message)
    return "".join(part["text"] for part in message["result"]["content"])
