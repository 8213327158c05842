"""An agent at work under an approved plan: the real hook and server, in a real checkout."""

import json
import subprocess
import time
from pathlib import Path

from tests.support.hooks import notice, refusal

_GIT = {
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_EDITOR": "true",
    **{f"GIT_{who}_{what}": "ana@example.com" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")},
}


class Work:
    def __init__(self, hook, reviewer, files=("a.py", "b.py"), *, sharing=True, check="true", steps=1):
        self.hook, self.reviewer = hook, reviewer
        self.config = Path(hook.home, ".config/tidepool")
        self.connect(sharing)
        step = {"description": "Change them", "files": list(files), "verification": check}
        plan = {"summary": "Change files.", "approach": "Edit.", "steps": [step] * steps}
        self.id = hook.agent.submit(plan, session=hook.session)
        reviewer.decide(self.id, "approve").ok()

    def connect(self, sharing):
        self.config.mkdir(parents=True, exist_ok=True)
        connection = {"url": self.hook.agent.url, "token": self.hook.agent.token, "share_code": sharing}
        (self.config / "connections.json").write_text(json.dumps({str(self.hook.project): connection}))

    def run(self, command, *, fails=False):
        """A command of the agent's, between its two hooks."""
        self.begin(command)
        by_hand(self.hook.project, command, fails=fails)
        self.end(command, failed=fails)
        return self.changed()

    def begin(self, command):
        assert self.hook.before("shell-write", **self._call(command)) == {}

    def end(self, command, failed=False):
        name = "PostToolUseFailure-shell-failure" if failed else "PostToolUse-shell-success"
        assert not notice(self.hook.send(name, **self._call(command)))

    def write(self, name, text):
        """With no `text`, the person declines the call."""
        call = {"tool_name": "Write", "tool_input": {"file_path": str(self.hook.project / name), "content": "x"}}
        assert not refusal(self.hook.before("write", **call))
        if text is not None:
            (self.hook.project / name).write_text(text)
            assert self.hook.send("PostToolUse-shell-success", **call) == {}

    def close(self, tool, **arguments):
        self.hook.before("mcp", tool_name=f"mcp__tidepool__{tool}")
        self.hook.call(tool, **arguments)
        self.hook.send("PostToolUse-shell-success", tool_name=f"mcp__tidepool__{tool}")

    def complete_step(self, number=1):
        self.close("plan_step_complete", step_id=number, verification_result="Passed")

    @property
    def diff(self):
        return self.reviewer.get(f"plans/{self.id}/changes").ok()

    @property
    def files(self):
        return {file["path"]: file for file in self.diff["files"]}

    def changed(self):
        """Each file's added and removed lines, or why they are not shown."""
        return {path: file["withheld"] or _lines(file["patch"]) for path, file in self.files.items()}

    def unplanned(self):
        standing = [
            each for each in self.reviewer.get(f"plans/{self.id}")["deviations"] if each["status"] != "withdrawn"
        ]
        return sorted(path for each in standing for path in each["files"])

    def stored(self):
        return [path for path in self.config.glob("memory/snapshots-*/**/*") if path.is_file()]

    def _call(self, command):
        return {"tool_input": {"command": command}}


def by_hand(folder, command, *, fails=False):
    """A command that no hook sees."""
    env = {"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": "/nonexistent", **_GIT}
    ran = subprocess.run(["bash", "-ec", command], cwd=folder, env=env, capture_output=True)
    assert bool(ran.returncode) == fails, ran.stderr + ran.stdout
    time.sleep(0.03)  # the hook gives a change to a call that starts within 20 ms of it
    return ran.stdout.decode(errors="surrogateescape")


def _lines(patch):
    return " ".join(line for line in patch.split("\n") if line.startswith(("+", "-")))
