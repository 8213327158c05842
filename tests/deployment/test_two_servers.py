"""Two servers on one PostgreSQL database."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from tests.support import postgres
from tests.support.callers import Caller
from tests.support.receivers import Receiver
from tests.support.server import Server, eventually
from tests.support.visitors import Visitor, signed_in

RATE_LIMIT = 30


@pytest.fixture(scope="module")
def pair(cluster, tmp_path_factory):
    """Started at the same moment on an empty database."""
    env = {
        "DATABASE_URL": postgres.new_database(cluster.url),
        "TIDEPOOL_SECRET_KEY": "shared by both servers",
        "TIDEPOOL_RATE_LIMIT": str(RATE_LIMIT),
    }
    servers = [Server(tmp_path_factory.mktemp(name), workers=1, **env) for name in ("left", "right")]
    with ExitStack() as running, ThreadPoolExecutor() as threads:
        list(threads.map(running.enter_context, servers))
        yield servers
        assert servers[0].run("audit", "verify").returncode == 0
        for server in servers:
            assert "Traceback" not in server.log.read_text()


@pytest.fixture
def threads():
    with ThreadPoolExecutor(16) as pool:
        yield pool


def cast(pair, project):
    """An agent and a reviewer, each as a caller of either server."""
    people = pair[0].agent(project, project=project), pair[0].person(project, project=project)
    return ([Caller(caller.token, caller.name, server.url) for server in pair] for caller in people)


def waiting(threads, agent):
    wait = threads.submit(agent.call, "plan_status", wait=50)
    time.sleep(0.3)
    assert not wait.done()
    return wait


def test_a_decision_on_one_wakes_a_waiter_and_a_browser_on_the_other(pair, project, threads):
    agent, reviewer = cast(pair, project)
    plan_id = agent[0].submit()
    browser = Visitor(pair[1].url)
    browser.cookies = signed_in(pair[0], project).cookies
    changes, wait = browser.changes(), waiting(threads, agent[1])
    reviewer[0].decide(plan_id, "approve").ok()
    assert wait.result(20)["mode"] == "executing"
    assert "plan.approved" in changes


def test_racing_decisions_have_one_winner(pair, project, threads):
    agent, reviewer = cast(pair, project)
    for round in range(5):
        plan_id = agent[round % 2].submit(session=f"round {round}")
        racers = [threads.submit(each.decide, plan_id, kind) for kind in ["approve", "reject"] * 2 for each in reviewer]
        assert sorted(racer.result().status for racer in racers) == [200] + [409] * 7
        actions = [event["action"] for event in reviewer[0].get(f"events?plan={plan_id}")["results"]]
        assert actions.count("plan.approved") + actions.count("plan.rejected") == 1


def test_the_rate_limit_is_shared(pair, project, threads):
    agent, _ = cast(pair, project)
    answers = threads.map(lambda turn: agent[turn % 2].call("todo_write", todos=[]), range(RATE_LIMIT + 10))
    assert sorted(answer.status for answer in answers) == [200] * RATE_LIMIT + [429] * 10


def test_each_alert_is_sent_once(pair, project):
    agent, reviewer = cast(pair, project)
    with Receiver() as receiver:
        pair[0].run("notify", "add", receiver.url, "--project", project)
        plan_ids = [agent[turn % 2].submit(session=f"turn {turn}") for turn in range(10)]
        eventually(lambda: len(receiver.accepted) >= 10)
        reviewer[1].decide(plan_ids[0], "cancel").ok()
        eventually(lambda: "A plan was cancelled" in receiver.titles)
    assert len(receiver.requests) == 11


@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_both_recover_by_themselves_when_the_database_restarts(mode, pair, cluster, project, threads):
    agent, reviewer = cast(pair, project)
    receiver = Receiver()
    pair[0].run("notify", "add", receiver.url, "--project", project)
    plan_id = agent[0].submit()
    browser = signed_in(pair[1], project)
    changes, wait = browser.changes(), waiting(threads, agent[1])

    cluster.stop(mode)
    try:
        for server, caller in zip(pair, agent, strict=True):
            assert Visitor(server.url).get("/healthz").status == 503
            refused = caller.call("todo_write", todos=[])
            assert (refused.code, refused.headers["Retry-After"]) == ("unavailable", "2")
        assert browser.get("/").status == 503
    finally:
        cluster.start()

    for caller in agent * 8:  # every thread's connection, and not one failure
        assert not caller.gate("write_file", path="a.py")["allow"]
    assert browser.get("/").status == 200
    with receiver:
        assert "anything" in changes
        reviewer[0].decide(plan_id, "approve").ok()
        assert wait.result(20)["mode"] == "executing"
        assert "plan.approved" in changes
        eventually(lambda: receiver.accepted, 40)
