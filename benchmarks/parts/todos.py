"""Changing and reading a todo list over MCP, beside the peers."""

from contextlib import ExitStack

from benchmarks import inputs, peers, probes
from benchmarks.peers import ListProbes
from benchmarks.report import ms
from benchmarks.run import Run
from benchmarks.server import Server
from benchmarks.timing import medians, require
from benchmarks.wire import Door, McpHttp

_HTTP, _STDIO = "Tidepool, HTTP", "Tidepool, stdio"
_PEERS = {"backlog.md": peers.backlog, "mcp-shrimp-task-manager": peers.shrimp}
_TARGETS = {
    ("change", 10): ("Change one todo of 10, over MCP", 0.5),
    ("change", 1000): ("Change one todo of 1,000, sending the whole list", 0.5),
    ("read", 1000): ("Read 1,000 todos", 0.5),
    ("read", 10): ("Read 10 todos", 1),
}


def measure(run: Run) -> None:
    peers.installed(*_PEERS)
    with run.server() as server:
        times = {**_at_size(run, server, 10), **_at_size(run, server, 1000)}
    rows = []
    for key, (work, at_most) in _TARGETS.items():
        faster = min(_PEERS, key=times[key].__getitem__)
        run.report.ratio(work, times[key][_HTTP], faster, times[key][faster], at_most)
        if key == ("read", 10):
            run.report.ratio(f"{work} through `tidepool mcp`", times[key][_STDIO], faster, times[key][faster], 0.5)
        rows.append([work, *map(ms, times[key].values()), f"{times[key][_STDIO] / times[key][faster]:.2f}x"])
    named = [f"{name} {peers.VERSIONS[name]}" for name in _PEERS]
    run.report.table("Todos beside the peers", ["Work", _HTTP, _STDIO, *named, "stdio ÷ faster peer"], rows)
    if run.database_url and not run.on_postgres:
        with run.server(postgres=True) as server:
            change = _at_size(run, server, 10)["change", 10]
        faster = min(_PEERS, key=change.__getitem__)
        run.report.ratio("Change one todo of 10, on PostgreSQL", change[_HTTP], faster, change[faster], 0.5)


def _at_size(run: Run, server: Server, count: int) -> dict[tuple[str, int], dict[str, float]]:
    todos, commands = inputs.todos(count), peers.installed(*_PEERS)
    samples = run.size(300, 40) if count == 10 else run.size(100, 15)
    seconds = run.size(6, 1)
    with ExitStack() as stack:
        doors: dict[str, Door] = {_HTTP: McpHttp(server.agent(0)), _STDIO: stack.enter_context(server.stdio(1))}
        contenders = {
            name: ListProbes(probes.change_todo(door, todos), probes.read_todos(door, count))
            for name, door in doors.items()
        }
        contenders |= {
            name: stack.enter_context(start(commands, run.folder(), todos)) for name, start in _PEERS.items()
        }
        reads = medians({name: its.read for name, its in contenders.items()}, samples, seconds=seconds)
        changes = medians({name: its.change for name, its in contenders.items()}, samples, seconds=seconds)
    events = server.reviewer().api("events?agent=agent-0&limit=10")["results"]
    require(all(len(event["data"]["changed"]) == 1 for event in events), events)
    return {("change", count): changes, ("read", count): reads}
