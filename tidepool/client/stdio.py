"""`tidepool mcp`: MCP on stdin and stdout, passed line by line to the server's /mcp.

Calls are answered in order, on the thread that read them. Only a wait for a person gets a thread of its own.
"""

import json
import os
import sys
import threading
import time
from contextlib import closing, suppress

from tidepool.client import messages
from tidepool.client.api import Client, Json
from tidepool.protocol import limits
from tidepool.protocol.failures import ClientError, Outage, Refused

_RESTART_SECONDS = 5
_RETRY_SECONDS = 0.2
_WATCH_SECONDS = 1


def serve() -> int:
    forwarder = Forwarder()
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
            return self._send(messages.error(None, messages.PARSE_ERROR, "Send one JSON-RPC message a line."))
        match message:
            case {"id": int() | str(), "method": "ping"}:
                self._send(messages.result(message["id"], {}))
            case {"id": int() | str(), "method": str()}:
                self._request(message, line)
            case {"method": "notifications/cancelled", "params": {"requestId": int() | str() as cancelled}}:
                if waiting := self._waits.pop(cancelled, None):
                    waiting.hang_up()  # so that the server keeps the decision for a later call
            case {"method": str()} if "id" not in message:
                pass  # a stateless server has no use for other notifications
            case _:
                self._send(
                    messages.error(
                        None, messages.INVALID_REQUEST, "Send one JSON-RPC request, with a method and an id."
                    )
                )
        return None

    def _request(self, request: Json, line: bytes) -> None:
        try:
            if messages.is_wait(request):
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
        status, content = client.exchange("POST", "/mcp", line, messages.headers(request, self._protocol), wait)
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
                return messages.encoded({**answer, "id": request["id"]})  # an error in reading the request has no id
        client.decoded(status, content)
        raise client.not_tidepool(status)

    def _without_server(self, request: Json, error: ClientError) -> bytes:
        """A client never retries an MCP server that failed to start, so the handshake succeeds even in an outage."""
        print(f"tidepool mcp: {error}", file=sys.stderr, flush=True)
        params = request["params"] if isinstance(request.get("params"), dict) else {}
        if request["method"] == "tools/call":
            failure = {"error": {"code": "unavailable", "message": f"{error} Tell the user."}}
            text = json.dumps(error.answer if isinstance(error, Refused) else failure)
            complete = {"resultType": "complete"} if messages.own_version(request) else {}
            return messages.result(
                request["id"], {"content": [{"type": "text", "text": text}], "isError": True, **complete}
            )
        if request["method"] == "initialize" and error.is_transient:
            asked = params.get("protocolVersion")
            self._protocol = asked if asked in messages.HANDSHAKE_VERSIONS else messages.HANDSHAKE_VERSIONS[-1]
            return messages.result(request["id"], messages.greeting(self._protocol))
        if request["method"] == "tools/list" and error.is_transient and not messages.own_version(request):
            if not (self._server_watch and self._server_watch.is_alive()):
                self._server_watch = threading.Thread(target=self._announce_tools, daemon=True)
                self._server_watch.start()
            return messages.result(request["id"], {"tools": []})
        return messages.error(request["id"], messages.INTERNAL_ERROR, str(error))

    def _announce_tools(self) -> None:
        while True:
            time.sleep(_WATCH_SECONDS)
            with suppress(ClientError), closing(Client.for_this_folder()) as client:
                client.get("tools")
                return self._send(messages.encoded({"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}))

    def _send(self, message: bytes) -> None:
        # Unbuffered, because Python cannot exit while a thread holds the lock of sys.stdout.
        unsent = memoryview(message.replace(b"\n", b" ") + b"\n")
        with self._writing:
            try:
                while unsent:
                    unsent = unsent[os.write(sys.stdout.fileno(), unsent) :]
            except OSError:
                os._exit(0)  # the client has gone
