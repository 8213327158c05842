"""`tidepool check` on a small and a large branch, before and after a rebase, beside plain `git diff`."""

import subprocess
from collections.abc import Callable
from pathlib import Path

from benchmarks import inputs, probes
from benchmarks.report import ms
from benchmarks.run import Run
from benchmarks.server import TIDEPOOL, Server, scratch_environment
from benchmarks.timing import Probe, medians

_LINES = 200


def measure(run: Run) -> None:
    rows = []
    with run.server(plans=run.size(10_000, 100)) as server:
        for agent, count in enumerate((10, run.size(5000, 100))):
            folder = run.folder()
            _branch(folder, count)
            _accept(server, agent, folder)
            env = server.client_environment(agent)
            summary = f"All {count:,} changed files are accepted.".encode()
            check = probes.process([*TIDEPOOL, "check", "--base", "main"], env, folder, _printing(summary, 1))
            diff = probes.process(["git", "diff", "main...HEAD"], env, folder, _printing(b"diff --git", count))
            rows.append([f"{count:,}", "as accepted", *_times(run, check, diff)])
            _rebase(folder, count)
            rows.append([f"{count:,}", "rebased, and the base changed every file", *_times(run, check, diff)])
    run.report.table("Checking a branch", ["Files", "Branch", "`tidepool check`", "`git diff`", "Ratio"], rows)


def _printing(words: bytes, times: int) -> Callable[[bytes], bool]:
    return lambda output: output.count(words) == times


def _times(run: Run, check: Probe, diff: Probe) -> list[str]:
    times = medians({"check": check, "diff": diff}, run.size(10, 1), burst=1, warm_up=1)
    return [ms(times["check"]), ms(times["diff"]), f"{times['check'] / times['diff']:.1f}x"]


def _branch(folder: Path, count: int) -> None:
    _git(folder, "init", "-b", "main")
    _commit(folder, count)
    _git(folder, "checkout", "-b", "work")
    _commit(folder, count, 50)


def _rebase(folder: Path, count: int) -> None:
    """It leaves what `git rebase` would."""
    _git(folder, "checkout", "main")
    _commit(folder, count, 150)
    _git(folder, "checkout", "-B", "work")
    _commit(folder, count, 50, 150)


def _commit(folder: Path, count: int, *rewritten: int) -> None:
    """In each file, the five lines from each of these on are rewritten."""
    changed = {line for start in rewritten for line in range(start, start + 5)}
    for file in range(count):
        lines = (f"const v{line} = {'measure' if line in changed else 'compute'}({file});\n" for line in range(_LINES))
        (folder / f"module{file}.ts").write_text("".join(lines))
    _git(folder, "add", ".")
    _git(folder, "commit", "-m", "A version")


def _accept(server: Server, number: int, folder: Path) -> None:
    """As a hook that shares no code reports the branch."""
    agent, reviewer = server.agent(number), server.reviewer()
    key = agent.call("plan_enter", goal="A change")["plan"]["id"]
    agent.call("plan_exit", plan=inputs.plan(10))
    reviewer.api(f"plans/{key}/decision", {"decision": "approve", "revision": 1})
    rows = map(str.split, _git(folder, "diff-tree", "-r", "main", "work").splitlines())
    files = [{"path": path, "status": "modified", "before": old, "after": new} for _, _, old, new, _, path in rows]
    agent.api("hook", {"event": "changed", "files": files, "repository": _git(folder, "rev-parse", "main").strip()})
    agent.call("plan_complete", summary="Done.")
    digest = reviewer.api(f"plans/{key}/changes")["digest"]
    reviewer.api(f"plans/{key}/decision", {"decision": "accept", "digest": digest})


def _git(folder: Path, *arguments: str) -> str:
    git = ["git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com", "-c", "gc.auto=0"]
    env = scratch_environment(folder)
    return subprocess.run([*git, *arguments], cwd=folder, env=env, check=True, capture_output=True, text=True).stdout
