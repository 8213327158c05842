"""HTTP/1.1 on a socket, for the hook and the commands.

It is written by hand because importing http.client would double the hook's time. Even `socket` would add a quarter, so
its C code is used.
"""

from __future__ import annotations

import _socket
import io
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ssl import SSLContext
    from typing import Any, BinaryIO

_LONGEST_LINE = 65536
_MOST_HEADERS = 100
_PORTS = {"http": "80", "https": "443"}
_contexts: dict[str | None, SSLContext] = {}


class Connection:
    """It opens when it is first used, and stays open. A fault is an OSError, or a ValueError if the answer is bad."""

    def __init__(self, url: str, connect_seconds: float, largest_answer: int) -> None:
        scheme, _, rest = url.partition("://")
        self._scheme, self._connect_seconds, self._largest = scheme.lower(), connect_seconds, largest_answer
        self._authority, _, prefix = rest.partition("/")
        self._prefix = f"/{prefix}".rstrip("/")
        if self._scheme not in _PORTS:
            raise ValueError("its address must start with http:// or https://")
        host, _, port = self._authority.rpartition(":")
        if not host or "]" in port:
            host, port = self._authority, _PORTS[self._scheme]
        self._host, self._port = host.strip("[]"), int(port)
        if not (self._host and 0 < self._port < 2**16 and _is_one_word(rest)):
            raise ValueError("its address names no host and port")
        self._open: tuple[_socket.socket, BinaryIO] | None = None
        self.has_hung_up = False

    @property
    def is_open(self) -> bool:
        return self._open is not None

    def exchange(
        self, method: str, path: str, headers: dict[str, str], body: bytes, seconds: float
    ) -> tuple[int, bytes]:
        """The status and body of the answer. The server may be silent for up to `seconds` at a time."""
        if not (_is_one_word(path) and "".join(headers.values()).isprintable()):
            raise ValueError("the request holds characters that HTTP can't carry")
        lines = "".join([f"{name}: {value}\r\n" for name, value in headers.items()])
        head = f"{method} {self._prefix}{path} HTTP/1.1\r\nHost: {self._authority}\r\nContent-Length: {len(body)}\r\n"
        channel, stream = self._open = self._open or self._connect()
        if self.has_hung_up:
            raise ConnectionAbortedError
        if channel.gettimeout() != seconds:
            channel.settimeout(seconds)
        try:  # noqa: SIM105 (contextlib is one more import)
            channel.sendall(f"{head}{lines}\r\n".encode() + body)
        except ConnectionError:
            pass  # a server that refuses a large body answers without reading it
        return self._answer(stream)

    def hang_up(self) -> None:
        """End the exchange under way, from any thread, and make no more."""
        self.has_hung_up = True
        if opened := self._open:
            try:  # noqa: SIM105
                opened[0].shutdown(_socket.SHUT_RDWR)
            except OSError:
                pass

    def close(self) -> None:
        opened, self._open = self._open, None
        for part in opened or ():
            part.close()

    def _connect(self) -> tuple[_socket.socket, BinaryIO]:
        connect = _secured if self._scheme == "https" else _connected
        channel = connect(self._host, self._port, self._connect_seconds)
        return channel, io.BufferedReader(_Incoming(channel))

    def _answer(self, stream: BinaryIO) -> tuple[int, bytes]:
        status, headers = _head(stream)
        while status < 200:
            status, headers = _head(stream)
        if headers.get(b"transfer-encoding") == b"chunked":
            content = bytearray()
            while size := int(stream.readline(_LONGEST_LINE).partition(b";")[0], 16):
                content += _read(stream, size, self._largest - len(content))
                stream.readline(_LONGEST_LINE)
            _headers(stream)
            return status, bytes(content)
        if b"content-length" in headers or status in (204, 304):
            return status, _read(stream, int(headers.get(b"content-length", 0)), self._largest)
        rest = stream.read(self._largest)
        self.close()
        return status, rest


class _Incoming(io.RawIOBase):
    def __init__(self, channel: _socket.socket) -> None:
        self._channel = channel

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._channel.recv_into(buffer)


def _connected(host: str, port: int, seconds: float) -> _socket.socket:
    """As `socket.create_connection`: to the first of the host's addresses that answers."""
    name = host.encode() if host.isascii() else host  # bytes spare importing the IDNA codec
    failure = OSError(f"{host} has no address")
    for family, kind, protocol, _, address in _socket.getaddrinfo(name, port, 0, _socket.SOCK_STREAM):
        channel = None
        try:
            channel = _socket.socket(family, kind, protocol)
            channel.settimeout(seconds)
            channel.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)
            channel.connect(address)
            return channel
        except OSError as error:
            failure = error
            if channel:
                channel.close()
    raise failure


def _secured(host: str, port: int, seconds: float) -> _socket.socket:
    """Reading the system's whole file of authorities takes as long as the rest of a hook.

    Debian and others keep that file in a folder which also has them one by one, and there OpenSSL reads only the one
    that it needs. Both are trusted by default, so the folder is tried first.
    """
    import ssl

    def trusting(folder: str | None) -> _socket.socket:
        if folder not in _contexts:
            _contexts[folder] = ssl.create_default_context(capath=folder)
        return _contexts[folder].wrap_socket(_connected(host, port, seconds), server_hostname=host)  # type: ignore[arg-type]

    file, folder = ssl.get_default_verify_paths()[:2]
    if file and folder and os.path.dirname(os.path.realpath(file)) == os.path.realpath(folder):
        try:
            return trusting(folder)
        except ssl.SSLCertVerificationError:
            pass  # someone may have added the authority to the file alone
    return trusting(None)


def _is_one_word(text: str) -> bool:
    return text.isprintable() and " " not in text


def _head(stream: BinaryIO) -> tuple[int, dict[bytes, bytes]]:
    line = stream.readline(_LONGEST_LINE)
    if not line:
        raise ConnectionResetError("it closed the connection without an answer")
    if not line.startswith(b"HTTP/1."):
        raise ValueError("its answer is not HTTP")
    return int(line[9:12]), _headers(stream)


def _headers(stream: BinaryIO) -> dict[bytes, bytes]:
    headers: dict[bytes, bytes] = {}
    for _ in range(_MOST_HEADERS):
        name, _colon, value = stream.readline(_LONGEST_LINE).strip().lower().partition(b":")
        if not name:
            return headers
        headers[name] = value.strip()
    raise ValueError("its answer has too many headers")


def _read(stream: BinaryIO, size: int, room: int) -> bytes:
    if not 0 <= size <= room:
        raise ValueError("its answer is too large")
    content = stream.read(size)
    if len(content) < size:
        raise ValueError("its answer was cut short")
    return content
