import asyncio
import http.client
import json
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.support.callers import PLAN
from workplans.api.tools import TOOLS


def post(server, token, message, method="POST", **headers):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=30)
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    headers |= {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    body = message if isinstance(message, bytes) else json.dumps({"jsonrpc": "2.0", **message})
    connection.request(method, "/mcp", body, {"Authorization": f"Bearer {token}", **headers})
    response = connection.getresponse()
    body = response.read()
    connection.close()
    return response.status, body


def call(name, **arguments):
    return {"id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_the_official_client_plans_and_waits(mode, server, live_agent, live_reviewer):
    async def journey():
        async with (
            httpx2.AsyncClient(
                headers={"Authorization": f"Bearer {live_agent.token}"}, timeout=30, trust_env=False
            ) as web,
            Client(streamable_http_client(f"{server.url}/mcp", http_client=web), mode=mode) as client,
        ):

            async def use(name, **arguments):
                result = await client.call_tool(name, arguments)
                return result.is_error, json.loads(result.content[0].text)

            assert "plan_enter" in client.instructions
            listed = (await client.list_tools()).tools
            assert {tool.name: tool.input_schema for tool in listed} == {
                name: t.input_schema for name, t in TOOLS.items()
            }
            await use("plan_enter", goal="G")
            failed, answer = await use("plan_exit", plan={**PLAN, "steps": []})
            assert (failed, list(answer["error"]["fields"])) == (True, ["plan.steps"])
            _, answer = await use("plan_exit", plan=json.dumps(PLAN))
            wait = asyncio.create_task(use("plan_status", wait=50))
            await asyncio.sleep(0.3)
            live_reviewer.decide(answer["plan"]["id"], "approve", note="Go.")
            assert await wait == (False, live_agent.call("plan_status").body)

    with ThreadPoolExecutor(1) as thread:
        thread.submit(asyncio.run, journey()).result(40)


def test_the_listing_stays_small(server, live_agent):
    status, body = post(server, live_agent.token, {"id": 1, "method": "tools/list"})
    assert status == 200
    assert len(body) < 12_000


def test_it_is_stateless(server, live_agent):
    for message in (call("todo_read"), {"id": 1, "method": "ping"}):
        status, body = post(server, live_agent.token, message, Mcp_Session_Id="from-before-a-restart")
        assert (status, "result" in json.loads(body)) == (200, True)
    assert post(server, live_agent.token, {"method": "notifications/initialized"})[0] == 202
    assert post(server, live_agent.token, b"", "GET")[0] == 405


def test_it_takes_only_an_agents_token(server, live_agent, live_reviewer):
    for message in (call("todo_read"), {"id": 1, "method": "tools/list"}, b"{"):
        assert post(server, "tpa_wrong", message)[0] == 401
        assert post(server, live_reviewer.token, message)[0] == 403
    assert post(server, live_agent.token, call("todo_read"), Origin="https://elsewhere.example")[0] == 403


def test_what_the_model_can_mend_is_a_result(server, live_agent):
    deep = json.loads("[" * 40 + "]" * 40)
    for message, words in [
        (call("plan_skip"), "plan_enter"),
        (call("plan_enter"), "goal"),
        (call("todo_read", x=deep), "32"),
    ]:
        result = json.loads(post(server, live_agent.token, message)[1])["result"]
        assert result["isError"]
        assert words in result["content"][0]["text"]
    result = json.loads(post(server, live_agent.token, call("plan_enter", goal="a\x00\ud800"))[1])["result"]
    assert json.loads(result["content"][0]["text"])["goal"] == "a\ufffd\ufffd"


@pytest.mark.parametrize("body", [b"{", b"[]", b"null", b'{"jsonrpc": "2.0", "id": 1, "method": "tools/call"}'])
def test_a_broken_message_is_a_protocol_error(body, server, live_agent):
    status, answer = post(server, live_agent.token, body)
    assert status in (200, 400)
    assert json.loads(answer)["error"]["code"] < 0
