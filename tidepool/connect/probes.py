"""Running what a client would run, as it would run it."""

import json
import subprocess
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from tidepool.connect import launcher
from tidepool.hooks import memory
from tidepool.hooks.deadline import within
from tidepool.protocol.clients import PROBE_SESSION, describe
from tidepool.protocol.failures import ClientError

_SECONDS = 30


def try_hook(client: str, project: Path, *, from_project: bool) -> None:
    """The hook adds the session to a call of a Tidepool tool. Seeing it in the reply shows that the hook works."""
    event = {**describe(client).probe, "session_id": PROBE_SESSION, "cwd": str(project)}
    command = ["sh", "-c", launcher.hook_command(client, gating=True)]
    if from_project:  # as the settings of version 0.1.0 start it
        command = ["sh", str(Path.home() / launcher.LOCATION), "hook", client, "--gate"]
    if launcher.WINDOWS:
        command = ["powershell", "-NoProfile", "-Command", launcher.powershell_command(client, gating=True)]
    try:
        ran = subprocess.run(
            command, cwd=project, input=json.dumps(event).encode(), capture_output=True, timeout=_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise ClientError(f"The hook did not run: {error}.") from None
    finally:
        memory.of_session(PROBE_SESSION).forget()
    if PROBE_SESSION.encode() not in ran.stdout or b"[Tidepool]" in ran.stdout:
        said = (ran.stderr + ran.stdout).decode(errors="replace").strip()[-400:] or "nothing"
        raise ClientError(f"The hook did not reach the gate. It said: {said}")


def try_mcp(project: Path) -> None:
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "doctor", "version": "1"}}
    messages: list[dict[str, Any]] = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "todo_read", "arguments": {"session": PROBE_SESSION}}},
    ]
    result = converse(launcher.mcp_command(), project, [{"jsonrpc": "2.0", **message} for message in messages])
    if result.get("isError"):
        raise ClientError(f"The MCP server's tools do not work: {result.get('content')}")


def converse(command: list[str], folder: Path, messages: list[dict[str, Any]]) -> dict[str, Any]:
    """Send JSON-RPC messages, one a line, each after the answer to the one before. Returns the last result."""
    pipe = subprocess.PIPE
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(command, cwd=folder, stdin=pipe, stdout=pipe, stderr=log) as process,
    ):
        try:
            return [within(_SECONDS, partial(_exchange, process, message)) for message in messages][-1]
        except (OSError, ValueError) as error:
            log.seek(0)
            said = log.read().decode(errors="replace").strip()[-400:]
            raise ClientError(f"`{' '.join(command)}` did not answer: {error}. {said}".strip()) from None
        finally:
            _end(process)


def _exchange(process: subprocess.Popen[bytes], message: dict[str, Any]) -> dict[str, Any]:
    assert process.stdin and process.stdout
    process.stdin.write(json.dumps(message).encode() + b"\n")
    process.stdin.flush()
    if "id" not in message:
        return {}
    for answer in map(json.loads, process.stdout):
        if answer.get("id") == message["id"] and "error" in answer:
            raise ValueError(answer["error"].get("message"))
        if answer.get("id") == message["id"]:
            return dict(answer["result"])
    raise ValueError("it ended")


def _end(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError, subprocess.TimeoutExpired):
        assert process.stdin
        process.stdin.close()
        process.wait(3)
    process.kill()
