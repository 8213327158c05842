"""Starting the user's own server again when a session finds it down, as after a reboot."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import time
from contextlib import closing, suppress
from typing import Any
from urllib.parse import urlsplit

from tidepool.hooks import credentials
from tidepool.protocol.wire import Connection

_STARTING_SECONDS = 15
_LARGEST_ANSWER = 65536
_PUBLIC_SETTINGS = ("TIDEPOOL_URL", "TIDEPOOL_RATE_LIMIT", "FORWARDED_ALLOW_IPS", "SSL_CERT_FILE", "LANG", "PATH")
_SECRET_SETTINGS = ("DATABASE_URL", "TIDEPOOL_SECRET_KEY", "TIDEPOOL_OIDC_CLIENT_SECRET")


def remember(data: str, host: str, port: int, arguments: list[str]) -> None:
    """How `serve` was started. Of a secret setting, only the name is kept."""
    start = {
        "host": host,
        "port": port,
        "arguments": arguments,
        "settings": {name: os.environ[name] for name in _PUBLIC_SETTINGS if name in os.environ},
        "secrets": [name for name in _SECRET_SETTINGS if os.environ.get(name)],
    }
    path = os.path.join(data, "serve.json")
    with open(draft := f"{path}.{os.getpid()}", "w") as file:
        json.dump(start, file)
    os.replace(draft, path)


def last_address(data: str) -> str:
    """Empty if no server has run on this data folder."""
    return str(_last_start(data).get("settings", {}).get("TIDEPOOL_URL", ""))


def obstacle(connection: dict[str, Any]) -> str:
    """Why a session can't start this local connection's server. Empty if it can."""
    start = _last_start(connection["data"])
    if not start:
        return "it has not been started with this version of Tidepool"
    if start["secrets"]:
        return f"it needs {' and '.join(start['secrets'])}, which Tidepool does not save"
    url = connection["url"]
    if url != start["settings"]["TIDEPOOL_URL"].rstrip("/") and urlsplit(url).port != start["port"]:
        return "it was last started at another address"
    return ""


def bring_up(connection: dict[str, Any]) -> None:
    """Returns once it answers, or has had its time. A failure shows as the outage that follows, and in the log."""
    if not connection.get("local") or credentials.with_environment(connection)[0] != connection["url"]:
        return
    if obstacle(connection):
        return
    import fcntl  # not on Windows, which runs no server

    data, start = connection["data"], _last_start(connection["data"])
    with suppress(OSError, ValueError), open(os.path.join(data, "serve.lock"), "w") as lock:
        deadline = time.monotonic() + _STARTING_SECONDS
        fcntl.flock(lock, fcntl.LOCK_EX)
        if _answers(start, deadline):
            return
        server = _start(data, start)
        while server.poll() is None and time.monotonic() < deadline and not _answers(start, deadline):
            time.sleep(0.05)


def _last_start(data: str) -> dict[str, Any]:
    try:
        with open(os.path.join(data, "serve.json"), "rb") as file:
            return dict(json.load(file))
    except (OSError, ValueError):
        return {}


def _answers(start: dict[str, Any], deadline: float) -> bool:
    """A server that is still starting accepts the request, and answers when it is ready."""
    seconds = max(deadline - time.monotonic(), 0.1)
    host = f"[{start['host']}]" if ":" in start["host"] else start["host"]
    with closing(Connection(f"http://{host}:{start['port']}", seconds, _LARGEST_ANSWER)) as server:
        try:
            server.exchange("GET", "/healthz", {}, b"", seconds)
        except ConnectionRefusedError:
            return False
    return True


def _start(data: str, start: dict[str, Any]) -> subprocess.Popen[bytes]:
    """With none of the client's environment, which holds its keys, and out of its process group."""
    with open(os.path.join(data, "serve.log"), "ab") as log:
        return subprocess.Popen(
            [sys.executable, "-I", "-m", "tidepool", "serve", *start["arguments"]],
            cwd=data,
            env={**start["settings"], "HOME": os.path.expanduser("~"), "TIDEPOOL_DATA": data},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
