"""Rights that are taken away end the waits and streams that are already open."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.visitors import signed_in


@pytest.mark.parametrize("verb", ["rotate", "revoke"])
def test_a_wait_ends_with_its_token(verb, server, live_agent):
    live_agent.submit()
    with ThreadPoolExecutor() as threads:
        wait = threads.submit(live_agent.call, "plan_status", wait=50)
        assert server.run("agent", verb, live_agent.name).returncode == 0
        assert wait.result(20).code == "unauthenticated"


@pytest.mark.parametrize("command", [["disable"], ["password", "--password-stdin"], None])
def test_a_stream_ends_with_its_session(command, server, live_reviewer):
    visitor = signed_in(server, live_reviewer.name)
    changes = visitor.changes()
    if command:
        assert server.run("user", *command, live_reviewer.name, input="another password").returncode == 0
    else:
        time.sleep(0.3)  # past the stream's own first look at its rights
        assert visitor.post("/logout/").status == 302
    assert set(changes) <= {"anything"}


def test_a_stream_follows_a_change_of_project(server, project, live_agent, live_reviewer):
    other = server.agent(f"other-{project}", project=f"other-{project}")
    changes = signed_in(server, live_reviewer.name).changes()
    server.run("user", "role", live_reviewer.name, "none", "--project", project)
    server.run("user", "role", live_reviewer.name, "viewer", "--project", f"other-{project}")
    live_agent.submit()
    other.call("todo_write", todos=[{"content": "Read", "status": "pending"}]).ok()
    assert next(action for action in changes if action != "anything") == "todos.written"
