"""One conversation's link to the server, and what was last known of it."""

from __future__ import annotations

from tidepool.hooks import credentials, memory, server
from tidepool.hooks.events import PREFIX
from tidepool.protocol import statuses
from tidepool.protocol.failures import Outage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from tidepool.hooks.events import Event

ANSWER_SECONDS = 5
# Shorter during a known outage, so that each tool call doesn't wait for the whole time-out again.
ANSWER_SECONDS_IN_OUTAGE = 2


class Session:
    def __init__(self, key: str, root: str, url: str, token: str) -> None:
        self.key = key
        self.root = root
        self.url = url
        self.token = token
        self.memory = memory.of_session(key)
        self._agent = memory.Memory("agent", token)

    @classmethod
    def of(cls, event: Event) -> Session | None:
        """None in a folder that this user has not connected, such as a teammate's copy."""
        root, connection = credentials.locate(event.project or event.cwd)
        if event.project and event.project != event.cwd:
            # A worktree has a root of its own. Going into another project does not make it another agent.
            current_root, current = credentials.locate(event.cwd)
            if current and current == (connection or current):
                root, connection = current_root, current
        url, token = credentials.with_environment(connection)
        return cls(event.session, root or event.project or event.cwd, url, token) if token else None

    @property
    def held(self) -> bool:
        return bool(self.memory["held"] or self._agent["strict"])

    def hold(self) -> None:
        self.memory["held"] = "yes"

    @property
    def executing(self) -> str:
        """The id of the plan that is being carried out, if any."""
        return self.memory["executing"]

    def gate(self, tool: str, fields: dict[str, Any], cwd: str) -> str:
        """Why the call may not run; empty if it may."""
        answer = self.post("gate", {"tool": tool, "input": fields, "cwd": cwd, "root": self.root})
        if answer.get("allow") is not True and answer.get("allow") is not False:
            raise Outage("its answer is not Tidepool's")
        self._learn(answer)
        return "" if answer["allow"] else str(answer.get("reason") or "The gate refused this call.")

    def report(self, event: str, **fields: Any) -> dict[str, Any]:
        answer = self.post("hook", {"event": event, "root": self.root, **fields})
        self._learn(answer)
        return answer

    def post(self, endpoint: str, body: dict[str, Any]) -> dict[str, Any]:
        seconds = ANSWER_SECONDS_IN_OUTAGE if self.memory["outage"] else ANSWER_SECONDS
        return server.post(self.url, self.token, endpoint, {"session": self.key, **body}, seconds + body.get("wait", 0))

    def outage_notice(self, outage: Outage) -> str:
        """What to tell the person. It is empty if they have been told of this outage."""
        if self.memory["outage"]:
            return ""
        self.memory["outage"] = "yes"
        effect = "writes stay held" if self.held else "this session goes on unsupervised"
        return f"{PREFIX}No answer from {self.url} ({outage}). Until it is back, {effect}."

    def _learn(self, answer: dict[str, Any]) -> None:
        held, plan = answer.get("held"), answer.get("plan") or {}
        if not isinstance(held, bool) or not isinstance(plan, dict):
            raise Outage("its answer is not Tidepool's")
        self.memory["held"] = "yes" if held else ""
        self.memory["executing"] = str(plan.get("id")) if plan.get("status") == statuses.EXECUTING else ""
        self.memory["outage"] = ""
        self._agent["strict"] = "yes" if answer.get("strict") else ""
