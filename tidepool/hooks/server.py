"""Asking the server. One POST is written by hand, since importing http.client takes as long as all the rest."""

from __future__ import annotations

import json
import socket

from tidepool.hooks.deadline import within
from tidepool.protocol.failures import Outage, Refused, read_answer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, BinaryIO

LARGEST_ANSWER = 16 * 1024 * 1024
_LONGEST_LINE = 65536


class TokenRefused(Refused):
    pass


def post(url: str, token: str, endpoint: str, body: dict[str, Any], seconds: float) -> dict[str, Any]:
    """Raises `Refused` only if the request or the token is at fault. Any other failure is an `Outage`."""
    if not (token.isascii() and token.isprintable()):
        raise TokenRefused(401, "It holds characters that no token has.")
    try:
        status, content = within(seconds, lambda: _exchange(url, token, endpoint, body, seconds))
        answer = read_answer(url, status, content)
    except (OSError, ValueError) as error:
        raise Outage(str(error)) from error
    except Refused as refusal:
        if refusal.status in (400, 409, 413):
            raise
        message = str(refusal)
        raise (TokenRefused(refusal.status, message) if refusal.status in (401, 403) else Outage(message)) from None
    if status == 401:
        raise TokenRefused(status, "")
    if not answer:
        raise Outage(f"its answer, with status {status}, is not Tidepool's")
    return answer


def _exchange(url: str, token: str, endpoint: str, body: dict[str, Any], seconds: float) -> tuple[int, bytes]:
    scheme, _, rest = url.partition("://")
    authority, _, prefix = rest.partition("/")
    path = f"/{prefix}/api/v1/{endpoint}" if prefix else f"/api/v1/{endpoint}"
    content = json.dumps(body).encode()
    head = (
        f"POST {path} HTTP/1.1\r\nHost: {authority}\r\nAuthorization: Bearer {token}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(content)}\r\nConnection: close\r\n\r\n"
    )
    with _connection(scheme.lower(), authority, seconds) as connection, connection.makefile("rb") as stream:
        try:  # noqa: SIM105 (contextlib is one more import)
            connection.sendall(head.encode() + content)
        except (BrokenPipeError, ConnectionResetError):
            pass  # a server that refuses a large body answers without reading it
        return _response(stream)


def _connection(scheme: str, authority: str, seconds: float) -> socket.socket:
    if scheme not in ("http", "https"):
        raise ValueError("its address must start with http:// or https://")
    host, _, port = authority.rpartition(":")
    if not host or "]" in port:
        host, port = authority, "443" if scheme == "https" else "80"
    host = host.strip("[]")
    name = host.encode() if host.isascii() else host  # as bytes it spares importing the IDNA codec
    connection = socket.create_connection((name, int(port)), seconds)  # type: ignore[arg-type]
    if scheme == "http":
        return connection
    import ssl

    return ssl.create_default_context().wrap_socket(connection, server_hostname=host)


def _response(stream: BinaryIO) -> tuple[int, bytes]:
    status_line = stream.readline(_LONGEST_LINE)
    if not status_line.startswith(b"HTTP/1."):
        raise ValueError("its answer is not HTTP")
    headers = {}
    while line := stream.readline(_LONGEST_LINE).strip().lower():
        name, _, value = line.partition(b":")
        headers[name] = value.strip()
    if headers.get(b"transfer-encoding") == b"chunked":
        content = bytearray()
        while size := int(stream.readline(_LONGEST_LINE).partition(b";")[0], 16):
            content += _read(stream, size, room=LARGEST_ANSWER - len(content))
            stream.readline(_LONGEST_LINE)
        return int(status_line[9:12]), bytes(content)
    return int(status_line[9:12]), _read(stream, int(headers.get(b"content-length", LARGEST_ANSWER)))


def _read(stream: BinaryIO, size: int, room: int = LARGEST_ANSWER) -> bytes:
    if not 0 <= size <= room:
        raise ValueError("its answer is too large")
    return stream.read(size)
