"""All the time that one tool call waits for the hooks, before and after, beside cc-safety-net's one hook."""

import itertools
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from benchmarks import inputs, peers, probes, tls
from benchmarks.hooks import Hook
from benchmarks.report import ms
from benchmarks.run import Run
from benchmarks.server import TIDEPOOL, Server, scratch_environment
from benchmarks.timing import Probe, medians, require

_PEER, _PYTHON, _TRYING = "cc-safety-net", "`python -c pass`", "`tidepool try -- true`"
_ELSEWHERE = "A command in a folder that is not connected"
_CHECK = "pytest -q"
_EDITED = "src/part0/module0.py"
_IN_A_ROW = 10


def measure(run: Run) -> None:
    peer = peers.installed(_PEER) / _PEER
    with run.server() as server:
        agents = itertools.count()
        for files in (500, run.size(20_000, 2000)):
            _at_size(run, peer, Conversation(server, next(agents), _checkout(run.folder(), files)), files)
        _unplanned_file(run, {size: Conversation(server, next(agents), run.folder()) for size in (50, 5000)})
        _without_a_checkout(run, peer, Conversation(server, next(agents), run.folder()))
        _outside_git(run, peer, Conversation(server, next(agents), run.folder()))
        _over_https(run, peer, server, next(agents))
        _with_protected_paths(run, peer, server, next(agents))  # last, since the rules are the whole project's


class Conversation:
    """Makes tool calls as a client does: the hook before, the tool's own work, the hook after."""

    def __init__(self, server: Server, agent: int, project: Path, **variables: str) -> None:
        self.hook, self.project = Hook(server, agent, project, **variables), project
        self._server, self._agent, self._numbers = server, server.agent(agent), itertools.count(1)
        self.hook.session = f"working-{agent}"
        self._written = ("", "")

    def hold(self) -> None:
        self.plan = self._agent.call("plan_enter", goal="Change a module", session=self.hook.session)["plan"]["id"]

    def approve(self) -> None:
        step = {"description": "Change it", "files": [_EDITED], "verification": _CHECK}
        plan = {"summary": "Change a module.", "approach": "Edit it.", "steps": [step]}
        self._agent.call("plan_exit", plan=plan, session=self.hook.session)
        self._server.reviewer().api(f"plans/{self.plan}/decision", {"decision": "approve", "revision": 1})

    def refused_write(self, _: object = None) -> bool:
        call = {"tool_name": "Write", "tool_input": {"file_path": str(self.project / _EDITED), "content": "x = 1\n"}}
        return b"/plans/" in self._send("PreToolUse", call)

    def look_around(self, _: object = None) -> bool:
        return self._call("Bash", {"command": inputs.shell_command(next(self._numbers))})

    def edit(self, path: str | None = None) -> bool:
        text = f"value = {next(self._numbers)}\n" * 200
        given = {"file_path": str(self.project / (path or _EDITED)), "content": text}
        return self._call("Write", given, writing=(path or _EDITED, text))

    def new_file(self, _: object = None) -> bool:
        return self.edit(f"stray{next(self._numbers)}.py")

    def generate(self, _: object = None) -> bool:
        number = next(self._numbers)
        return self._call("Bash", {"command": f"make module N={number}"}, writing=(_EDITED, f"made = {number}\n"))

    def check(self, _: object = None) -> bool:
        return self._call("Bash", {"command": _CHECK})

    def in_a_row(self, _: object = None) -> bool:
        return all(self.edit() if number % 2 else self.generate() for number in range(_IN_A_ROW))

    def is_reported(self, passed: bool) -> bool:
        """Off the clock: the last change is in the plan's diff on the server."""
        self.hook.await_reports()
        path, text = self._written
        if not path:
            return passed
        page = self._server.signed_in()
        found = page.exchange(page.request(f"/plans/{self.plan}/changes/?q={path}")).body
        page.close()
        return passed and f'data-path="{path}"'.encode() in found and text.split()[-1].encode() in found

    def is_listed(self, passed: bool) -> bool:
        """Outside git, the diff has only the file's name."""
        self.hook.await_reports()
        files = self._agent.exchange(self._agent.request(f"/api/v1/plans/{self.plan}/changes")).json()["files"]
        return passed and [file["path"] for file in files] == [_EDITED]

    def is_watched(self, passed: bool) -> bool:
        """The worker has compared the protected files."""
        self.hook.await_reports()
        [noted] = self._server.folder.glob(".config/tidepool/memory/protected-*/last")
        return passed and len(json.loads(noted.read_bytes())["files"]) == 100

    def is_observed(self, passed: bool) -> bool:
        self.hook.await_reports()
        [check] = self._agent.exchange(self._agent.request(f"/api/v1/plans/{self.plan}")).json()["checks"]
        return passed and check["evidence"] == "observed"

    def _call(self, tool: str, given: dict[str, str], writing: tuple[str, str] | None = None) -> bool:
        call = {"tool_name": tool, "tool_input": given, "tool_use_id": f"call-{next(self._numbers)}"}
        answers = [self._send("PreToolUse", call)]
        if writing:
            self._written = writing
            (self.project / writing[0]).write_text(writing[1])
        answers.append(self._send("PostToolUse", call | {"tool_response": {"stdout": "12 passed\n" * 50}}))
        return all(answer.strip() in (b"", b"{}") for answer in answers)

    def _send(self, event: str, call: dict[str, Any]) -> bytes:
        command, payload = self.hook.command(event, call["tool_name"]), self.hook.payload(event, **call)
        ran = subprocess.run(command, env=self.hook.env, cwd=self.hook.project, input=payload, capture_output=True)
        require(ran.returncode == 0, ran)
        return ran.stdout


def _at_size(run: Run, peer: Path, talk: Conversation, files: int) -> None:
    talk.hold()
    held = {
        "Held: a write that is refused": Probe(talk.refused_write, bool),
        "Held: a command that only reads": Probe(talk.look_around, talk.is_reported),
    }
    rows = _beside_the_peer(run, peer, talk, held)
    talk.approve()
    working = {
        "An edit": Probe(talk.edit, talk.is_reported),
        "A command that changes a file": Probe(talk.generate, talk.is_reported),
        "A run of the step's check": Probe(talk.check, talk.is_observed),
    }
    rows += _beside_the_peer(run, peer, talk, working)
    hurried = f"Each of {_IN_A_ROW} edits and commands with no pause between them"
    [(_, total, theirs)] = _beside_the_peer(run, peer, talk, {hurried: Probe(talk.in_a_row, talk.is_reported)})
    rows.append((hurried, total / _IN_A_ROW, theirs))
    work, ours, theirs = max(rows[:-1], key=lambda row: row[1] / row[2])
    run.report.ratio(f"A tool call's hooks at {files:,} files, at worst ({work.lower()})", ours, _PEER, theirs, 0.4)
    table = [[work, ms(ours), ms(theirs), f"{ours / theirs:.2f}x"] for work, ours, theirs in rows]
    run.report.table(f"A tool call's hooks at {files:,} files", ["Call", "Before and after", _PEER, "Ratio"], table)


def _beside_the_peer(
    run: Run, peer: Path, talk: Conversation, ours: dict[str, Probe]
) -> list[tuple[str, float, float]]:
    """The peer parses a command and allows it. That it refuses others is checked first."""
    command, folder = ["sh", "-c", 'exec "$0" hook --claude-code', str(peer)], talk.hook.project

    def probe(line: str, answer: bytes) -> Probe:
        payload = talk.hook.payload("PreToolUse", tool_name="Bash", tool_input={"command": line})
        return probes.process(
            command, talk.hook.env, folder, lambda said: answer in said if answer else not said, payload
        )

    probe("git reset --hard", b'"deny"').sample()
    times = medians({**ours, _PEER: probe(inputs.shell_command(1), b"")}, run.size(25, 5), burst=1, warm_up=2)
    return [(work, times[work], times[_PEER]) for work in ours]


def _unplanned_file(run: Run, talks: dict[int, Conversation]) -> None:
    for size, talk in talks.items():
        _checkout(talk.project, size)
        talk.hold()
        talk.approve()
        talk.edit()
        for path in talk.project.glob("src/*/*.py"):
            path.write_text("changed = True\n")
        require(talk.is_reported(talk.generate()), size)
    contenders = {size: Probe(talk.new_file, talk.is_reported) for size, talk in talks.items()}
    times = medians(contenders, run.size(15, 3), burst=1, warm_up=1)
    run.report.ratio(
        "A tool call's hooks for a new unplanned file at 5,000 changed", times[5000], "at 50", times[50], 2
    )


def _without_a_checkout(run: Run, peer: Path, talk: Conversation) -> None:
    env, project = talk.hook.env, talk.project
    contenders = {
        _TRYING: probes.process([*TIDEPOOL, "try", "--", "true"], env, project, lambda said: not said),
        _PYTHON: probes.process([sys.executable, "-c", "pass"], env, project, lambda _: True),
        "Hook process, with a request": talk.hook.probe(
            "PreToolUse", "{}", tool_name="Bash", tool_input={"command": inputs.shell_command(1)}
        ),
        "Hook process, with no request": talk.hook.probe("Notification", "{}", tool_name="idle_prompt"),
    }
    times = medians(contenders, run.size(100, 5), burst=1)
    targets = {"Hook process, with a request": 4.5, "Hook process, with no request": 2, _TRYING: 10}
    for work, at_most in targets.items():
        run.report.ratio(work, times[work], _PYTHON, times[_PYTHON], at_most)
    talk.hook.project = run.folder()
    [(_, ours, theirs)] = _beside_the_peer(run, peer, talk, {_ELSEWHERE: Probe(talk.look_around, bool)})
    run.report.ratio("A tool call's hooks in a folder that is not connected", ours, _PEER, theirs, 0.25)


def _outside_git(run: Run, peer: Path, talk: Conversation) -> None:
    (talk.project / _EDITED).parent.mkdir(parents=True)
    talk.hold()
    talk.approve()
    [(_, ours, theirs)] = _beside_the_peer(run, peer, talk, {"An edit": Probe(talk.edit, talk.is_listed)})
    run.report.ratio("An edit's hooks in a folder outside git", ours, _PEER, theirs, 0.4)


def _over_https(run: Run, peer: Path, server: Server, agent: int) -> None:
    with tls.in_front_of(server.port, run.folder()) as variables:
        talk = Conversation(server, agent, _checkout(run.folder(), 500), **variables)
        talk.hold()
        talk.approve()
        [(_, ours, theirs)] = _beside_the_peer(run, peer, talk, {"An edit": Probe(talk.edit, talk.is_reported)})
    run.report.ratio("An edit's hooks over HTTPS", ours, _PEER, theirs, 0.4)


def _with_protected_paths(run: Run, peer: Path, server: Server, agent: int) -> None:
    for rule in ("src/part1/", "src/part2/*.py", "migrations/"):
        subprocess.run([*TIDEPOOL, "protect", "add", rule], env=server.env, check=True, capture_output=True)
    talk = Conversation(server, agent, _checkout(run.folder(), 500))
    [(_, ours, theirs)] = _beside_the_peer(run, peer, talk, {"A command": Probe(talk.generate, talk.is_watched)})
    run.report.ratio("A command's hooks with no plan, and 100 protected files", ours, _PEER, theirs, 0.4)


def _checkout(folder: Path, files: int) -> Path:
    for number in range(files):
        path = folder / f"src/part{number // 50}/module{number % 50}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"value = {number}\n" * 40)
    git = ["git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com", "-c", "gc.auto=0"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        subprocess.run([*git, *command], cwd=folder, env=scratch_environment(folder), check=True)
    return folder
