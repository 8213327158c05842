"""Every tool, in an order that makes each call do its real work."""

import itertools
import json
import subprocess
from collections.abc import Callable, Iterator
from typing import NamedTuple

from benchmarks import inputs
from benchmarks.server import TIDEPOOL, Server
from benchmarks.timing import Probe, require
from benchmarks.wire import Door, Http, Json

_seeds = itertools.count()


class Command(NamedTuple):
    """`tidepool call`, as a door."""

    server: Server
    agent: int

    def encode(self, tool: str, arguments: Json) -> tuple[str, bytes]:
        return tool, json.dumps(arguments).encode()

    def send(self, request: tuple[str, bytes]) -> subprocess.CompletedProcess[bytes]:
        env = self.server.client_environment(self.agent)
        command = [*TIDEPOOL, "call", request[0], "-"]
        return subprocess.run(command, input=request[1], env=env, cwd=self.server.folder, capture_output=True)

    def text(self, answer: subprocess.CompletedProcess[bytes]) -> str:
        require(answer.returncode == 0, answer)
        return answer.stdout.decode()


def journey(door: Door, reviewer: Http, size: int) -> Iterator[tuple[str, Probe]]:
    """With `size` steps and todos. Run each probe once before taking the next."""
    answer: Json = {}

    def step(tool: str, check: Callable[[], object], **arguments: object) -> tuple[str, Probe]:
        def did_the_work(result: object) -> object:
            answer.update(json.loads(door.text(result)))
            return check()

        return tool, Probe(door.send, did_the_work, lambda: door.encode(tool, arguments))

    def decide(decision: str) -> None:
        reviewer.api(f"plans/{answer['plan']['id']}/decision", {"decision": decision, "revision": 1})

    def status_is(status: str) -> Callable[[], bool]:
        return lambda: bool(answer["plan"]["status"] == status)

    plan = inputs.plan(size, next(_seeds))
    yield step("plan_enter", status_is("planning"), goal="Go through every tool")
    yield step("plan_exit", status_is("awaiting_approval"), plan=plan)
    yield step("plan_status", lambda: len(answer["plan"]["steps"]) == size)
    decide("approve")
    yield step("plan_approve", status_is("executing"))
    yield step(
        "plan_step_complete", lambda: answer["plan"]["progress"]["done"], step_id=1, verification_result="Passed"
    )
    yield step("plan_modify", lambda: answer["plan"]["modifications"], step_id=2, reason="New", new_description="Other")
    yield step("plan_complete", status_is("completed"), summary="Done.")
    step("plan_enter", status_is("planning"), goal="Be cancelled")[1].sample()
    decide("cancel")
    yield step("plan_reject", status_is("cancelled"))
    first, *others = inputs.todos(size)
    step("todo_write", lambda: True, todos=[first, *others])[1].sample()
    changed = [{**first, "status": "in_progress"}, *others]
    yield step("todo_write", lambda: answer["todos"][0]["status"] == "in_progress", todos=changed)
    yield step("todo_read", lambda: len(answer["todos"]) == size)
