"""Probes of Tidepool that several parts use."""

import itertools
import json
import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from benchmarks import inputs
from benchmarks.timing import Probe
from benchmarks.wire import Answer, Door, Http, Json


def change_todo(door: Door, todos: list[Json]) -> Probe:
    """Each call sends the whole list, with one item's status changed."""
    changes = itertools.cycle([(place, status) for place in range(len(todos)) for status in ("in_progress", "pending")])
    sent = todos

    def next_change() -> object:
        nonlocal sent
        place, status = next(changes)
        sent = [*todos[:place], {**todos[place], "status": status}, *todos[place + 1 :]]
        return door.encode("todo_write", {"todos": sent})

    def is_stored(answer: object) -> bool:
        return [todo["status"] for todo in json.loads(door.text(answer))["todos"]] == [todo["status"] for todo in sent]

    door.text(door.send(door.encode("todo_write", {"todos": []})))
    door.text(door.send(door.encode("todo_write", {"todos": todos})))
    return Probe(door.send, is_stored, next_change)


def read_todos(door: Door, count: int) -> Probe:
    return Probe(
        door.send,
        lambda answer: len(json.loads(door.text(answer))["todos"]) == count,
        lambda: door.encode("todo_read", {}),
    )


def gate(http: Http, path: str = "/api/v1/gate") -> Probe:
    """For an agent whose plan is held, so the command must be parsed. No two are alike, so no cache helps."""
    numbers = itertools.count(1)

    def is_allowed(answer: Answer) -> bool:
        verdict = answer.json()
        return bool(verdict["allow"] and verdict["held"])

    return Probe(http.exchange, is_allowed, lambda: http.request(path, shell_call(next(numbers))))


def shell_call(number: int | str) -> Json:
    return {"tool": "run_command", "input": {"command": inputs.shell_command(number)}, "cwd": "/srv/app"}


def page(http: Http, path: str, showing: str) -> Probe:
    request = http.request(path)
    return Probe(lambda _: http.exchange(request), lambda got: got.status == 200 and showing.encode() in got.body)


def process(
    command: Sequence[str], env: Mapping[str, str], cwd: Path, check: Callable[[bytes], object], stdin: bytes = b""
) -> Probe:
    """From start to exit."""
    return Probe(
        lambda _: subprocess.run(command, env=env, cwd=cwd, input=stdin, capture_output=True),
        lambda ended: ended.returncode == 0 and check(ended.stdout),
    )
