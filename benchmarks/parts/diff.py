"""A plan's changes in a real browser, beside difit on the same ones; and one more file in a very large diff."""

import itertools
import os
import random
import statistics
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import BrowserContext

from benchmarks import browser, inputs, peers
from benchmarks.report import ms
from benchmarks.run import Run
from benchmarks.server import Server, free_port, scratch_environment, wait_for_port
from benchmarks.timing import Probe, medians, require
from benchmarks.wire import Http
from tidepool.cli.demo.code import reported

_TARGETS = {10: 0.3, 100: 0.1}  # files, each with 50 changed lines
_FIRST_CHANGE = "firstChangedLine"
# Stops the clock after the frame that draws the first changed line. It starts when the browser is given the address.
_WATCH = """window.shownAt = new Promise(resolve => {
    const look = () => document.body?.textContent.includes("MARK")
        ? setTimeout(() => resolve(performance.now())) : requestAnimationFrame(look);
    requestAnimationFrame(look);
    setTimeout(resolve, 120000, null);
})""".replace("MARK", _FIRST_CHANGE)

Texts = dict[str, tuple[str, str]]


def measure(run: Run) -> None:
    difit = peers.installed("difit") / "difit"
    with run.server() as server:
        _one_more_file(run, server)
        with browser.tab(server) as tab:
            tab.context.add_init_script(_WATCH)
            for agent, (count, at_most) in enumerate(_TARGETS.items()):
                texts = _texts(count)
                page = f"{server.url}/plans/{_plan_with(server, server.agent(agent), texts)}/changes/"
                checkout = _checkout(run.folder(), texts)
                ours, theirs = [], []
                for _ in range(1 + run.size(5, 1)):
                    ours.append(_opened(tab.context, page))
                    with _serving(difit, checkout) as address:
                        theirs.append(_opened(tab.context, address))
                work = f"A diff of {count} files and {count * 50:,} changed lines: opened → first lines shown"
                run.report.ratio(work, statistics.median(ours[1:]), "difit", statistics.median(theirs[1:]), at_most)


def _one_more_file(run: Run, server: Server) -> None:
    probes = {size: _adding(server, server.agent(5 + number), size) for number, size in enumerate((50, 5000))}
    times = medians(probes, run.size(25, 5))
    run.report.ratio("A new unplanned file at 5,000 changed files", times[5000], "at 50", times[50], 2)
    run.report.table("One more changed file", ["50 files", "5,000 files"], [[ms(times[50]), ms(times[5000])]])


def _adding(server: Server, agent: Http, size: int) -> Probe:
    key = _plan_with(server, agent, {f"generated/{number}.ts": ("a\n", "b\n") for number in range(size)})
    paths, path = (f"stray/{number}.ts" for number in itertools.count()), ""

    def prepare() -> bytes:
        nonlocal path
        path = next(paths)
        return agent.request("/api/v1/hook", {"event": "changed", "files": [reported(path, None, "new\n")]})

    def is_listed() -> bool:
        found = reviewer.exchange(reviewer.request(f"/plans/{key}/changes/?q={path}")).body
        return f'data-path="{path}"'.encode() in found and b"Not in the plan" in found

    reviewer = server.signed_in()
    return Probe(agent.exchange, lambda answer: answer.status == 200 and is_listed(), prepare)


def _plan_with(server: Server, agent: Http, texts: Texts) -> str:
    key: str = agent.call("plan_enter", goal="A large change")["plan"]["id"]
    agent.call("plan_exit", plan=inputs.plan(10))
    server.reviewer().api(f"plans/{key}/decision", {"decision": "approve", "revision": 1})
    agent.api("hook", {"event": "changed", "files": [reported(path, *both) for path, both in texts.items()]})
    return key


def _texts(count: int) -> Texts:
    """In each file, five stretches of five lines are rewritten."""
    chance, texts = random.Random(count), {}
    for file in range(count):
        old = [f'export const value{line} = compute({chance.randrange(999)}, "part {line}");\n' for line in range(200)]
        new = [text.replace("compute", "measure") if line % 40 < 5 else text for line, text in enumerate(old)]
        if not file:
            new[0] = new[0].replace("measure", _FIRST_CHANGE)
        texts[f"src/module{file:03}.ts"] = "".join(old), "".join(new)
    return texts


def _checkout(folder: Path, texts: Texts) -> Path:
    git = ["git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"]
    (folder / "src").mkdir()
    for side in (0, 1):
        for path, both in texts.items():
            (folder / path).write_text(both[side])
        for command in (["init", "-q"], ["add", "src"], ["commit", "-qm", "A version"]):
            subprocess.run([*git, *command], cwd=folder, env=scratch_environment(folder), check=True)
    return folder


@contextmanager
def _serving(difit: Path, checkout: Path) -> Iterator[str]:
    """difit ends when its tab closes, so each sample starts one. That start is not timed."""
    port = free_port()
    command = [str(difit), "HEAD", "--no-open", "--host", "127.0.0.1", "--port", str(port)]
    # Unless its input is a terminal, it expects a diff there.
    ends = os.openpty()
    env = scratch_environment(checkout)
    with subprocess.Popen(command, cwd=checkout, env=env, stdin=ends[1], stdout=subprocess.DEVNULL) as process:
        try:
            wait_for_port(port, process)
            yield f"http://127.0.0.1:{port}/"
        finally:
            process.kill()
            for end in ends:
                os.close(end)


def _opened(context: BrowserContext, address: str) -> float:
    with context.new_page() as page:
        page.goto(address, wait_until="commit")
        shown_at = page.evaluate("window.shownAt")
    require(shown_at, f"{address} never showed the first changed line.")
    return float(shown_at)
