"""Tidepool through the nginx configuration of docs/deployment.md."""

import time
from concurrent.futures import ThreadPoolExecutor

import orjson
import pytest

from tests.support.callers import PLAN
from tests.support.nginx import behind_nginx
from tests.support.visitors import Visitor
from tidepool.protocol import limits

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def proxy(tmp_path_factory):
    with behind_nginx(tmp_path_factory.mktemp("nginx")) as running:
        yield running


def call(proxy, agent, path, body):
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {agent.token}"}
    response = proxy.visitor().open("POST", path, orjson.dumps(body), headers)
    return response.status, orjson.loads(response.read())


def test_a_plan_is_approved_live_through_it(proxy, project):
    agent = proxy.server.agent(project, project=project)
    proxy.server.person(project, project=project)
    browser = proxy.visitor()
    assert browser.sign_in(project) == 302
    assert browser.cookies["tidepool_session"]["secure"]
    assert browser.get("/").headers["Strict-Transport-Security"]
    assert browser.get("/static/admin.css").status == 200
    changes = browser.changes()

    call(proxy, agent, "/api/v1/tools/plan_enter", {"goal": "Through the proxy"})
    plan = call(proxy, agent, "/api/v1/tools/plan_exit", {"plan": PLAN})[1]["plan"]
    assert plan["url"] == f"{proxy.url}/plans/{plan['id']}/"
    waits = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
    waits["params"] = {"name": "plan_status", "arguments": {"wait": 50}}
    with ThreadPoolExecutor() as threads:
        wait = threads.submit(call, proxy, agent, "/mcp", waits)
        time.sleep(0.3)
        assert browser.post(f"/plans/{plan['id']}/decision/", decision="approve", revision=1).status in (302, 303)
        assert '"mode":"executing"' in wait.result(20)[1]["result"]["content"][0]["text"]
    assert "plan.approved" in changes


def test_plain_http_is_sent_to_https(proxy):
    assert Visitor(proxy.plain).get("/plans/x/").headers["Location"] == "https://tidepool.example.com/plans/x/"


def test_the_size_limit_is_tidepools_own(proxy, project):
    agent = proxy.server.agent(project, project=project)
    todos = [{"content": "x" * (limits.BODY_BYTES - 100), "status": "pending"}]
    assert call(proxy, agent, "/api/v1/tools/todo_write", {"todos": todos})[0] == 200
    status, answer = call(proxy, agent, "/api/v1/tools/todo_write", {"todos": todos, "more": "x" * 200})
    assert (status, answer["error"]["code"]) == (413, "too_large")


def test_the_throttle_sees_each_real_address_and_no_claimed_one(proxy, project):
    proxy.server.person(project, project=project)
    for number in range(5):
        proxy.visitor(X_Forwarded_For=f"192.0.2.{number}").sign_in(project, "wrong")
    assert proxy.visitor(X_Forwarded_For="192.0.2.9").sign_in(project) == 429
    assert proxy.visitor("127.0.0.2").sign_in(project) == 302
