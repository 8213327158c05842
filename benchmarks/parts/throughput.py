"""How many agents a server carries: the most calls a second that it answers promptly."""

import random
import selectors
import time
from collections.abc import Sequence
from contextlib import ExitStack

from benchmarks import inputs, load, probes
from benchmarks.report import ms
from benchmarks.run import Run
from benchmarks.server import Server
from benchmarks.timing import percentile, require
from benchmarks.wire import Http, Json

_AGENTS = 100
_RATES = (250, 500, 750, 1000, 1500, 2000, 3000, 4000, 6000)
_PROMPT_MS = 100
_WARM_UP_SECONDS = 0.5
_MOST_UNANSWERED = 1000

Call = tuple[int, bytes]  # a port, and a request for it


def measure(run: Run) -> None:
    rows = []
    for name, postgres in run.databases().items():
        with ExitStack() as stack:
            first = stack.enter_context(run.server(agents=_AGENTS, postgres=postgres))
            _approve_plans(first)
            rows.append([f"{name}, one server", *_figures(run, [first])])
            if postgres:
                second = stack.enter_context(Server(run.folder(), first.database_url).running())
                second.accounts = first.accounts
                rows.append([f"{name}, two servers on the same cores", *_figures(run, [first, second])])
    header = ["Set-up", "Agents carried", "Median", "99th percentile", "Calls a second, flat out", "Only writes"]
    run.report.table("Throughput", [*header, "Memory"], rows)


def _approve_plans(server: Server) -> None:
    reviewer = server.reviewer()
    for agent in map(server.agent, range(_AGENTS)):
        agent.call("plan_enter", goal="Work")
        plan_id = agent.call("plan_exit", plan=inputs.plan(10))["plan"]["id"]
        reviewer.api(f"plans/{plan_id}/decision", {"decision": "approve", "revision": 1})
        agent.call("plan_approve")
        agent.close()


def _figures(run: Run, servers: Sequence[Server]) -> list[str]:
    seconds = run.size(3, 1)
    agents = [
        (server.port, server.agent(number)) for number in range(_AGENTS) for server in [servers[number % len(servers)]]
    ]
    mixes = [_mix(http, number) for number, (_, http) in enumerate(agents)]
    mixed = _rate([(http, mix) for (_, http), mix in zip(agents, mixes, strict=True)], seconds)
    writes = _rate([(http, [load.todo_write(http)]) for _, http in agents], seconds)
    calls = [(port, mix[turn]) for turn in range(len(mixes[0])) for (port, _), mix in zip(agents, mixes, strict=True)]
    carried = ["under 250", "", ""]
    for rate in _RATES:
        # One stall of the machine would fail any rate, so each gets a second try.
        tries = (_paced(calls, rate, seconds) for _ in range(2))
        times = next((times for times in tries if times and percentile(times, 99) <= _PROMPT_MS), None)
        if times is None:
            break
        carried = [f"{rate:,}", ms(percentile(times, 50)), ms(percentile(times, 99))]
    return [*carried, f"{mixed:,.0f}", f"{writes:,.0f}", f"{sum(server.megabytes() for server in servers):.0f} MB"]


def _mix(http: Http, number: int) -> list[bytes]:
    """Of ten calls, eight ask the gate, one reads the plan and one changes a todo."""
    planned = inputs.plan(10)["steps"][0]["files"][0]
    files: list[Json] = [
        {"tool": tool, "input": {"path": planned}, "cwd": "/srv/app"} for tool in ("read_file", "edit_file")
    ]
    shell = probes.shell_call(load.SERIAL)
    gated = [http.request("/api/v1/gate", call) for call in [*files * 2, *[shell] * 4]]
    status = http.request("/api/v1/tools/plan_status", {})
    turns = [*gated, status, load.todo_write(http)]
    return turns[number % len(turns) :] + turns[: number % len(turns)]


def _rate(callers: Sequence[load.Caller], seconds: float) -> float:
    load.flat_out(callers, _WARM_UP_SECONDS)
    started = time.monotonic()
    return len(load.flat_out(callers, seconds)) / (time.monotonic() - started)


def _paced(calls: Sequence[Call], rate: int, seconds: int) -> list[float] | None:
    """Calls arrive at random whether or not the last was answered, each on a new connection as a hook's does.

    A latency runs from when the call was due. None if the server falls hopelessly behind.
    """
    chance, started = random.Random(rate), time.perf_counter()
    due = sorted((started + chance.uniform(0, seconds) for _ in range(rate * seconds)), reverse=True)
    times, overrun = [], False
    with selectors.DefaultSelector() as selector:
        while due or selector.get_map():
            if due and due[-1] <= time.perf_counter():
                port, request = calls[-len(due) % len(calls)]
                http = Http(port, {})
                http.socket.sendall(load.fresh(request))
                selector.register(http.socket, selectors.EVENT_READ, (http, due.pop()))
            if len(selector.get_map()) > _MOST_UNANSWERED:
                due, overrun = [], True
            for key, _ in selector.select(max(due[-1] - time.perf_counter(), 0) if due else 60):
                http, was_due = key.data
                if answer := http.read_some():
                    require(answer.status == 200, answer)
                    times.append((time.perf_counter() - was_due) * 1000)
                    selector.unregister(http.socket)
                    http.close()
    return None if overrun else times
