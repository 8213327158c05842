import os
import signal
import subprocess
import sys
from importlib.metadata import version

import click
import pytest

from tests.support import outages
from tests.support.commands import running
from tests.support.server import TIDEPOOL, free_port
from tidepool.cli.group import MODULES, tidepool


@pytest.mark.parametrize("name", MODULES)
def test_each_listed_command_exists_and_has_help(name):
    command = tidepool.get_command(click.Context(tidepool), name)
    assert command.name == name
    assert command.help


def test_help_starts_with_serve_and_version_is_the_packages(server):
    assert "Get started:\n  serve" in server.run("--help").stdout
    assert server.run("--version").stdout == f"tidepool {version('tidepool-workplans')}\n"


def test_a_mistyped_command_gets_a_suggestion(server):
    assert "Did you mean 'todos'?" in server.run("todo").stderr


def test_no_client_side_command_imports_django_or_what_windows_lacks():
    names = ["todos", "plans", "call", "submit", "demo", "connect", "mcp", "hook"]
    script = (
        "import sys; sys.modules.update(dict.fromkeys(['django', 'fcntl', 'pwd', 'resource', 'termios']));"
        f"from tidepool.cli.group import tidepool; [tidepool.get_command(None, name) for name in {names}]"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("arguments", [["mcp"], ["hook", "claude"]])
def test_what_a_coding_agent_starts_loads_no_library(server, arguments):
    imports = server.run(*arguments, input="", PYTHONPROFILEIMPORTTIME="1").stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "tidepool.cli" in loaded
    assert loaded.isdisjoint({"click", "rich", "django", "mcp"})


def fails_with(done, words):
    assert (done.returncode, done.stdout) == (1, "")
    [line] = done.stderr.splitlines()
    assert words in line
    assert "\x1b" not in line


@pytest.mark.parametrize(
    ("env", "words"),
    [
        ({}, "tidepool connect"),
        ({"TIDEPOOL_TOKEN": "tpa_unknown"}, "tidepool agent rotate"),
        ({"TIDEPOOL_TOKEN": "tpa_é\nx"}, "characters that no token has"),
        ({"TIDEPOOL_TOKEN": "x", "TIDEPOOL_URL": "localhost:8000"}, "is not a server's address"),
        ({"TIDEPOOL_TOKEN": "x", "TIDEPOOL_URL": "http://localhost:port"}, "is not a server's address"),
    ],
)
def test_a_bad_setting_is_one_line_with_the_cure(server, env, words):
    fails_with(server.run("todos", **env), words)


def test_no_server(server):
    fails_with(
        server.run("plans", TIDEPOOL_TOKEN="x", TIDEPOOL_URL=f"http://127.0.0.1:{free_port()}"), "tidepool serve"
    )


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (outages.HTML, "is not Tidepool's"),
        (outages.http(200, b'{"hello": 1}'), "is not Tidepool's"),
        (outages.http(301, b""), "a redirect"),
        (outages.ERROR, "status 500"),
        (b"\x1b[31mSSH-2.0\r\n", "No usable answer"),
    ],
)
def test_something_else_at_the_address(server, answer, words):
    port = free_port()
    with outages.impostor(port, answer):
        fails_with(server.run("plans", TIDEPOOL_TOKEN="x", TIDEPOOL_URL=f"http://127.0.0.1:{port}"), words)


@pytest.mark.parametrize("arguments", [["todos"], ["todos", "--watch"], ["call", "todo_read"], ["plans"]])
def test_a_closed_pipe_is_not_a_traceback(server, live_agent, arguments):
    reading, writing = os.pipe()
    os.close(reading)
    env = {**server.env, "TIDEPOOL_TOKEN": live_agent.token}
    done = subprocess.run([*TIDEPOOL, *arguments], env=env, stdout=writing, stderr=subprocess.PIPE, timeout=60)
    os.close(writing)
    assert done.stderr == b""


def test_ctrl_c_while_waiting_is_not_an_approval(server, live_agent, tmp_path):
    (tmp_path / "plan.md").write_text("# A plan")
    with running(server, "submit", tmp_path / "plan.md", "--wait", TIDEPOOL_TOKEN=live_agent.token) as submit:
        submit.prints("is waiting")
        submit.process.send_signal(signal.SIGINT)
        assert submit.ends() == 130
        assert submit.output.endswith("\nStopped.\n")
