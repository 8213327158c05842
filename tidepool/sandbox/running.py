"""Proves that a sandbox keeps nothing, and only then runs a command in it."""

import os
import signal
import stat
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from tempfile import TemporaryDirectory
from typing import Any, NoReturn

from tidepool.protocol.commands import NOT_TRIED
from tidepool.sandbox import linux, macos
from tidepool.sandbox.view import Sandbox, Unavailable, View, from_folder

NO_SANDBOX = 125  # as `env` and `timeout` say that the fault was their own
_NOT_FOUND = (126, 127)
_SYSTEM = macos if sys.platform == "darwin" else linux
_WRITE_EACH = 'for file; do (echo > "$file") 2>/dev/null; done; echo started'
_IN_CODEX = "If Codex's own sandbox is in the way, ask to run this command with escalated permissions."


def run(command: list[str]) -> int:
    """Returns its exit status."""
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"):
        if number := getattr(signal, name, None):
            signal.signal(number, _leave)
    # Otherwise a pipe of ours would take the place of a standard stream that is closed.
    while (stream := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(stream, True)
    os.close(stream)
    try:
        with _proven(os.getcwd()) as sandbox:
            if sandbox.read_only_because:
                _say(f"Note: `tidepool try` keeps the project read-only here, because {sandbox.read_only_because}.")
            # `env` takes the variables in `try -- CI=1 pytest`.
            with _streams() as streams, _started(sandbox, ["/usr/bin/env", "--", *command], **streams) as process:
                status = process.wait()
    except (Unavailable, OSError) as problem:
        in_codex = any(name.startswith("CODEX_SANDBOX") for name in os.environ)
        _say(f"{NOT_TRIED} Nothing was run. {problem} {_IN_CODEX if in_codex else ''}".strip())
        return NO_SANDBOX
    if status in _NOT_FOUND:
        _say(f"{NOT_TRIED} A program could not be started. For a whole line, use `try -- bash -c '…'`.")
    return status if status >= 0 else 128 - status


def examine(folder: str) -> tuple[bool, str]:
    """For `doctor`: whether it works in full, and a sentence on it."""
    try:
        with _proven(folder) as sandbox:
            works = f"`tidepool try` works, with {_SYSTEM.NAME}"
            if sandbox.read_only_because:
                return False, f"{works}. It keeps the project read-only, because {sandbox.read_only_because}."
            return True, f"{works}: a write to the project was thrown away."
    except (Unavailable, OSError) as problem:
        return False, f"`tidepool try` runs nothing here, so a held agent can't run the tests. {problem}"


@contextmanager
def _proven(folder: str) -> Iterator[Sandbox]:
    if os.name == "nt":
        raise Unavailable("Windows has no sandbox for it. Use WSL 2.")
    view = from_folder(folder)
    with TemporaryDirectory(prefix="tidepool-try-", ignore_cleanup_errors=True) as scratch:
        for sandbox in _SYSTEM.sandboxes(view, scratch):
            if not (failure := _probe(sandbox, view)):
                yield sandbox
                return
        raise Unavailable(f"{_SYSTEM.NAME} did not start ({failure}). {_SYSTEM.cure()}")


def _probe(sandbox: Sandbox, view: View) -> str:
    """Writes in it, and looks for the files outside. Returns why it did not start, if it didn't."""
    name = f".tidepool-try-{os.urandom(8).hex()}"
    files = [os.path.join(folder, name) for folder in dict.fromkeys([view.project, view.home, "/tmp"])]
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with _started(sandbox, ["/bin/sh", "-c", _WRITE_EACH, "sh", *files], **streams) as process:
        output, errors = process.communicate()
    if lasted := list(filter(os.path.lexists, files)):
        for file in lasted:
            os.unlink(file)
        raise Unavailable(f"A write in {sandbox.words[0]} lasted, so it is no sandbox. Ask the user to reinstall it.")
    if process.returncode == 0 and output == b"started\n":
        return ""
    return " ".join(errors.decode(errors="replace").split()) or f"exit status {process.returncode}"


@contextmanager
def _started(sandbox: Sandbox, command: list[str], **streams: Any) -> Iterator[subprocess.Popen[bytes]]:
    """Its processes end on the way out. If this one is killed outright, bubblewrap ends them."""
    reading, writing = os.pipe()
    os.write(writing, sandbox.filter)
    os.close(writing)
    words = [*sandbox.words, *(["--seccomp", str(reading), "--"] if sandbox.filter else []), *command]
    try:
        process = subprocess.Popen(
            words, env=sandbox.environment, pass_fds=[reading], start_new_session=True, **streams
        )
    finally:
        os.close(reading)
    with process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def _streams() -> Iterator[dict[str, Any]]:
    """A file that is open for reading is not handed in, since /dev/stdin would open the real one for writing."""
    import fcntl

    with ExitStack() as stack:
        streams: dict[str, Any] = {}
        for number, name in ((1, "stdout"), (2, "stderr")):
            if fcntl.fcntl(number, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY:
                streams[name] = subprocess.DEVNULL
        if stat.S_IFMT(os.fstat(0).st_mode) in (stat.S_IFREG, stat.S_IFDIR, stat.S_IFBLK):
            feeder = subprocess.Popen(["/usr/bin/env", "cat"], stdout=subprocess.PIPE, env={"PATH": os.defpath})
            streams["stdin"] = stack.enter_context(feeder).stdout
        yield streams


def _leave(number: int, _frame: object) -> NoReturn:
    sys.exit(128 + number)


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
