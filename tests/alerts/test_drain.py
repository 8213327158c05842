"""The outbox of a real server."""

import sqlite3
from contextlib import closing

from tests.support.receivers import SECRET, Receiver
from tests.support.server import Server, eventually

WAITS = "A plan waits for approval"


def test_an_alert_raised_while_its_receiver_is_down_arrives_after_a_kill(tmp_path):
    receiver = Receiver()
    with Server(tmp_path) as server:
        assert server.run("notify", "add", receiver.url).returncode == 0
        plan_id = server.agent("builder").submit()
        eventually(lambda: "failed, and will be retried" in server.log.read_text())
        server.kill()
        with receiver:
            server.start()
            eventually(lambda: receiver.accepted)
            assert server.stop() == 0
    [message] = receiver.requests
    assert message["message"].endswith(f"{server.url}/plans/{plan_id}/")
    assert SECRET not in server.log.read_text()


def test_a_receiver_that_hangs_holds_up_nothing(tmp_path):
    with Server(tmp_path, workers=1) as server, Receiver(status=None) as hanging, Receiver() as working:
        for receiver in (hanging, working):
            server.run("notify", "add", receiver.url)
        for name in ("first", "second"):
            server.agent(name).submit()
        eventually(lambda: hanging.requests and working.titles == [WAITS, WAITS])
        assert server.stop() == 0
        assert "SIGKILL" not in server.log.read_text()
        hanging.status = 200
        server.start()
        eventually(lambda: hanging.titles == [WAITS, WAITS])
        assert len(working.requests) == 2


def test_the_server_notices_a_stall_by_itself(tmp_path):
    with Server(tmp_path, DATABASE_URL="") as server, Receiver() as receiver:
        server.run("notify", "add", receiver.url)
        server.agent("builder").call("plan_enter", goal="Go quiet").ok()
        server.kill()
        with closing(sqlite3.connect(server.data / "tidepool.sqlite3", isolation_level=None)) as database:
            database.execute("UPDATE workplans_plan SET active_at = datetime('now', '-16 minutes')")
        server.start()
        eventually(lambda: receiver.accepted)
        assert server.stop() == 0
    assert receiver.titles == ["A plan has stalled"]


def test_several_workers_send_each_alert_once(server, project, live_reviewer):
    with Receiver() as receiver:
        server.run("notify", "add", receiver.url, "--project", project)
        agents = [server.agent(f"{project}-{number}", project=project) for number in range(10)]
        plan_ids = [agent.submit() for agent in agents]
        eventually(lambda: len(receiver.accepted) >= 10)
        live_reviewer.decide(plan_ids[0], "cancel").ok()
        eventually(lambda: "A plan was cancelled" in receiver.titles)
    assert [message["message"].split("/")[-2] for message in receiver.requests] == [*plan_ids, plan_ids[0]]
