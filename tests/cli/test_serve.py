"""Starting and stopping the real server, and what the server-side commands say when they can't."""

import http.client
import os
import pty
import re
import signal
import socket
import subprocess
import sys
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import pytest

from tests.support.callers import PASSWORD, Caller
from tests.support.server import TIDEPOOL, Server, free_port
from tests.support.visitors import Visitor, signed_in


@contextmanager
def serving(env, bind):
    """Yields the lines that it prints to a pipe."""
    command = [*TIDEPOOL, "serve", "--bind", bind, "--workers", "1"]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout
        finally:
            process.terminate()


def test_a_new_server_prints_its_address_and_a_link_that_works_once(tmp_path):
    place = Server(tmp_path, TIDEPOOL_URL="", PYTHONUNBUFFERED="")
    with serving(place.env, "127.0.0.1:0") as printed:
        url = re.fullmatch(r"Tidepool is at (http://127\.0\.0\.1:\d+)\n", next(printed))[1]
        path = next(line for line in printed if "/setup/" in line).strip().removeprefix(url)
        assert re.fullmatch(
            rf" +TIDEPOOL_URL={url} .*tidepool demo\n", next(line for line in printed if "demo" in line)
        )
        agent = Caller(place.run("agent", "add", "early").stdout.strip(), url=url)
        assert agent.call("plan_enter", goal="Go")["plan"]["url"].startswith(f"{url}/plans/")
        visitor = Visitor(url)
        visitor.get(path)
        assert visitor.post(path, username="root", password=PASSWORD).status == 302
        assert (visitor.get("/admin/").status, visitor.get(path).status) == (200, 404)
    assert place.data.stat().st_mode & 0o777 == 0o700


def test_an_ipv6_address_is_bracketed(tmp_path):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("needs IPv6 on loopback")
    with serving(Server(tmp_path, TIDEPOOL_URL="").env, "[::1]:0") as printed:
        url = re.fullmatch(r"Tidepool is at (http://\[::1\]:\d+)\n", next(printed))[1]
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{url}/healthz") as answer:
            assert answer.status == 200


@pytest.mark.parametrize(
    ("bind", "env", "cause"),
    [
        ("8000x", {}, "HOST:PORT"),
        ("127.0.0.1:99999", {}, "HOST:PORT"),
        ("::1:8000", {}, "HOST:PORT"),
        ("127.0.0.1:{taken}", {}, "already in use"),
        ("127.0.0.1:0", {"DATABASE_URL": "mysql://me:hunter2@127.0.0.1/db"}, "must be postgres://"),
        ("127.0.0.1:0", {"DATABASE_URL": "postgres://me:hunter2/x@127.0.0.1/db"}, "percent-encoded"),
        ("127.0.0.1:0", {"DATABASE_URL": "postgres://me:hunter2@127.0.0.1:{closed}/db"}, "Connection refused"),
        ("127.0.0.1:0", {"TIDEPOOL_URL": "example.com"}, "TIDEPOOL_URL"),
        ("127.0.0.1:0", {"TIDEPOOL_URL": "http://127.0.0.1:port"}, "TIDEPOOL_URL"),
        ("127.0.0.1:0", {"TIDEPOOL_DATA": os.devnull}, "data folder"),
        ("127.0.0.1:0", {"FORWARDED_ALLOW_IPS": "*"}, "FORWARDED_ALLOW_IPS"),
    ],
)
def test_what_stops_it_is_one_line(bind, env, cause, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ports = {"taken": taken.getsockname()[1], "closed": free_port()}
        env = {name: value.format(**ports) for name, value in env.items()}
        refused = Server(tmp_path, DATABASE_URL="").run("serve", "--bind", bind.format(**ports), **env)
    assert (refused.returncode, refused.stdout, len(refused.stderr.splitlines())) == (1, "", 1), refused.stderr
    assert cause in refused.stderr
    assert "hunter2" not in refused.stderr


def test_a_missing_driver_names_the_extra(tmp_path):
    without = "import sys; sys.modules['psycopg'] = None; from tidepool.cli import main; main()"
    env = Server(tmp_path, DATABASE_URL="postgres://127.0.0.1:9/db").env
    refused = subprocess.run([sys.executable, "-c", without, "user", "list"], env=env, capture_output=True, text=True)
    assert (refused.returncode, "tidepool-workplans[postgres]" in refused.stderr) == (1, True)


def test_a_file_that_is_no_database_is_left_alone(tmp_path):
    place = Server(tmp_path, DATABASE_URL="")
    place.data.mkdir()
    (place.data / "tidepool.sqlite3").write_text("not a database " * 100)
    refused = place.run("audit", "verify")
    assert (refused.returncode, refused.stderr.count("\n"), "not a database" in refused.stderr) == (1, 1, True)


def test_commands_may_start_together_on_a_new_database(tmp_path):
    place = Server(tmp_path)
    with ThreadPoolExecutor(4) as threads:
        runs = list(threads.map(lambda name: place.run("agent", "add", name), ["a", "b", "same", "same"]))
    assert sorted(run.returncode for run in runs) == [0, 0, 0, 1]
    assert "already exists" in "".join(run.stderr for run in runs)
    assert place.run("audit", "verify").returncode == 0


def test_it_stops_cleanly_with_waits_and_streams_open_and_logs_no_token(tmp_path):
    with Server(tmp_path) as server, ThreadPoolExecutor() as threads:
        agent, reviewer = server.agent("builder"), server.person("ana")
        agent.submit()
        wait = threads.submit(agent.call, "plan_status", wait=50)
        visitor = signed_in(server, "ana")
        streams = [visitor.changes() for _ in range(10)]
        visitor.sign_in(reviewer.token, agent.token)
        visitor.get(f"/{agent.token}?token={reviewer.token}")
        Visitor(server.url, headers={"Host": agent.token}).get("/")
        assert server.stop() == 0
        # An answer, and streams that end in order, show that nothing was cut off by the time-out.
        assert wait.result().ok()["mode"] == "awaiting_approval"
        assert all(set(stream) <= {"anything"} for stream in streams)
    log = server.log.read_text()
    assert "[masked]" in log
    assert not re.search(r"tp[ap]_\w{8}|graceful|SIGKILL", log)


def test_ctrl_c_stops_it_quietly(tmp_path):
    with Server(tmp_path, workers=1) as server:
        server.person("ana")
        stream = signed_in(server, "ana").changes()
        os.killpg(server.process.pid, signal.SIGINT)
        assert (server.process.wait(30), set(stream) - {"anything"}) == (0, set())
    assert not re.search("WARNING|ERROR|Traceback", server.log.read_text())


def test_an_export_that_a_stop_cuts_short_is_seen_to_be(tmp_path):
    with Server(tmp_path, workers=1) as server:
        agent = server.agent("builder")
        for number in range(30):  # far more than the sockets and queues between can hold
            agent.call("plan_enter", goal=f"{number} {'x' * 1_000_000}").ok()
        server.person("root", admin=True)
        visitor = signed_in(server, "root")
        download = visitor.submit("/admin/workplans/event/", action="export_csv", select_across=1, _selected_action=1)
        download.read(1)
        stream = visitor.changes()
        server.process.terminate()
        list(stream)
        with pytest.raises(http.client.IncompleteRead):
            download.read()
        assert server.process.wait(30) == 0
    assert "Traceback" not in server.log.read_text()


def on_a_terminal(place, *arguments, typed=()):
    """All that the terminal showed. Each of `typed` answers a prompt."""
    terminal, its_end = pty.openpty()
    shown, typed = b"", list(typed)
    with subprocess.Popen(
        [*TIDEPOOL, *arguments],
        env=place.env,
        stdin=its_end,
        stdout=subprocess.DEVNULL,
        stderr=its_end,
        start_new_session=True,
    ) as process:
        os.close(its_end)
        with suppress(OSError):  # how Linux says that the other end has closed
            while chunk := os.read(terminal, 4096):
                shown += chunk
                if typed and chunk.endswith(b": "):
                    os.write(terminal, f"{typed.pop(0)}\n".encode())
    os.close(terminal)
    assert process.returncode == 0, shown
    return shown.decode()


def test_a_terminal_is_asked_for_the_password_and_shown_progress(server, project):
    shown = on_a_terminal(server, "user", "add", project, "--project", project, typed=[PASSWORD, PASSWORD])
    assert PASSWORD not in shown
    signed_in(server, project)
    for verb in ("export", "verify"):
        assert "100%" in on_a_terminal(server, "audit", verb)


def test_the_deployment_check_is_clean_behind_https(tmp_path):
    env = Server(tmp_path, TIDEPOOL_URL="https://tidepool.example.com").env
    command = [sys.executable, "-m", "django", "check", "--deploy", "--fail-level", "WARNING"]
    checked = subprocess.run(command, env=env, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stderr
