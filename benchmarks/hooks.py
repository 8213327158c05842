"""The hooks exactly as `tidepool connect claude` installs them, started through `sh -c` as Claude Code starts them."""

import json
import re
import subprocess
import time
from pathlib import Path
from typing import Any

from benchmarks import probes
from benchmarks.server import TIDEPOOL, Server, scratch_environment
from benchmarks.timing import Probe, require

SESSION = "878e326c-6a9a-4df0-8592-6c09b48dd60a"
SILENCE = "{}"
_REPORTING_SECONDS = 60


class Hook:
    def __init__(self, server: Server, agent: int = 0, project: Path | None = None, **variables: str) -> None:
        self.project = project or server.folder / f"project-{agent}"
        self.project.mkdir(exist_ok=True)
        self.env = scratch_environment(server.folder) | variables
        connecting = [*TIDEPOOL, "connect", "claude", "--share-code"]
        env = server.client_environment(agent) | variables
        subprocess.run(connecting, env=env, cwd=self.project, check=True, capture_output=True)
        self._entries = json.loads((server.folder / ".claude/settings.json").read_bytes())["hooks"]
        self._spool = server.folder / ".config/tidepool/memory/spool"
        self.session = SESSION

    def command(self, event: str, tool: str = "") -> list[str]:
        """The one that the client waits for. If no entry matches the tool, it starts none."""
        entries = (entry for entry in self._entries[event] if re.search(entry.get("matcher", ""), tool))
        return ["sh", "-c", next(entries)["hooks"][0]["command"]]

    def payload(self, event: str, **fields: Any) -> bytes:
        usual = {"session_id": self.session, "cwd": str(self.project), "hook_event_name": event}
        return json.dumps(usual | fields).encode()

    def probe(self, event: str, answering: str, **fields: Any) -> Probe:
        def answers_so(output: bytes) -> bool:
            self.await_reports()
            return output.strip() == b"{}" if answering == SILENCE else answering.encode() in output

        command = self.command(event, fields.get("tool_name", ""))
        return probes.process(command, self.env, self.project, answers_so, self.payload(event, **fields))

    def await_reports(self) -> None:
        """So that no other contender is timed beside the work that a hook has left to the background."""
        deadline = time.monotonic() + _REPORTING_SECONDS
        while left := list(self._spool.glob("*")):
            require(time.monotonic() < deadline, left)
            time.sleep(0.005)
