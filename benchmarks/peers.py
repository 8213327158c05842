"""The peers, from npm. Each todo peer gets a list of tasks in a scratch folder, and probes that change and read it."""

import itertools
import json
import os
import random
import shutil
import subprocess
import sys
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from benchmarks.run import Skipped
from benchmarks.server import REPOSITORY, scratch_environment
from benchmarks.timing import Probe
from benchmarks.wire import Json, McpStdio

VERSIONS = {
    "backlog.md": "1.52.0",
    "mcp-shrimp-task-manager": "1.0.21",
    "difit": "2.2.7",
    "cc-safety-net": "2.4.5",
    "@pimzino/spec-workflow-mcp": "2.2.7",
}
_BACKLOG_TASK = """---
id: TASK-{id}
title: {content}
status: To Do
assignee: []
created_date: '2027-01-01 09:00'
labels: []
dependencies: []
ordinal: {id}000
---
"""


class ListProbes(NamedTuple):
    change: Probe
    read: Probe


def installed(*names: str) -> Path:
    """The folder of these peers' commands."""
    folder = Path(os.environ.get("TIDEPOOL_PEERS_DIR") or REPOSITORY / ".cache" / "peers").resolve()
    if not (shutil.which("node") and shutil.which("npm")):
        raise Skipped("The peers need node and npm.")
    if missing := [f"{name}@{VERSIONS[name]}" for name in names if _version(folder, name) != VERSIONS[name]]:
        options = ["--prefix", str(folder), "--ignore-scripts", "--no-audit", "--no-fund", "--save-exact"]
        if subprocess.run(["npm", "install", *options, *missing], stdout=sys.stderr).returncode:
            raise Skipped(f"npm could not install {', '.join(missing)}.")
    return folder / "node_modules" / ".bin"


def _version(folder: Path, name: str) -> str | None:
    manifest = folder / "node_modules" / name / "package.json"
    return json.loads(manifest.read_bytes())["version"] if manifest.exists() else None


@contextmanager
def backlog(commands: Path, folder: Path, todos: list[Json]) -> Iterator[ListProbes]:
    """Without git, which is its fastest way to run."""
    env = scratch_environment(folder)
    setting_up = [f"{commands}/backlog", "init", "benchmark", "--defaults", "--no-git", "--integration-mode", "none"]
    subprocess.run(setting_up, env=env, cwd=folder, check=True, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    tasks = folder / "backlog" / "tasks"
    for todo in todos:
        (tasks / f"task-{todo['id']} - Task.md").write_text(_BACKLOG_TASK.format_map(todo))
    changes = itertools.cycle([(todo["id"], status) for todo in todos for status in ("In Progress", "To Do")])
    change = ("", "")

    def next_change() -> object:
        nonlocal change
        change = next(changes)
        return door.encode("task_edit", {"id": f"TASK-{change[0]}", "status": change[1]})

    def is_saved(answer: bytes) -> bool:
        [saved] = tasks.glob(f"task-{change[0]} - *")
        return change[1] in door.text(answer) and f"status: {change[1]}" in saved.read_text()

    with closing(McpStdio([commands / "backlog", "mcp", "start"], env, folder)) as door:
        yield ListProbes(
            Probe(door.send, is_saved, next_change),
            Probe(
                door.send,
                lambda answer: door.text(answer).count("TASK-") == len(todos),
                lambda: door.encode("task_list", {"limit": len(todos)}),
            ),
        )


@contextmanager
def shrimp(commands: Path, folder: Path, todos: list[Json]) -> Iterator[ListProbes]:
    chance = random.Random(0)
    dates = {"createdAt": "2027-01-01T09:00:00.000Z", "updatedAt": "2027-01-01T09:00:00.000Z"}
    ids = [str(uuid.UUID(int=chance.getrandbits(128), version=4)) for _ in todos]
    tasks = [
        {"id": task_id, "name": todo["content"], "description": "", "status": "pending", "dependencies": [], **dates}
        for task_id, todo in zip(ids, todos, strict=True)
    ]
    file, all_pending, turns = folder / "tasks.json", json.dumps({"tasks": tasks}, indent=2), itertools.cycle(ids)
    file.write_text(all_pending)

    def next_change() -> object:
        file.write_text(all_pending)  # it changes nothing for a task that is already in progress
        return door.encode("execute_task", {"taskId": next(turns)})

    def lists_all(answer: bytes) -> bool:
        listed = door.text(answer)
        return ids[0] in listed and ids[-1] in listed

    env = {**scratch_environment(folder), "DATA_DIR": str(folder), "ENABLE_GUI": "false"}
    with closing(McpStdio([commands / "mcp-shrimp-task-manager"], env, folder)) as door:
        yield ListProbes(
            Probe(door.send, lambda answer: door.text(answer) and '"in_progress"' in file.read_text(), next_change),
            Probe(door.send, lists_all, lambda: door.encode("list_tasks", {"status": "all"})),
        )
