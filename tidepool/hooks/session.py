"""One conversation's link to the server, and what was last known of it."""

from __future__ import annotations

import _socket  # as in protocol/wire.py
import time

from tidepool.hooks import (
    controls,
    credentials,
    lineage,
    memory,
    places,
    plan_files,
    prompts,
    repositories,
    server,
    watching,
)
from tidepool.hooks.changes import stores
from tidepool.hooks.events import PREFIX
from tidepool.protocol import limits, quick_json, statuses
from tidepool.protocol.failures import Outage, Refused

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from tidepool.hooks.events import Event

ANSWER_SECONDS = 5
# Shorter during a known outage, so that each tool call doesn't wait for the whole time-out again.
ANSWER_SECONDS_IN_OUTAGE = 2
# The server may ask what more paths mean: a command's, then those of each plan that waits.
_MOST_ROUNDS = 25
# These reports also ask which plans have ended, so that their snapshots are deleted.
_TIDYING = ("start", "prompt", "state", "news", "end")


class Session:
    def __init__(self, key: str, root: str, url: str, token: str) -> None:
        self.key = key
        self.root = root
        self.url = url
        self.token = token
        self.memory = memory.of_session(key)
        self._agent = memory.Memory("agent", token)
        self._origin: dict[str, Any] = {"root": root, "cwd": root}
        self._links: dict[str, str] = {}
        self._offered: list[tuple[str, list[str]]] = []  # texts for the model, each with its receipt
        self.plan_mode = False
        self.shares_code = False  # whether the contents of files may be sent to the server
        self.evident_writes: list[str] = []  # of the command that the gate has just passed
        self.watches_protected = False  # whether that command could change a protected file unseen
        self.has_tools = True  # not if the client was started in a folder that is not connected
        self.left_behind: list[str] = []  # conversations that the person has just left, to resume this one

    @classmethod
    def of(cls, event: Event, *, follows: bool = True) -> Session | None:
        """None in a folder that this user has not connected, such as a teammate's copy.

        Only the main hook of an event `follows` what it says of the conversation, not a waiter or a worker.
        """
        root, connection = credentials.locate(event.project or event.cwd)
        has_tools = True
        if event.project and event.project != event.cwd:
            # A worktree has a root of its own. Going into another project does not make it another agent.
            current_root, current = credentials.locate(event.cwd)
            if current and current == (connection or current):
                root, connection, has_tools = current_root, current, bool(connection)
        url, token = credentials.with_environment(connection)
        if not token:
            return None
        session = cls(event.session, places.real_path(root or event.project or event.cwd), url, token)
        session.shares_code, session.has_tools = credentials.shares_code(connection), has_tools
        session._place(event)
        if follows:
            session._follow(event)
        if follows or event.ended_at:
            session._name_its_forerunner()
        return session

    @classmethod
    def visiting(cls, event: Event, root: str, connection: dict[str, Any]) -> Session:
        """For one call into a checkout that is not the conversation's. What is learnt there is kept apart."""
        url, token = credentials.with_environment(connection)
        session = cls(event.session, root, url, token or "")
        session.memory = memory.Memory("visit", f"{event.session} {root}")
        session._place(event)
        session._origin["visiting"] = True
        return session

    def _place(self, event: Event) -> None:
        """Where the event comes from. Every request says all of it, so no lost report can lose any."""
        cwd = places.real_path(event.cwd)
        self._links = places.links(event.paths_written, cwd)
        self._origin |= {
            "cwd": cwd,
            "client": event.client.name,
            "machine": _socket.gethostname(),
            "program": places.own_program(),
        }
        if event.in_powershell:
            self._origin["shell"] = "powershell"

    def _follow(self, event: Event) -> None:
        """Its mode, and the conversation that it took over from."""
        self.left_behind = lineage.follow(event, self._origin["machine"], self.root)
        self.plan_mode = self._in_plan_mode(event)
        self._origin["plan_mode"] = self.plan_mode

    def _name_its_forerunner(self) -> None:
        self._origin["continues"] = self.memory["continues"]
        if cleared_at := self.memory["cleared_at"]:
            self._origin |= {"cleared": True, "cleared_seconds_ago": max(0, time.time() - float(cleared_at))}

    def _in_plan_mode(self, event: Event) -> bool:
        if event.subagent:  # it may have a mode of its own, but it works for a conversation that is planning
            return event.plan_mode or bool(self.memory["was_planning"])
        if event.kind not in ("start", "went_on"):  # these don't give the mode
            self.memory["was_planning"] = "yes" if event.plan_mode else ""
        # A hand-over that is approved ends the mode, so the model must not be told that it is still on.
        return event.plan_mode and not (event.kind == "before" and event.plan is not None)

    @property
    def held(self) -> bool:
        """As last heard, or because its plan's approval has expired since."""
        has_expired = time.time() > float(self.memory["expires_at"] or "inf")
        return bool(self.memory["held"] or self._agent["strict"] or has_expired)

    @property
    def protected(self) -> list[str]:
        """The patterns of the project's protected paths, as last heard."""
        return self._agent["protected"].splitlines()

    def hold(self) -> None:
        self.memory["held"] = "yes"

    @property
    def executing(self) -> str:
        """The id of the plan that is being carried out, if any."""
        return self.memory["executing"]

    @property
    def tracked(self) -> str:
        """The id of the plan whose diff gets the conversation's changes: that one, or one that is in review."""
        return self.executing or self.memory["in_review"]

    def gate(self, event: Event, name: str = "", *, unwatched: bool = False) -> str:
        """Why the call may not run; empty if it may. If it has a `name`, the server will expect a report of it."""
        self._links.update(controls.links(event, self._origin["cwd"]))
        own_places = controls.own_places(event, None if self._origin.get("visiting") else self.memory)
        call = {"tool": event.tool, "input": event.input_for_the_gate(), "own_places": own_places}
        if (event.command or event.paths_written) and self.protected:
            from tidepool.hooks import protected

            call["checkouts"] = protected.other_checkouts(self, event)
        answer = self.post("gate", {**call, "call": name, "unwatched": unwatched})
        if answer.get("allow") is not True and answer.get("allow") is not False:
            raise Outage("its answer is not Tidepool's")
        self._learn(answer)
        self.evident_writes = answer.get("writes", [])
        self.watches_protected = bool(answer.get("watch_protected"))
        return "" if answer["allow"] else str(answer.get("reason") or "The gate refused this call.")

    def report(self, event: str, **fields: Any) -> dict[str, Any]:
        kept = stores.plans_in(self.root)[: limits.SNAPSHOT_PLANS] if event in _TIDYING else []
        usual = {"snapshots": kept, "receipts": True, "handed": self.memory["handed_plan"]}
        answer = self.post("hook", {"event": event, **usual, **fields})
        self._learn(answer)
        if answer.get("edited"):
            plan_files.adopt_edit(self, answer["edited"])
        plan_id = (answer.get("plan") or {}).get("id")
        if plan_id and self.shares_code and (prompt := prompts.report_for(self.memory, plan_id)):
            self.post("hook", prompt)
        if answer.get("receipt"):
            self._offered.append((str(answer.get("briefing") or answer.get("news")), answer["receipt"]))
        watching.look(self, answer.get("watch"))
        for plan in set(kept).intersection(answer.get("finished", ())):
            stores.forget_plan(plan)
        return answer

    def note_printed(self, output: str) -> None:
        """Tell the server which of people's words are in the hook's output. Any others will be offered again."""
        shown = [
            token for text, receipt in self._offered if quick_json.dumps(text)[1:-1] in output for token in receipt
        ]
        try:
            if shown:
                self.post("delivered", {"receipt": shown})
        except (Outage, Refused):
            pass  # hearing them twice does no harm

    def post(self, endpoint: str, body: dict[str, Any]) -> dict[str, Any]:
        seconds = ANSWER_SECONDS_IN_OUTAGE if self.memory["outage"] else ANSWER_SECONDS
        branch = repositories.branch_of(self.root)  # read each time, since a hook may wait for hours
        request = {"session": self.key, **self._origin, "branch": branch, "links": self._links, **body}
        for _ in range(_MOST_ROUNDS):
            try:
                return server.post(self.url, self.token, endpoint, request, seconds + body.get("wait", 0))
            except Refused as refusal:
                if refusal.code != "unresolved":
                    raise
                self._links.update(places.links(refusal.answer["resolve"], self._origin["cwd"]))
        raise Refused(409, "The server kept asking which files this call means. Try again.")

    def protected_in_outage(self, event: Event) -> str:
        """Why the call must wait for the server, if it names a protected path."""
        if not self.protected or event.plan_files:
            return ""
        from tidepool.hooks import protected

        return protected.objection_in_outage(self, event)

    def outage_notice(self, outage: Outage) -> str:
        """What to tell the person. It is empty if they have been told of this outage."""
        if self.memory["outage"]:
            return ""
        self.memory["outage"] = "yes"
        effect = "writes stay held" if self.held or self.plan_mode else "this session goes on unsupervised"
        return f"{PREFIX}No answer from {self.url} ({outage}). Until it is back, {effect}."

    def _learn(self, answer: dict[str, Any]) -> None:
        held, plan = answer.get("held"), answer.get("plan") or {}
        if not isinstance(held, bool) or not isinstance(plan, dict):
            raise Outage("its answer is not Tidepool's")
        self.memory["held"] = "yes" if held else ""
        self.memory["executing"] = str(plan.get("id")) if plan.get("status") == statuses.EXECUTING else ""
        self.memory["paused"] = str(plan.get("id")) if plan.get("status") == statuses.PAUSED else ""
        self.memory["in_review"] = str(answer.get("in_review", ""))
        self.memory["expires_at"] = str(time.time() + answer["expires_in"]) if "expires_in" in answer else ""
        self.memory["outage"], self.memory["heard"] = "", "yes"
        if "revision" in answer:
            self.memory["revision"] = str(answer["revision"])
        self._agent["strict"] = "yes" if answer.get("strict") else ""
        self._agent["protected"] = "\n".join(answer.get("protected", ()))
