import random
import time
from concurrent.futures import ThreadPoolExecutor

import psutil

from tests.faults.load import SOAK, Stream, busy, statuses, workers
from tests.support.server import Server, eventually

KILLS = 50 if SOAK else 2


def test_kill_9_under_load(tmp_path):
    chance = random.Random(1)
    with Server(tmp_path) as server, busy(server, 8, 0.005, protected=True) as agents:
        for _ in range(KILLS):
            time.sleep(chance.uniform(0.2, 0.6))
            chance.choice(eventually(lambda: workers(server))).kill()
            time.sleep(chance.uniform(0.2, 0.6))
            server.kill()
            server.start()
    assert statuses(agents)["no answer"] >= KILLS


def test_a_waiting_plan_and_the_todos_survive(tmp_path):
    with Server(tmp_path) as server:
        agent, reviewer = server.agent("builder"), server.person("ana")
        plan_id = agent.submit(session="before")
        todos = agent.call("todo_write", todos=[{"content": "Wait", "status": "in_progress"}]).ok()

        # Only the master: its workers must free the port by themselves.
        orphans = workers(server)
        server.process.kill()
        eventually(
            lambda: all(not orphan.is_running() or orphan.status() == psutil.STATUS_ZOMBIE for orphan in orphans)
        )
        server.kill()
        server.start()

        assert agent.call("todo_read").body == todos
        assert not agent.gate("write_file", "before", path="a.py")["allow"]
        reviewer.decide(plan_id, "approve").ok()
        assert agent.call("plan_approve", session="after", plan_id=plan_id).ok()["mode"] == "executing"


def test_stopping_answers_waits_and_ends_streams(tmp_path):
    with Server(tmp_path) as server, ThreadPoolExecutor(1) as thread:
        agent = server.agent("builder")
        agent.submit()
        stream = Stream(server, server.sign_in(server.person("ana").name))
        wait = thread.submit(agent.call, "plan_status", wait=50)
        time.sleep(0.5)
        assert server.stop() == 0
        assert wait.result().ok()["mode"] == "awaiting_approval"
        assert stream.response.read().startswith(b"retry:")  # raises if the stream was cut, and not ended
        assert "ERROR" not in server.log.read_text()
