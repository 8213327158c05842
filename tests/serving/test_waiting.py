"""Waits and streams, on a real server."""

import http.client
import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.states import plan_in

SETTLE = 0.3  # long enough for a request to have begun waiting


@pytest.fixture
def threads():
    with ThreadPoolExecutor(16) as pool:
        yield pool


def waiting(threads, agent):
    wait = threads.submit(agent.call, "plan_status", wait=50)
    time.sleep(SETTLE)
    assert not wait.done()
    return wait


def test_nobody_decides(live_agent):
    live_agent.submit()
    assert live_agent.call("plan_status", wait=0.2).ok()["mode"] == "awaiting_approval"


@pytest.mark.parametrize("status", ["planning", "executing", "completed"])
def test_there_is_no_wait_without_a_pending_decision(status, live_agent, live_reviewer, threads):
    plan_in(status, live_agent, live_reviewer)
    assert threads.submit(live_agent.call, "plan_status", wait=600).result(20)["plan"]["status"] == status


@pytest.mark.parametrize(
    ("status", "decision"),
    [
        ("awaiting_approval", "approve"),
        ("awaiting_approval", "request_changes"),
        ("paused", "resume"),
        ("paused", "cancel"),
    ],
)
def test_only_a_decision_wakes_the_agent(status, decision, live_agent, live_reviewer, threads):
    plan_id = plan_in(status, live_agent, live_reviewer)
    wait = waiting(threads, live_agent)
    live_reviewer.post(f"plans/{plan_id}/comments", {"text": "One moment."}).ok()
    live_agent.call("todo_write", todos=[{"content": "Wait", "status": "pending"}]).ok()
    time.sleep(SETTLE)
    assert not wait.done()
    live_reviewer.decide(plan_id, decision, note="Now.").ok()
    plan = wait.result(20)["plan"]
    assert (plan["decision"]["note"], plan["comments"][0]["text"]) == ("Now.", "One moment.")


def test_each_of_several_modifications_wakes_it(live_agent, live_reviewer, threads):
    plan_in("executing", live_agent, live_reviewer)
    for step_id in (1, 2, 3):
        changes = live_agent.call("plan_modify", step_id=step_id, reason="R", new_description="D")["plan"][
            "modifications"
        ]
    wait = waiting(threads, live_agent)
    live_reviewer.post(f"deviations/{changes[0]['id']}/decision", {"decision": "approve"}).ok()
    assert wait.result(20)["plan"]["modifications"][0]["status"] == "approved"
    live_reviewer.post(f"deviations/{changes[1]['id']}/decision", {"decision": "reject"}).ok()
    late = threads.submit(live_agent.call, "plan_status", wait=50)
    assert late.result(20)["plan"]["modifications"][1]["status"] == "rejected"


def test_a_waiter_that_left_collects_nothing(server, live_agent, live_reviewer):
    plan_id = live_agent.submit()
    connection = http.client.HTTPConnection("127.0.0.1", server.port)
    connection.request(
        "POST", "/api/v1/tools/plan_status", '{"wait": 50}', {"Authorization": f"Bearer {live_agent.token}"}
    )
    time.sleep(SETTLE)
    connection.close()
    time.sleep(SETTLE)
    live_reviewer.decide(plan_id, "reject").ok()
    time.sleep(SETTLE)
    assert not live_agent.gate("write_file", path="a.py")["allow"]


def test_racing_decisions_have_one_winner(live_agent, live_reviewer, threads):
    plan_id = live_agent.submit()
    answers = list(threads.map(lambda decision: live_reviewer.decide(plan_id, decision), ["approve", "reject"] * 8))
    assert sorted(answer.status for answer in answers) == [200] + [409] * 15


def test_racing_retries_make_one_plan(live_agent, threads):
    assert len(set(threads.map(lambda _: live_agent.submit(), range(16)))) == 1
    assert live_agent.call("plan_status")["plan"]["revision"] == 1


def test_a_stream_carries_only_its_persons_projects(server, project, live_agent, live_reviewer):
    stranger = server.agent(f"stranger-to-{project}", project=f"not-{project}")
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=20)
    connection.request("GET", "/live/")
    refused = connection.getresponse()
    assert (refused.status, refused.read()) == (401, b"Sign in first.")
    connection.request("GET", "/live/", headers={"Cookie": server.sign_in(live_reviewer.name)})
    actions = (json.loads(line[5:]).get("action") for line in connection.getresponse() if line.startswith(b"data:"))
    assert next(actions) == "anything"
    time.sleep(SETTLE)
    stranger.submit()
    live_agent.call("todo_write", todos=[{"content": "Read", "status": "pending"}])
    assert next(action for action in actions if action != "anything") == "todos.written"
    connection.close()
