import contextlib
import os
import pty
import signal
import subprocess

import pytest

from tests.support.commands import running
from tests.support.server import TIDEPOOL, Server

TODOS = [
    {"content": "Read", "status": "completed"},
    {"content": "Edit", "status": "in_progress"},
    {"content": "Test", "status": "pending"},
]


def at_terminal(server, **env):
    ours, theirs = pty.openpty()
    inherited = {name: value for name, value in server.env.items() if not name.endswith("_COLOR")}
    subprocess.run([*TIDEPOOL, "todos"], env={**inherited, "TERM": "xterm", **env}, stdout=theirs, check=True)
    os.close(theirs)
    printed = b""
    with contextlib.suppress(OSError):
        while chunk := os.read(ours, 4096):
            printed += chunk
    os.close(ours)
    return printed.decode()


@pytest.fixture
def token(live_agent):
    live_agent.call("todo_write", todos=TODOS).ok()
    return live_agent.token


def test_a_pipe_gets_no_escape_codes_unless_they_are_forced(server, token):
    piped = server.run("todos", TIDEPOOL_TOKEN=token, FORCE_COLOR="", PYTHONIOENCODING="cp1252").stdout
    assert "│ ✓ Read" in piped
    assert "\x1b" not in piped
    forced = server.run("todos", TIDEPOOL_TOKEN=token, FORCE_COLOR="1", TERM="dumb").stdout
    assert "\x1b[9mRead" in forced
    assert "\x1b[1mEdit" in forced


def test_a_terminal_gets_them_unless_they_are_declined(server, token):
    assert "\x1b[1mEdit" in at_terminal(server, TIDEPOOL_TOKEN=token)
    declined = at_terminal(server, TIDEPOOL_TOKEN=token, NO_COLOR="1")
    assert "▶ Edit" in declined
    assert "\x1b" not in declined


def test_a_person_sees_the_lists_of_their_own_projects(server, project, token, live_agent, live_reviewer):
    for name, home in [(f"second-of-{project}", project), (f"foreign-to-{project}", f"not-{project}")]:
        server.agent(name, project=home).call("todo_write", todos=TODOS).ok()
    printed = server.run("todos", TIDEPOOL_TOKEN=live_reviewer.token).stdout
    assert [line.split()[1] for line in printed.splitlines() if "╭" in line] == [
        live_agent.name,
        f"second-of-{project}",
    ]
    assert server.run("todos", "--agent", live_agent.name, TIDEPOOL_TOKEN=live_reviewer.token).stdout.count("╭") == 1


def test_looking_does_not_count_as_the_agent_having_seen_the_list(server, live_agent):
    live_agent.call("todo_write", todos=TODOS, session="another").ok()
    assert "Edit" in server.run("todos", TIDEPOOL_TOKEN=live_agent.token).stdout
    assert live_agent.call("todo_write", todos=TODOS[:1]).code == "stale_list"


def test_watch_follows_changes_across_a_restart(tmp_path):
    with Server(tmp_path, workers=1) as server:
        agent = server.agent("builder")
        with running(server, "todos", "--watch", TIDEPOOL_TOKEN=agent.token) as watch:
            watch.prints("No todos yet")
            server.kill()
            watch.prints("Offline")
            server.start()
            agent.call("todo_write", todos=TODOS).ok()
            watch.prints("Edit")
            watch.process.send_signal(signal.SIGINT)
            assert watch.ends() == 0
            assert watch.output.count("╭") == 2
