"""`tidepool hook` in a process of its own, fed what the real clients were recorded sending."""

import contextlib
import fcntl
import json
import os
import re
import subprocess
from pathlib import Path

from tests.support.server import TIDEPOOL

PAYLOADS = Path(__file__).parents[1] / "hooks/payloads"
CLIENTS = ("claude", "codex", "copilot", "gemini", "opencode")
BEFORE = {
    "claude": "PreToolUse",
    "codex": "PreToolUse",
    "copilot": "preToolUse",
    "gemini": "BeforeTool",
    "opencode": "tool.execute.before",
}


def refusal(answer):
    specific = answer.get("hookSpecificOutput", answer)
    if specific.get("permissionDecision") == "deny":
        return specific["permissionDecisionReason"]
    return answer["reason"] if answer.get("decision") == "block" else None


def context(answer):
    return answer.get("hookSpecificOutput", answer).get("additionalContext") or answer.get("context")


def notice(answer):
    passed_on = answer.get("additionalContext", "").partition("Tell the user: ")[2]  # in Copilot CLI
    return answer.get("systemMessage") or answer.get("notice") or passed_on or None


class Hook:
    options = ()  # as in the entry that `connect` writes

    def __init__(self, client, project, home, agent, session):
        self.client, self.project, self.home, self.agent, self.session = client, project, home, agent, session
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "TIDEPOOL_URL": agent.url,
            "TIDEPOOL_TOKEN": agent.token,
        }

    def before(self, what, **changes):
        return self.send(f"{BEFORE[self.client]}-{what}", **changes)

    def send(self, name, **changes):
        return self.answer(self.start(name, **changes))

    def start(self, name, **changes):
        text = (PAYLOADS / self.client / f"{name}.json").read_text()
        payload = json.loads(text.replace("/home/dev/project", str(self.project)).replace("/home/dev", str(self.home)))
        if self.client == "opencode":
            (payload["event"]["properties"] if "event" in payload else payload["input"])["sessionID"] = self.session
        else:
            payload["sessionId" if "sessionId" in payload else "session_id"] = self.session
            if "parentAgentId" in payload:
                payload |= {"sessionId": payload["agentId"], "parentAgentId": self.session}
        return self.start_with(json.dumps(payload | changes).encode())

    def waiter(self, name="Stop-first"):
        """Claude Code's. Its exit status says whether it wakes the model."""
        usual, self.options = self.options, ["--waiter"]
        process = self.start(name)
        self.options = usual
        return process

    def start_with(self, raw):
        pipe = subprocess.PIPE
        process = subprocess.Popen(self.command(raw), cwd=self.project, env=self.env, stdin=pipe, stdout=pipe)
        with process.stdin:
            process.stdin.write(raw)
        return process

    def command(self, raw):
        return [*TIDEPOOL, "hook", self.client, *self.options]

    def answer(self, process):
        with process:
            try:
                assert process.wait(30) == 0
                return json.load(process.stdout)
            finally:
                process.kill()

    def call(self, tool, **arguments):
        return self.agent.call(tool, session=self.session, **arguments).ok()

    def shell(self, command):
        """As Claude Code runs a command: the gate, the command, then its result."""
        call = {"tool_input": {"command": command}}
        assert self.before("shell-write", **call) == {}
        failed = subprocess.run(command, shell=True, cwd=self.project, capture_output=True).returncode
        assert self.send("PostToolUseFailure-shell-failure" if failed else "PostToolUse-shell-success", **call) == {}


class InstalledHook(Hook):
    """What Claude Code would start for each event."""

    def install(self):
        self.home.mkdir(exist_ok=True)
        subprocess.run(
            [*TIDEPOOL, "connect", "claude"], cwd=self.project, env=self.env, check=True, capture_output=True
        )
        return self

    def command(self, raw):
        event = json.loads(raw)
        entries = json.loads((self.home / ".claude/settings.json").read_text())["hooks"][event["hook_event_name"]]
        entry = next(each for each in entries if re.search(each.get("matcher", ""), event.get("tool_name", "")))
        return ["sh", "-c", entry["hooks"][0]["command"]]

    @property
    def spooled(self):
        return list(self.home.glob(".config/tidepool/memory/spool/*"))

    @contextlib.contextmanager
    def without_workers(self):
        """As if each were killed as it starts."""
        launch = self.home / ".config/tidepool/launch"
        script = launch.read_text()
        launch.write_text(re.sub(r".* --worker .*", ":", script))
        yield
        launch.write_text(script)

    @contextlib.contextmanager
    def with_workers_stuck(self):
        [lock] = self.home.glob(".config/tidepool/memory/session-*/reporting.lock")
        with lock.open() as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield
