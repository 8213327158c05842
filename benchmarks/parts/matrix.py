"""Every tool, hook event, command and page, through each interface, on small and large inputs."""

import statistics
from collections import defaultdict
from collections.abc import Mapping

from playwright.sync_api import Page

from benchmarks import browser, inputs, probes
from benchmarks.hooks import SESSION, SILENCE, Hook
from benchmarks.journey import Command, journey
from benchmarks.report import figure
from benchmarks.run import Run
from benchmarks.server import TIDEPOOL, Server, queries
from benchmarks.timing import Probe, medians
from benchmarks.wire import Door, McpHttp, Rest

Cells = dict[tuple[str, str], str]  # by row and column

_SIZES = (10, 1000)
_COMMAND = "`tidepool call`"
_ADMIN_LISTS = ("plan", "planstep", "deviation", "event", "todoitem", "agent")


def measure(run: Run) -> None:
    for name, postgres in run.databases().items():
        with run.server(plans=100, postgres=postgres) as server:
            plan_ids = [_executing_plan(server, agent, size) for agent, size in enumerate(_SIZES)]
            at_start = server.megabytes()
            for title, cells in {
                "Tools": [_tools(run, server, size) for size in _SIZES],
                "Hook events and commands": [_processes(run, server, *case) for case in enumerate(plan_ids)],
                "Pages": [_pages(run, server, *case) for case in enumerate(plan_ids)],
            }.items():
                _report(run, f"{title} on {name}, in ms, with 10 / 1,000 steps and todos", *cells)
            run.report.note(f"Memory on {name}: {at_start:.0f} MB before these, and {server.megabytes():.0f} MB after.")


def _report(run: Run, title: str, small: Cells, large: Cells) -> None:
    rows, columns = (list(dict.fromkeys(names)) for names in zip(*small, strict=True))
    lines = [[row, *(f"{small[row, column]} / {large[row, column]}" for column in columns)] for row in rows]
    run.report.table(title, ["", *columns], lines)


def _executing_plan(server: Server, agent: int, size: int) -> str:
    http = server.agent(agent)
    http.call("plan_enter", goal=f"A plan of {size} steps", session=SESSION)
    plan_id: str = http.call("plan_exit", plan=inputs.plan(size), session=SESSION)["plan"]["id"]
    server.reviewer().api(f"plans/{plan_id}/decision", {"decision": "approve", "revision": 1})
    http.call("plan_approve", session=SESSION)
    http.call("todo_write", todos=inputs.todos(size), session=SESSION)
    return plan_id


def _tools(run: Run, server: Server, size: int) -> Cells:
    times: dict[tuple[str, str], list[float]] = defaultdict(list)
    rest, reviewer = server.agent(2), server.reviewer()
    with server.stdio(4) as stdio:
        doors: dict[str, Door] = {"REST": Rest(rest), "MCP, HTTP": McpHttp(server.agent(3)), "MCP, stdio": stdio}
        for turn in range(run.size(15 if size < 100 else 5, 2)):
            slow = {_COMMAND: Command(server, 5)} if turn < run.size(3, 1) else {}
            for name, door in {**doors, **slow}.items():
                for tool, probe in journey(door, reviewer, size):
                    times[f"`{tool}`", name].append(probe.sample())
    counts = {
        (f"`{tool}`", "Queries"): str(queries(rest, probe)) for tool, probe in journey(Rest(rest), reviewer, size)
    }
    for agent in range(2, 6):
        server.agent(agent).call("todo_write", todos=[])
    return {**{key: figure(statistics.median(samples)) for key, samples in times.items()}, **counts}


def _processes(run: Run, server: Server, agent: int, plan_id: str) -> Cells:
    hook, plan, todos = Hook(server, agent), inputs.plan(_SIZES[agent]), inputs.todos(_SIZES[agent])
    edit = {"tool_name": "Edit", "tool_input": {"file_path": str(hook.project / plan["steps"][-1]["files"][0])}}
    test = {"tool_name": "Bash", "tool_input": {"command": plan["steps"][-1]["verification"]}}
    initialize = b'{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}\n'

    def command(showing: str, *arguments: str, stdin: bytes = b"", caller: int = agent) -> Probe:
        env = server.client_environment(caller)
        return probes.process([*TIDEPOOL, *arguments], env, hook.project, lambda out: showing.encode() in out, stdin)

    def next_revision() -> None:
        (hook.project / "PLAN.md").write_text(inputs.markdown(inputs.plan(_SIZES[agent], next(revisions))))

    revisions, submit = iter(range(1, 100)), command("/plans/", "submit", "PLAN.md", caller=6 + agent)
    processes = {
        "Hook: session start": hook.probe("SessionStart", plan_id, source="compact"),
        "Hook: prompt": hook.probe("UserPromptSubmit", SILENCE, prompt="Go on."),
        "Hook: before an edit": hook.probe("PreToolUse", SILENCE, **edit),
        "Hook: after an edit": hook.probe("PostToolUse", SILENCE, **edit, tool_response={}),
        "Hook: before a command": hook.probe("PreToolUse", SILENCE, **test),
        "Hook: after a verification": hook.probe("PostToolUse", SILENCE, **test, tool_response={"stdout": "passed"}),
        "Hook: native todo list": hook.probe("PreToolUse", SILENCE, tool_name="TodoWrite", tool_input={"todos": todos}),
        "`tidepool todos`": command(todos[-1]["content"], "todos"),
        "`tidepool plans`": command(plan_id, "plans"),
        "`tidepool plans ID`": command(plan["steps"][-1]["description"], "plans", plan_id),
        "`tidepool submit`": Probe(submit.run, submit.check, next_revision),
        "`tidepool mcp`, listing the tools": command("todo_write", "mcp", stdin=initialize),
    }
    return _column("Start to exit", medians(processes, run.size(5, 1), burst=1, warm_up=1))


def _pages(run: Run, server: Server, agent: int, plan_id: str) -> Cells:
    """The lists are of the whole server, so for them the two sizes are one state measured twice."""
    person, admin = server.signed_in(), server.signed_in("admin")
    found = admin.exchange(admin.request(f"/admin/workplans/plan/?q={plan_id}")).body.decode()
    in_admin = found.partition('href="/admin/workplans/plan/')[2].partition("/change/")[0].rpartition("/")[2]
    pages = {
        "Inbox": ("/", plan_id),
        "Plan": (f"/plans/{plan_id}/", f"(part {_SIZES[agent]})"),
        "Agents": ("/agents/", f"agent-{agent}"),
        "Agent": (f"/agents/agent-{agent}/", f"({_SIZES[agent]})"),
        "History": ("/history/", "/plans/"),
        "Account": ("/account/", "benchmark"),
        "Admin: one plan": (f"/admin/workplans/plan/{in_admin}/change/", plan_id),
        **{f"Admin: {model} list": (f"/admin/workplans/{model}/", "result_list") for model in _ADMIN_LISTS},
    }
    askers = {name: admin if name.startswith("Admin") else person for name in pages}
    served = {name: probes.page(askers[name], *page) for name, page in pages.items()}
    cells = _column("Server", medians(served, run.size(7, 1), burst=1, warm_up=1))
    if browser.chromium():
        with browser.tab(server, "admin") as tab:
            loaded = {name: _loading(tab, server.url + path) for name, (path, _) in pages.items()}
            cells |= _column("Browser, until loaded", medians(loaded, run.size(3, 1), burst=1, warm_up=0))
    return cells | {(name, "Queries"): str(queries(askers[name], probe)) for name, probe in served.items()}


def _loading(tab: Page, url: str) -> Probe:
    return Probe(lambda _: tab.goto(url), lambda response: response.ok, lambda: tab.goto("about:blank"))


def _column(name: str, times: Mapping[str, float]) -> Cells:
    return {(row, name): figure(time) for row, time in times.items()}
