"""A real `tidepool serve` on loopback, with a data folder of its own."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path
from urllib.parse import urlencode

from tests.support import postgres
from tests.support.callers import PASSWORD, Caller
from tidepool.protocol.clients import NAMES, describe

TIDEPOOL = [sys.executable, "-m", "tidepool"]
# The tests may themselves run in a coding agent's shell.
_NOT_INHERITED = {"DATABASE_URL"} | {
    name for client in map(describe, NAMES) for name in (client.session_variable, client.shell_marker)
}

# One process makes many accounts far sooner than one command each.
_ACCOUNTS = """
import sys, django
django.setup()
from django.db import close_old_connections
from tests.support import cast
for line in sys.stdin:
    close_old_connections()
    print(eval(line, vars(cast)).token, flush=True)
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(condition, seconds=20):
    """Return the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return value


class Server:
    """Use it in a `with`. When the suite runs on PostgreSQL it gets a database of its own there.

    Pass a DATABASE_URL to choose the database, or an empty one for SQLite.
    """

    def __init__(self, folder, workers=2, prefix=(), program=TIDEPOOL, **env):
        self.folder, self.workers, self.port = Path(folder), workers, free_port()
        self.folder.mkdir(parents=True, exist_ok=True)
        self.url, self.data, self.log = (
            f"http://127.0.0.1:{self.port}",
            self.folder / "data",
            self.folder / "server.log",
        )
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("TIDEPOOL_", "XDG_")) and name not in _NOT_INHERITED
        }
        if "DATABASE_URL" not in env and os.environ.get("DATABASE_URL"):
            env["DATABASE_URL"] = postgres.new_database(os.environ["DATABASE_URL"])
        self.env = {
            **inherited,
            "DJANGO_SETTINGS_MODULE": "tidepool.settings",
            "HOME": str(self.folder),
            "TIDEPOOL_DATA": str(self.data),
            "TIDEPOOL_URL": self.url,
            **env,
        }
        self.prefix, self.program = prefix, program
        self.process = self._accounts = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *exception):
        self.kill()

    def start(self):
        command = [
            *self.prefix,
            *self.program,
            "serve",
            "--bind",
            f"127.0.0.1:{self.port}",
            "--workers",
            str(self.workers),
        ]
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(command, env=self.env, stdout=log, stderr=log, start_new_session=True)
        eventually(self._is_up, 90)
        return self

    def _is_up(self):
        assert self.process.poll() is None, self.log.read_text()
        with contextlib.suppress(OSError), urllib.request.urlopen(f"{self.url}/healthz", timeout=30):
            return True
        return False

    def stop(self):
        """Ask it to stop, and return its exit code."""
        self.process.terminate()
        return self.process.wait(30)

    def kill(self):
        """kill -9 of the master and its workers."""
        if self._accounts:
            self._accounts.communicate()
            self._accounts = None
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def run(self, *arguments, input=None, cwd=None, **env):
        """Run a `tidepool` command against this server."""
        return subprocess.run(
            [*self.program, *arguments],
            env={**self.env, **env},
            input=input,
            cwd=cwd,
            capture_output=True,
            text=True,
            timeout=120,
        )

    def agent(self, name, **options):
        return self._account("new_agent", name, options)

    def person(self, name, **options):
        """Signs in with `callers.PASSWORD`."""
        return self._account("new_person", name, options)

    def _account(self, maker, name, options):
        self._accounts = self._accounts or subprocess.Popen(
            [sys.executable, "-c", _ACCOUNTS],
            env=self.env,
            cwd=Path(__file__).parents[2],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        print(f"{maker}({name!r}, **{options!r})", file=self._accounts.stdin, flush=True)
        token = self._accounts.stdout.readline().strip()
        assert token, f"could not add {name}"
        return Caller(token, name, self.url)

    def sign_in(self, name):
        """The Cookie header of a browser that has signed in."""
        cookies = urllib.request.HTTPCookieProcessor()
        opener = urllib.request.build_opener(cookies)
        opener.open(f"{self.url}/login/").close()
        csrf = next(cookie.value for cookie in cookies.cookiejar if cookie.name == "csrftoken")
        form = urlencode({"username": name, "password": PASSWORD, "csrfmiddlewaretoken": csrf})
        opener.open(f"{self.url}/login/", form.encode()).close()
        return "; ".join(f"{cookie.name}={cookie.value}" for cookie in cookies.cookiejar)
