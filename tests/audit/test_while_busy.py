import threading
from concurrent.futures import ThreadPoolExecutor

from tests.support.delivering import ROOT, edit
from tests.support.server import Server


def test_verify_finds_nothing_while_agents_and_people_write(tmp_path):
    stopping = threading.Event()

    def work(agent, reviewer):
        finished = 0
        while not stopping.is_set():
            session = {"session": f"session-{finished}"}
            key = agent.submit(**session)
            reviewer.decide(key, "approve", comments=[{"text": "Go on."}]).ok()
            agent.post("hook", {"event": "changed", "root": ROOT, "files": [edit("stray.py")], **session}).ok()
            reviewer.get("plans?file=stray.py").ok()  # a search writes to the index
            agent.call("todo_write", todos=[{"id": "1", "content": key, "status": "pending"}]).ok()
            agent.call("plan_complete", summary="Done.", **session).ok()
            finished += 1
            stopping.wait(0.05)
        return finished

    with Server(tmp_path, workers=1, TIDEPOOL_RATE_LIMIT="0") as server, ThreadPoolExecutor() as pool:
        reviewer, agents = server.person("ana"), [server.agent(name) for name in ("one", "two")]
        workers = [pool.submit(work, agent, reviewer) for agent in agents]
        try:
            runs = [server.run("audit", "verify") for _ in range(3)]
        finally:
            stopping.set()
        assert all(worker.result() for worker in workers)
    assert [(run.returncode, run.stdout) for run in runs if run.returncode] == []
    assert runs[0].stdout != runs[-1].stdout  # the record grew meanwhile
