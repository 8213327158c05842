import asyncio
import contextlib
import json
import subprocess
import sys

import pytest
from mcp import Client, StdioServerParameters
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS

from tests.support.callers import PLAN
from tests.support.server import TIDEPOOL, Server, free_port
from tidepool.client import stdio
from workplans.api.tools import INSTRUCTIONS, TOOLS

HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
WAIT = {"name": "plan_status", "arguments": {"wait": 50}}


def sdk(server, token, mode, **env):
    env = {**server.env, "TIDEPOOL_TOKEN": token, **env}
    return Client(StdioServerParameters(command=sys.executable, args=["-m", "tidepool", "mcp"], env=env), mode=mode)


class McpProcess:
    def __init__(self, process):
        self.process = process

    def send(self, method, params=None, **fields):
        print(
            json.dumps({"jsonrpc": "2.0", "method": method, "params": params or {}, **fields}), file=self.process.stdin
        )

    def read(self):
        return json.loads(self.process.stdout.readline())

    def ask(self, method, params=None):
        self.send(method, params, id="asked")
        answer = self.read()
        assert answer["id"] == "asked"
        return answer


@contextlib.contextmanager
def door(server, token):
    env, pipe = {**server.env, "TIDEPOOL_TOKEN": token}, subprocess.PIPE
    with subprocess.Popen([*TIDEPOOL, "mcp"], env=env, stdin=pipe, stdout=pipe, text=True, bufsize=1) as process:
        yield McpProcess(process)
    assert process.returncode == 0


def text(result):
    return json.loads(result.content[0].text)


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_the_official_client_plans_and_a_wait_blocks_no_other_call(server, live_agent, live_reviewer, mode):
    async def session():
        async with sdk(server, live_agent.token, mode) as client:
            assert client.instructions == INSTRUCTIONS
            assert (client.protocol_version in HANDSHAKE_PROTOCOL_VERSIONS) is (mode == "legacy")
            assert [tool.name for tool in (await client.list_tools()).tools] == list(TOOLS)
            refused = await client.call_tool("plan_exit", {"plan": PLAN})
            assert (refused.is_error, text(refused)["error"]["code"]) == (True, "wrong_state")
            await client.call_tool("plan_enter", {"goal": "Añadir\n日本"})
            plan = text(await client.call_tool("plan_exit", {"plan": PLAN}))["plan"]
            waiting = asyncio.create_task(client.call_tool("plan_status", {"wait": 50}))
            for _ in range(3):
                assert text(await client.call_tool("todo_read"))["todos"] == []
            assert not waiting.done()
            live_reviewer.decide(plan["id"], "approve").ok()
            assert [text(await waiting)[name] for name in ("mode", "goal")] == ["executing", "Añadir\n日本"]

    asyncio.run(session())


def test_the_official_client_is_told_the_cure_when_there_is_no_server(server):
    async def session():
        async with sdk(server, "tpa_x", "auto", TIDEPOOL_URL=f"http://127.0.0.1:{free_port()}") as client:
            return await client.call_tool("todo_read")

    result = asyncio.run(session())
    assert (result.is_error, "tidepool serve" in text(result)["error"]["message"]) == (True, True)


def test_a_cancelled_wait_is_not_answered_and_collects_nothing(server, live_agent, live_reviewer):
    plan_id = live_agent.submit()
    with door(server, live_agent.token) as mcp:
        mcp.send("tools/call", WAIT, id=1)
        mcp.ask("tools/list")
        mcp.send("notifications/cancelled", {"requestId": 1})
        mcp.ask("tools/list")
        live_reviewer.decide(plan_id, "reject").ok()
        mcp.ask("tools/list")
        assert not live_agent.gate("write_file", path="a.py")["allow"]
        mcp.send("tools/call", WAIT | {"arguments": {"wait": 50, "peek": True}}, id=2)
        assert mcp.read()["id"] == 2


def test_it_ends_with_its_input_even_in_a_wait(server, live_agent):
    live_agent.submit()
    with door(server, live_agent.token) as mcp:
        mcp.send("tools/call", WAIT, id=1)
        mcp.process.stdin.close()
        assert mcp.process.stdout.read() == ""


def test_a_session_outlives_a_restart_and_may_begin_before_the_server(tmp_path):
    with Server(tmp_path, workers=1) as server:
        token = server.agent("builder").token
        with door(server, token) as early, door(server, token) as late:
            assert not early.ask("tools/call", {"name": "todo_read"})["result"]["isError"]
            server.kill()
            assert late.ask("initialize", HELLO)["result"]["protocolVersion"] == "2025-06-18"
            assert late.ask("tools/list")["result"]["tools"] == []
            server.start()
            assert not early.ask("tools/call", {"name": "todo_read"})["result"]["isError"]
            assert late.read()["method"] == "notifications/tools/list_changed"
            assert len(late.ask("tools/list")["result"]["tools"]) == len(TOOLS)


@pytest.mark.parametrize(("token", "cure"), [("", "tidepool connect"), ("tpa_unknown", "tidepool agent rotate")])
def test_a_missing_or_refused_token_names_the_cure(server, token, cure):
    with door(server, token) as mcp:
        assert cure in mcp.ask("initialize", HELLO)["error"]["message"]
        assert cure in mcp.ask("tools/call", {"name": "todo_read"})["result"]["content"][0]["text"]


def test_bad_messages_get_errors_and_the_session_goes_on(server, live_agent):
    modern = {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}
    with door(server, live_agent.token) as mcp:
        for line, code in [
            ("{", -32700),
            ("[" * 100_000, -32700),
            ("[]", -32600),
            ('{"id": {}, "method": "ping"}', -32600),
        ]:
            print(line, file=mcp.process.stdin)
            assert mcp.read()["error"]["code"] == code
        assert mcp.ask("no\nsuch")["error"]["code"] == -32601
        assert "error" in mcp.ask(
            "subscriptions/listen", {"_meta": modern, "notifications": {"toolsListChanged": True}}
        )
        large = mcp.ask("tools/call", {"name": "plan_enter", "arguments": {"goal": "x" * 3_000_000}})["result"]
        assert (large["isError"], "too_large" in large["content"][0]["text"]) == (True, True)
        assert mcp.ask("ping")["result"] == {}


def test_it_knows_the_same_versions_as_the_sdk():
    assert stdio.HANDSHAKE_VERSIONS == HANDSHAKE_PROTOCOL_VERSIONS
