"""Busy agents and open streams, with a ledger of everything that the server acknowledged.

SOAK=1 runs these tests at full size.
"""

import http.client
import os
import random
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress

import psutil

from tests.support.callers import PLAN
from tidepool.cli.demo.code import reported

SOAK = bool(os.environ.get("SOAK"))
PATIENCE = 120
ONCE_A_PLAN = (
    "plan.entered",
    "plan.submitted",
    "question.asked",
    "question.answered",
    "comment.added",
    "comment.replied",
    "plan.approved",
    "plan.sent_back",
    "plan.accepted",
)


class BusyAgent(threading.Thread):
    """Works through plan after plan, retrying as a client would, and checks each answer against what it was told."""

    def __init__(self, caller, reviewer, second, pause):
        super().__init__(daemon=True)
        self.caller, self.reviewer, self.second, self.pause = caller, reviewer, second, pause
        self.random = random.Random(caller.name)
        self.stopping = threading.Event()
        self.statuses, self.finished, self.failure = Counter(), [], None
        self.todo_writes = 0

    def run(self):
        try:
            while not self.stopping.is_set():
                self.work_through_a_plan()
        except BaseException as failure:
            self.failure = failure

    def work_through_a_plan(self):
        self.tool("plan_enter", goal=f"Goal {len(self.finished)}")
        self.write_todos()
        plan_id = self.tool("plan_exit", plan=PLAN)["plan"]["id"]
        write = {"tool": "write_file", "input": {"path": "api/app.py"}}
        assert not self.send(self.caller, "gate", write)["allow"], "the hold was lifted"
        assert self.tool("plan_status", wait=0.05)["mode"] == "awaiting_approval"
        self.talk(plan_id)
        approval = (f"plans/{plan_id}/decision", {"decision": "approve", "revision": 1})
        if self.second:
            self.send(self.second, *approval)
            assert not self.send(self.caller, "gate", write)["allow"], "one yes counted as two"
        self.send(self.reviewer, *approval, also=409)  # a retry of a decision that did get through
        assert self.send(self.caller, "gate", write)["allow"], "an approval was lost"
        for step in (1, 2, 3):
            progress = self.tool("plan_step_complete", step_id=step, verification_result="ok")["plan"]["progress"]
            assert progress["done"] == step, "a step was lost"
            self.write_todos()
        self.deliver(plan_id, "limit = 500\n", "send_back")
        assert self.tool("plan_status")["plan"]["review"] == "sent_back", "a review was lost"
        self.deliver(plan_id, "limit = 50\n", "accept")
        self.finished.append(plan_id)

    def talk(self, plan_id):
        [question] = self.tool("plan_ask", question="Which store?")["questions"]
        self.send(self.reviewer, f"questions/{question['id']}/answer", {"text": "Redis"})
        self.send(self.reviewer, f"plans/{plan_id}/comments", {"text": "Why?", "step_id": 1, "ask": True})
        mail = self.tool("plan_status")
        assert [one["answer"] for one in mail["questions"]] == ["Redis"], "an answer was lost"
        [comment] = mail["plan"]["comments"]
        self.tool("plan_reply", comment_id=comment["id"], text="Because.")

    def deliver(self, plan_id, code, decision):
        self.send(self.caller, "hook", {"event": "changed", "files": [reported("api/limits.py", None, code)]})
        self.tool("plan_complete", summary="Done.")
        changes = self.send(self.reviewer, f"plans/{plan_id}/changes", None)
        assert changes["files"][0]["patch"].endswith(f"+{code}"), "a change was lost"
        review = {"decision": decision, "digest": changes["digest"], "note": "Read it."}
        self.send(self.reviewer, f"plans/{plan_id}/decision", review, also=409)

    def write_todos(self):
        if self.todo_writes:
            assert self.tool("todo_read")["todos"][0]["content"] == f"Write {self.todo_writes}", "a todo was lost"
        self.todo_writes += 1
        self.tool("todo_write", todos=[{"id": "1", "content": f"Write {self.todo_writes}", "status": "pending"}])

    def tool(self, name, **arguments):
        return self.send(self.caller, f"tools/{name}", arguments)

    def send(self, caller, path, body, also=200):
        self.stopping.wait(self.random.uniform(0, 2 * self.pause))
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            try:
                answer = caller.get(path) if body is None else caller.post(path, body)
            except (OSError, http.client.HTTPException):
                self.statuses["no answer"] += 1
            else:
                self.statuses[answer.status] += 1
                if answer.status != 503:
                    assert answer.status in (200, also), answer.body
                    return answer
                assert answer.headers["Retry-After"]
            time.sleep(0.1)
        raise AssertionError(f"{path} never got through")


@contextmanager
def busy(server, count, pause=0.0, protected=False):
    """Yields the agents. On the way out, checks that all they were told is still true, and on the record."""
    reviewer, second = server.person("ana"), protected and server.person("bo")
    if protected:
        assert server.run("protect", "add", "api/", "--approvers", "2").returncode == 0
    agents = [BusyAgent(server.agent(f"agent-{number}"), reviewer, second, pause) for number in range(count)]
    for agent in agents:
        agent.start()
    try:
        yield agents
    finally:
        for agent in agents:
            agent.stopping.set()
        for agent in agents:
            agent.join(PATIENCE)
    for agent in agents:
        if agent.failure:
            raise agent.failure
        plans = listed(reviewer, f"plans?agent={agent.caller.name}")
        assert [(plan["id"], plan["review"]) for plan in plans] == [(key, "accepted") for key in agent.finished[::-1]]
        events = Counter(event["action"] for event in listed(reviewer, f"events?agent={agent.caller.name}"))
        for action in ONCE_A_PLAN:
            assert events[action] == len(plans) > 0, (action, events)
        assert events["plan.completed"] == 2 * len(plans)
        assert (events["step.completed"], events["todos.written"]) == (3 * len(plans), agent.todo_writes)
    verified = server.run("audit", "verify")
    assert verified.returncode == 0, verified.stdout + verified.stderr
    assert "Traceback" not in server.log.read_text()


def statuses(agents):
    return sum((agent.statuses.copy() for agent in agents), Counter())


def listed(caller, path):
    results, path = [], f"{path}&limit=200"
    while path:
        page = caller.get(path).ok()
        results += page["results"]
        path = page["next"] and page["next"].partition("/api/v1/")[2]
    return results


class Stream(threading.Thread):
    """A browser's connection, which counts what it hears."""

    def __init__(self, server, cookie):
        super().__init__(daemon=True)
        self.connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=PATIENCE)
        self.connection.request("GET", "/live/", headers={"Cookie": cookie})
        self.response = self.connection.getresponse()
        assert self.response.status == 200
        self.heard = 0

    def run(self):
        with suppress(OSError, http.client.HTTPException):
            for line in self.response:
                self.heard += line.startswith(b"event: change")


def workers(server):
    return psutil.Process(server.process.pid).children()


def footprint(server):
    """Megabytes, open files and threads, over all workers."""
    found = workers(server)
    return (
        sum(worker.memory_info().rss for worker in found) / 2**20,
        sum(worker.num_fds() for worker in found),
        sum(worker.num_threads() for worker in found),
    )
