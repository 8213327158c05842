"""A throwaway PostgreSQL cluster on loopback.

`python -m tests.support.postgres COMMAND...` runs a command with DATABASE_URL pointing at one.
"""

import atexit
import contextlib
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

import psycopg


def programs():
    """The folder of PostgreSQL's server programs, or None. Debian keeps them off the PATH."""
    debians = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    initdb = shutil.which("initdb") or (debians and debians[-1])
    return Path(initdb).resolve().parent if initdb else None


def new_database(url):
    """The address of an empty database beside the one at `url`. It lasts as long as this process."""
    name = f"tidepool_{secrets.token_hex(6)}"
    _execute(url, f"CREATE DATABASE {name}")
    atexit.register(_drop, url, name)
    return urlsplit(url)._replace(path=f"/{name}").geturl()


def _drop(url, name):
    with contextlib.suppress(psycopg.OperationalError):  # the cluster went first
        _execute(url, f"DROP DATABASE {name} WITH (FORCE)")


def _execute(url, statement):
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(statement)


class Cluster:
    """Use it in a `with`."""

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="tidepool-postgres-"))
        self._owner = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        password = secrets.token_hex(12)
        (self.folder / "password").write_text(password)
        if self._owner:
            shutil.chown(self.folder, self._owner)
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = f"postgres://tidepool:{password}@127.0.0.1:{self.port}/postgres"
        setup = "--username=tidepool --pwfile=password --auth=scram-sha-256 --encoding=UTF8 --no-locale --no-sync"
        self._run("initdb", *setup.split())
        self.start()
        return self

    def __exit__(self, *exception):
        with contextlib.suppress(RuntimeError):  # a test left it stopped
            self.stop("immediate")
        shutil.rmtree(self.folder)

    def start(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c max_connections=400"
        self._run("pg_ctl", "start", "--wait", "--log=log", f"--options={options}")

    def stop(self, mode="fast"):
        """`immediate` is as abrupt as a crash."""
        self._run("pg_ctl", "stop", "--wait", f"--mode={mode}")

    def _run(self, program, *arguments):
        command = [programs() / program, *arguments, "--pgdata=data"]
        done = subprocess.run(command, cwd=self.folder, user=self._owner, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"{program} failed: {done.stderr}")


def main(command):
    if not command or not programs():
        return __doc__ if not command else "PostgreSQL's server is not installed (on Debian: apt install postgresql)."
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))  # so that the cluster is stopped
    with Cluster() as cluster:
        return subprocess.run(command, env={**os.environ, "DATABASE_URL": new_database(cluster.url)}).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
