"""spec-workflow-mcp, the peer for live updates: its MCP server, its dashboard, and a tab that listens to that."""

import itertools
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from playwright.sync_api import BrowserContext

from benchmarks import peers
from benchmarks.server import free_port, scratch_environment, wait_for_port
from benchmarks.timing import require
from benchmarks.wire import McpStdio

# Its dashboard looks for a newer version as it starts. The benchmark stays on loopback.
_OFFLINE = {"NODE_OPTIONS": "--import=data:text/javascript,globalThis.fetch=null"}
_LISTEN = """async () => {
    let projects = [];
    while (!projects.length) {
        await new Promise(resolve => setTimeout(resolve, 1000));
        projects = await (await fetch("/api/projects/list")).json();
    }
    window.events = new WebSocket(`ws://${location.host}/ws?projectId=${projects[0].projectId}`);
    await new Promise(resolve => events.onopen = resolve);
}"""
_WATCH = """title => {
    window.heardAt = new Promise(resolve => {
        events.onmessage = ({data}) => data.includes(title) && resolve(Date.now());
        setTimeout(resolve, 10000, null);
    });
}"""


@contextmanager
def submitting(browser: BrowserContext, folder: Path) -> Iterator[Callable[[], float]]:
    """A function that asks for an approval, and returns the milliseconds until the browser is told of it."""
    command = str(peers.installed("@pimzino/spec-workflow-mcp") / "spec-workflow-mcp")
    env, port, project = scratch_environment(folder) | _OFFLINE, free_port(), folder / "project"
    project.mkdir()
    (project / "plan.md").write_text("# A plan\n\n1. Do the work.\n")
    titles = (f"Sample number {number}." for number in itertools.count())

    def submit() -> float:
        title = next(titles)
        tab.evaluate(_WATCH, title)
        kind = {"action": "request", "type": "document", "category": "spec", "categoryName": "sample"}
        request = agent.encode("approvals", {**kind, "title": title, "filePath": "plan.md"})
        sent_at = time.time() * 1000
        agent.text(agent.send(request))
        heard_at = tab.evaluate("window.heardAt")
        require(heard_at, "spec-workflow-mcp's dashboard never told of the request.")
        return float(heard_at - sent_at)

    serving = [command, "--dashboard", "--no-open", "--port", str(port)]
    with subprocess.Popen(serving, env=env, cwd=folder, stderr=subprocess.DEVNULL) as dashboard:
        try:
            wait_for_port(port, dashboard)
            with closing(McpStdio([command, project], env, project)) as agent, browser.new_page() as tab:
                tab.goto(f"http://127.0.0.1:{port}/api/projects/list")
                tab.evaluate(_LISTEN)
                yield submit
        finally:
            dashboard.kill()
