"""The hook exactly as `tidepool connect claude` installs it, started through `sh -c` as Claude Code starts it."""

import json
import subprocess
from typing import Any

from benchmarks import probes
from benchmarks.server import TIDEPOOL, Server, scratch_environment
from benchmarks.timing import Probe
from tidepool.connect.launcher import hook_command

SESSION = "878e326c-6a9a-4df0-8592-6c09b48dd60a"
SILENCE = "{}"


class Hook:
    def __init__(self, server: Server, agent: int = 0) -> None:
        self.project = server.folder / f"project-{agent}"
        self.project.mkdir()
        self.env = scratch_environment(server.folder)
        connecting = [*TIDEPOOL, "connect", "claude"]
        subprocess.run(
            connecting, env=server.client_environment(agent), cwd=self.project, check=True, capture_output=True
        )

    def probe(self, event: str, answering: str, **fields: Any) -> Probe:
        payload = {"session_id": SESSION, "cwd": str(self.project), "hook_event_name": event, **fields}
        command = ["sh", "-c", hook_command("claude", gating=event == "PreToolUse")]

        def answers_so(output: bytes) -> bool:
            return output.strip() == b"{}" if answering == SILENCE else answering.encode() in output

        return probes.process(command, self.env, self.project, answers_so, json.dumps(payload).encode())
