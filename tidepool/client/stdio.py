"""`tidepool mcp`: MCP on stdin and stdout, passed line by line to the server's /mcp.

Calls are answered in order, on the thread that read them. Only a wait for a person gets a thread of its own.
The MCP SDK is not used, because it takes most of a second to import.
"""

import json
import os
import sys
import threading
import time
from contextlib import closing, suppress
from typing import Any

from tidepool.client.api import Client, Json
from tidepool.hooks import credentials, local_server
from tidepool.protocol import limits
from tidepool.protocol.failures import ClientError, Outage, Refused

PARSE_ERROR, INVALID_REQUEST, METHOD_NOT_FOUND, INTERNAL_ERROR = -32700, -32600, -32601, -32603
_VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")

_RESTART_SECONDS = 5
_RETRY_SECONDS = 0.2
_WATCH_SECONDS = 1


def serve(*, only_if_connected: bool = False) -> int:
    connection = _connection()
    local_server.bring_up(connection)  # a client may ask for the tools only once, before its first hook has run
    forwarder = NoTools() if only_if_connected and not connection else Forwarder()
    with suppress(KeyboardInterrupt):
        for line in sys.stdin.buffer:
            if line.strip():
                forwarder.receive(line)
    return 0


class Forwarder:
    """Passes one client's messages to the server, and answers them itself while the server is down."""

    def __init__(self) -> None:
        self._client: Client | None = None
        self._waits: dict[int | str, Client] = {}
        self._writing = threading.Lock()
        self._server_watch: threading.Thread | None = None
        self._protocol = ""
        self._server_was_up = False

    def receive(self, line: bytes) -> None:
        try:
            message = json.loads(line.decode("utf-8-sig", "replace"))
        except (ValueError, RecursionError):
            return self._send(_error(None, PARSE_ERROR, "Send one JSON-RPC message a line."))
        match message:
            case {"id": int() | str(), "method": "ping"}:
                self._send(_result(message["id"], {}))
            case {"id": int() | str(), "method": str()}:
                self._request(message, line)
            case {"method": "notifications/cancelled", "params": {"requestId": int() | str() as cancelled}}:
                if waiting := self._waits.pop(cancelled, None):
                    waiting.hang_up()  # so that the server keeps the decision for a later call
            case {"method": str()} if "id" not in message:
                pass  # a stateless server has no use for other notifications
            case _:
                self._send(_error(None, INVALID_REQUEST, "Send one JSON-RPC request, with a method and an id."))
        return None

    def _request(self, request: Json, line: bytes) -> None:
        try:
            if _is_wait(request):
                client = self._waits[request["id"]] = Client.for_this_folder()
                threading.Thread(target=self._wait, args=(client, request, line), daemon=True).start()
            else:
                self._client = self._client or Client.for_this_folder()
                self._send(self._forward(self._client, request, line))
        except ClientError as error:
            self._client = None  # the next call looks for the token again, since `connect` may have saved one
            self._send(self._without_server(request, error))

    def _wait(self, client: Client, request: Json, line: bytes) -> None:
        with closing(client):
            try:
                answer = self._forward(client, request, line, limits.WAIT_SECONDS)
            except ClientError as error:
                answer = self._without_server(request, error)
        if self._waits.pop(request["id"], None):
            self._send(answer)

    def _forward(self, client: Client, request: Json, line: bytes, wait: float = 0) -> bytes:
        """A server that has just gone is given a moment to come back."""
        deadline = time.monotonic() + (_RESTART_SECONDS if self._server_was_up else 0)
        while True:
            try:
                answer = self._exchange(client, request, line, wait)
            except Outage:
                if wait and request["id"] not in self._waits:
                    raise
                if time.monotonic() >= deadline:
                    self._server_was_up = False
                    raise
                time.sleep(_RETRY_SECONDS)
            else:
                self._server_was_up = True
                return answer

    def _exchange(self, client: Client, request: Json, line: bytes, wait: float) -> bytes:
        status, content = client.exchange("POST", "/mcp", line, _headers(request, self._protocol), wait)
        # A tool's answer may be large, and is passed on unread.
        if status == 200 and request["method"] == "tools/call" and content.startswith(b'{"jsonrpc"'):
            return content
        try:
            answer = json.loads(content)
        except ValueError:
            answer = None
        match answer:
            case {"jsonrpc": "2.0"}:
                if request["method"] == "initialize":
                    self._protocol = answer.get("result", {}).get("protocolVersion", "")
                return _encoded({**answer, "id": request["id"]})  # an error in reading the request has no id
        client.decoded(status, content)
        raise client.not_tidepool(status)

    def _without_server(self, request: Json, error: ClientError) -> bytes:
        """A client never retries an MCP server that failed to start, so the handshake succeeds even in an outage."""
        print(f"tidepool mcp: {error}", file=sys.stderr, flush=True)
        if request["method"] == "tools/call":
            failure = {"error": {"code": "unavailable", "message": f"{error} Tell the user."}}
            text = json.dumps(error.answer if isinstance(error, Refused) else failure)
            complete = {"resultType": "complete"} if _own_version(request) else {}
            return _result(request["id"], {"content": [{"type": "text", "text": text}], "isError": True, **complete})
        if request["method"] == "initialize" and error.is_transient:
            self._protocol = _agreed_version(request)
            return _result(request["id"], _greeting(self._protocol))
        if request["method"] == "tools/list" and error.is_transient and not _own_version(request):
            if not (self._server_watch and self._server_watch.is_alive()):
                self._server_watch = threading.Thread(target=self._announce_tools, daemon=True)
                self._server_watch.start()
            return _result(request["id"], {"tools": []})
        return _error(request["id"], INTERNAL_ERROR, str(error))

    def _announce_tools(self) -> None:
        while True:
            time.sleep(_WATCH_SECONDS)
            with suppress(ClientError), closing(Client.for_this_folder()) as client:
                client.get("tools")
                return self._send(_encoded({"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}))

    def _send(self, message: bytes) -> None:
        # Unbuffered, because Python cannot exit while a thread holds the lock of sys.stdout.
        unsent = memoryview(message.replace(b"\n", b" ") + b"\n")
        with self._writing:
            try:
                while unsent:
                    unsent = unsent[os.write(sys.stdout.fileno(), unsent) :]
            except OSError:
                os._exit(0)  # the client has gone


class NoTools(Forwarder):
    """For a folder that is not connected. The client would show an error if its MCP server just ended."""

    def _request(self, request: Json, line: bytes) -> None:
        match request:
            case {"method": "initialize"}:
                self._send(_result(request["id"], _greeting(_agreed_version(request))))
            case {"method": "tools/list"}:
                self._send(_result(request["id"], {"tools": []}))
            case _:
                self._send(_error(request["id"], METHOD_NOT_FOUND, "This folder is not connected to Tidepool."))


def _connection() -> Json:
    try:
        return credentials.locate(os.getcwd())[1]
    except (OSError, ValueError):
        return {}  # where that matters, the hook says what is wrong


def _agreed_version(request: Json) -> str:
    match request:
        case {"params": {"protocolVersion": str() as asked}} if asked in HANDSHAKE_VERSIONS:
            return asked
    return HANDSHAKE_VERSIONS[-1]


def _is_wait(request: Json) -> bool:
    match request:
        case {"method": "tools/call", "params": {"name": "plan_status", "arguments": dict() | str() as arguments}}:
            return "wait" in arguments
    return False


def _headers(request: Json, agreed_protocol: str) -> dict[str, str]:
    """Streamable HTTP repeats a message's version, method and tool in its headers."""
    params = request.get("params")
    repeated = {
        "MCP-Protocol-Version": _own_version(request) or agreed_protocol,
        "Mcp-Method": request["method"],
        "Mcp-Name": params.get("name") if isinstance(params, dict) else None,
    }
    plain = {name: text for name, text in repeated.items() if text and str(text).isascii() and str(text).isprintable()}
    return {"Accept": "application/json, text/event-stream", **{name: str(text) for name, text in plain.items()}}


def _own_version(request: Json) -> Any:
    """From protocol 2026-07-28 on there is no handshake, and each request carries its version."""
    match request:
        case {"params": {"_meta": dict() as meta}}:
            return meta.get(_VERSION_KEY)
    return None


def _greeting(protocol: str) -> Json:
    from importlib.metadata import version

    return {
        "protocolVersion": protocol,
        "capabilities": {"tools": {"listChanged": True}},
        "serverInfo": {"name": "tidepool", "version": version("tidepool-workplans")},
    }


def _result(request_id: int | str, content: Json) -> bytes:
    return _encoded({"jsonrpc": "2.0", "id": request_id, "result": content})


def _error(request_id: int | str | None, code: int, message: str) -> bytes:
    return _encoded({"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": message}})


def _encoded(message: Json) -> bytes:
    return json.dumps(message).encode()
