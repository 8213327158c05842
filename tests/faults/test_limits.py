"""Each stated limit, at it and past it, through both doors, with the workers' memory capped."""

import http.client
import json
import sys

import psutil
import pytest

from tests.faults.load import workers
from tests.support.callers import PLAN
from tests.support.needs import need
from tests.support.server import Server, eventually
from tidepool.protocol import limits

MEMORY_CAP = 600 * 2**20
SECONDS = 30


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    need(sys.platform == "linux", "Linux, to cap memory")
    with Server(tmp_path_factory.mktemp("capped"), workers=1) as running:
        [worker] = eventually(lambda: workers(running))
        worker.rlimit(psutil.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        yield running
        assert workers(running) == [worker]
        assert "Traceback" not in running.log.read_text()


@pytest.fixture(params=["rest", "rest-chunked", "mcp", "mcp-chunked"])
def send(request, server, live_agent):
    """Returns the error, or None."""

    def send(tool, arguments, size=0):
        mcp = request.param.startswith("mcp")
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
        body = json.dumps(message if mcp else arguments, separators=(",", ":")).encode().ljust(size)
        chunks = (body[start : start + 65536] for start in range(0, len(body), 65536))
        connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=SECONDS)
        connection.request(
            "POST",
            "/mcp" if mcp else f"/api/v1/tools/{tool}",
            chunks if request.param.endswith("chunked") else body,
            {"Authorization": f"Bearer {live_agent.token}"},
        )
        answer = json.loads(connection.getresponse().read())
        connection.close()
        return (json.loads(answer["result"]["content"][0]["text"]) if "result" in answer else answer).get("error")

    assert send("plan_enter", {"goal": "Reach the limits"}) is None
    return send


def test_body(send):
    arguments = {"todos": [{"content": "x" * 2_000_000, "status": "pending"}]}
    assert send("todo_write", arguments, limits.BODY_BYTES) is None
    for size in (limits.BODY_BYTES + 1, 20 * limits.BODY_BYTES):
        error = send("todo_write", arguments, size)
        assert (error["code"], "2 MiB" in error["message"]) == ("too_large", True)


def test_todos(send):
    todo = {"content": "x", "status": "pending"}
    assert send("todo_write", {"todos": [todo] * 1000}) is None
    for todos in ([todo] * 1001, [0] * 900_000):
        assert "1000" in send("todo_write", {"todos": todos})["message"]


def test_steps(send):
    steps = [{"description": "x", "depends_on": list(range(max(1, n - 300), n))} for n in range(1, 1001)]
    assert send("plan_exit", {"plan": {**PLAN, "steps": steps}}) is None
    for steps in ([{"description": "x"}] * 1001, [{}] * 600_000):
        assert "1000" in send("plan_exit", {"plan": {**PLAN, "steps": steps}})["message"]


def test_files(send):
    def plan(count):
        return {"plan": {**PLAN, "steps": [{"description": "x", "files": [f"f{n}" for n in range(count)]}]}}

    assert send("plan_exit", plan(limits.PLAN_FILES)) is None
    assert "20000" in send("plan_exit", plan(limits.PLAN_FILES + 1))["message"]


def test_scope(send):
    scope = "a/*b," * 4000
    assert send("plan_enter", {"goal": "G", "scope": scope[: limits.SCOPE_CHARACTERS]}) is None
    assert "16384" in send("plan_enter", {"goal": "G", "scope": scope})["message"]


def test_nesting(send):
    def nested(levels):
        return {"extra": json.loads("[" * (levels - 1) + "]" * (levels - 1))}

    assert send("todo_read", nested(32)) is None
    for levels in (33, 500):
        assert "32" in send("todo_read", nested(levels))["message"]


def test_a_body_full_of_mistakes(send):
    plan = {**PLAN, "steps": [{"description": "x", "files": [0] * 400, "depends_on": ["x"] * 200}] * 1000}
    assert len(send("plan_exit", {"plan": plan})["fields"]) <= 20
