"""A real server on loopback, with a scratch home and data folder."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import psutil

from benchmarks.timing import Probe, require
from benchmarks.wire import Http, McpStdio

REPOSITORY = Path(__file__).resolve().parents[1]
TIDEPOOL = [sys.executable, "-m", "tidepool"]
_START_SECONDS = 90


def scratch_environment(home: Path) -> dict[str, str]:
    return {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8"}


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as unused:
        return int(unused.getsockname()[1])


def wait_for_port(port: int, process: subprocess.Popen[bytes]) -> None:
    while process.poll() is None:
        with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.05)
    raise EOFError(f"{process.args!r} has ended.")


class Server:
    def __init__(self, folder: Path, database_url: str | None) -> None:
        self.port = free_port()
        self.folder, self.database_url, self.url = folder, database_url, f"http://127.0.0.1:{self.port}"
        self.accounts: dict[str, Any] = {}
        self._connections: list[Http] = []
        self.env = {
            **scratch_environment(folder),
            **({"DATABASE_URL": database_url} if database_url else {}),
            "DJANGO_SETTINGS_MODULE": "tidepool.settings",
            "TIDEPOOL_DATA": str(folder / "data"),
            "TIDEPOOL_RATE_LIMIT": "0",
            "TIDEPOOL_SECRET_KEY": "known to every server of the benchmark",
            "TIDEPOOL_URL": self.url,
        }

    def seed(self, agents: int, plans: int) -> None:
        command = [sys.executable, "-m", "benchmarks.site", "seed", str(agents), str(plans)]
        self.accounts = json.loads(subprocess.check_output(command, env=self.env, cwd=REPOSITORY))

    @contextmanager
    def running(self) -> Iterator[Self]:
        command = [sys.executable, "-m", "benchmarks.site", "serve", "--bind", f"127.0.0.1:{self.port}"]
        self._process = subprocess.Popen(
            command, env=self.env, cwd=REPOSITORY, stdout=subprocess.DEVNULL, start_new_session=True
        )
        try:
            self._await_start()
            yield self
        finally:
            for connection in self._connections:
                connection.close()
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()

    def agent(self, number: int = 0) -> Http:
        return self.connect({"Authorization": f"Bearer {self.accounts['agents'][number]}"})

    def reviewer(self) -> Http:
        return self.connect({"Authorization": f"Bearer {self.accounts['token']}"})

    def signed_in(self, name: str = "reviewer") -> Http:
        return self.connect({"Cookie": "=".join(self.accounts["cookies"][name])})

    def connect(self, headers: dict[str, str]) -> Http:
        self._connections.append(Http(self.port, headers))
        return self._connections[-1]

    def client_environment(self, number: int = 0) -> dict[str, str]:
        token = self.accounts["agents"][number]
        return {**scratch_environment(self.folder), "TIDEPOOL_URL": self.url, "TIDEPOOL_TOKEN": token}

    def stdio(self, number: int = 0) -> "closing[McpStdio]":
        return closing(McpStdio([*TIDEPOOL, "mcp"], self.client_environment(number), self.folder))

    def megabytes(self) -> float:
        """Of the master and its workers, with each shared page counted once where the system can tell (PSS)."""
        sizes = [process.memory_full_info() for process in self._processes()]
        return sum(getattr(size, "pss", size.rss) for size in sizes) / 10**6

    def threads(self) -> int:
        return sum(process.num_threads() for process in self._processes())

    def _processes(self) -> list[psutil.Process]:
        master = psutil.Process(self._process.pid)
        return [master, *master.children(recursive=True)]

    def _await_start(self) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            with suppress(ConnectionError), closing(Http(self.port, {})) as http:
                http.exchange(http.request("/healthz")).json()
                return
            time.sleep(0.05)
        raise RuntimeError("The server didn't start.")


def queries(http: Http, probe: Probe) -> int:
    """How many statements the server runs for a probe that uses this connection."""
    prepared = probe.prepare()
    http.exchange(http.request("/benchmark/count/")).json()
    result = probe.run(prepared)
    counted: int = http.exchange(http.request("/benchmark/counted/")).json()["queries"]
    require(probe.check(result), result)
    return counted
