"""The little of MCP that `tidepool mcp` must know. The SDK takes most of a second to import."""

import json
from typing import Any

from tidepool.client.api import Json

PARSE_ERROR, INVALID_REQUEST, INTERNAL_ERROR = -32700, -32600, -32603
_VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")


def is_wait(request: Json) -> bool:
    match request:
        case {"method": "tools/call", "params": {"name": "plan_status", "arguments": dict() | str() as arguments}}:
            return "wait" in arguments
    return False


def headers(request: Json, agreed_protocol: str) -> dict[str, str]:
    """Streamable HTTP repeats a message's version, method and tool in its headers."""
    params = request.get("params")
    repeated = {
        "MCP-Protocol-Version": own_version(request) or agreed_protocol,
        "Mcp-Method": request["method"],
        "Mcp-Name": params.get("name") if isinstance(params, dict) else None,
    }
    plain = {name: text for name, text in repeated.items() if text and str(text).isascii() and str(text).isprintable()}
    return {"Accept": "application/json, text/event-stream", **{name: str(text) for name, text in plain.items()}}


def own_version(request: Json) -> Any:
    """From protocol 2026-07-28 on there is no handshake, and each request carries its version."""
    match request:
        case {"params": {"_meta": dict() as meta}}:
            return meta.get(_VERSION_KEY)
    return None


def greeting(protocol: str) -> Json:
    from importlib.metadata import version

    return {
        "protocolVersion": protocol,
        "capabilities": {"tools": {"listChanged": True}},
        "serverInfo": {"name": "tidepool", "version": version("tidepool-workplans")},
    }


def result(request_id: int | str, content: Json) -> bytes:
    return encoded({"jsonrpc": "2.0", "id": request_id, "result": content})


def error(request_id: int | str | None, code: int, message: str) -> bytes:
    return encoded({"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": message}})


def encoded(message: Json) -> bytes:
    return json.dumps(message).encode()
