"""What 1,000 open connections cost the other callers: 500 pages' streams, and 500 agents that wait."""

import selectors
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager

from benchmarks import inputs, probes
from benchmarks.report import ms
from benchmarks.run import Run
from benchmarks.server import Server
from benchmarks.timing import medians, require
from benchmarks.wire import Http, McpHttp

_EACH = 500
_WAITING_AGENTS = 100
_MEGABYTES = 300
_SPARE_THREADS = 20  # the pools start their few threads only when they are first needed
_SETTLE_SECONDS = 1


def measure(run: Run) -> None:
    with run.server(agents=_WAITING_AGENTS + 2) as server:
        for number in range(_EACH):
            agent, session = server.agent(number % _WAITING_AGENTS), str(number)
            agent.call("plan_enter", goal="Wait", session=session)
            agent.call("plan_exit", plan=inputs.plan(1), session=session)
            agent.close()
        asker, door = server.agent(-1), McpHttp(server.agent(-2))
        asker.call("plan_enter", goal="Hold the writes")
        work = {
            "Gate": probes.gate(asker),
            "Read 10 todos": probes.read_todos(door, 10),
            "Change one todo of 10, which every stream is told": probes.change_todo(door, inputs.todos(10)),
        }
        samples, quiet, busy = run.size(300, 60), [], []
        before = server.threads(), server.megabytes()
        for _ in range(run.size(5, 1)):
            quiet.append(medians(work, samples, seconds=1))
            with _crowd(server):
                busy.append(medians(work, samples, seconds=1))
                during = server.threads(), server.megabytes()
    pairs = {name: [statistics.median(each[name] for each in phase) for phase in (quiet, busy)] for name in work}
    none_open, all_open = max(pairs.values(), key=lambda pair: pair[1] / pair[0])
    title = "1,000 open streams and waits"
    run.report.ratio(f"{title}: latency (worst of {len(work)})", all_open, "none open", none_open, 1.2)
    no_thread_each = during[0] - before[0] < _SPARE_THREADS
    run.report.condition(
        f"{title}: threads", str(during[0]), f"none open: {before[0]}", "no thread each", no_thread_each
    )
    memory = f"{during[1]:.0f} MB", f"none open: {before[1]:.0f} MB"
    run.report.condition(f"{title}: memory", *memory, f"under {_MEGABYTES} MB", during[1] < _MEGABYTES)
    rows = [[name, *map(ms, pair), f"{pair[1] / pair[0]:.2f}x"] for name, pair in pairs.items()]
    run.report.table(title, ["Work", "None open", "1,000 open", "Ratio"], rows)


@contextmanager
def _crowd(server: Server) -> Iterator[None]:
    streams = [server.signed_in() for _ in range(_EACH)]
    waits = [server.agent(number % _WAITING_AGENTS) for number in range(_EACH)]
    for number, (stream, wait) in enumerate(zip(streams, waits, strict=True)):
        wait.socket.sendall(wait.request("/api/v1/tools/plan_status", {"wait": 50, "session": str(number)}))
        stream.socket.sendall(stream.request("/live/"))
        require(stream.socket.recv(2**16).startswith(b"HTTP/1.1 200"), "A stream was refused.")
    time.sleep(_SETTLE_SECONDS)
    yield
    require(not _readable(waits), "A wait ended early.")
    require(all(b"todos.written" in stream.socket.recv(2**16) for stream in streams), "A stream missed the changes.")
    for http in (*streams, *waits):
        http.close()
    time.sleep(_SETTLE_SECONDS)


def _readable(connections: list[Http]) -> bool:
    with selectors.DefaultSelector() as selector:
        for http in connections:
            selector.register(http.socket, selectors.EVENT_READ)
        return bool(selector.select(0))
