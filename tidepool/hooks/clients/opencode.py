"""OpenCode. Its plugin (opencode.js) sends a hook's `input` and `output`, or an `event`, with what it knows."""

from __future__ import annotations

import os

from tidepool.hooks import memory
from tidepool.hooks.clients import Adapter, is_from_user, mapping, permission, questions, show_progress, text, todo_list
from tidepool.hooks.dialogs import second_approval
from tidepool.hooks.events import Answer, Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from tidepool.protocol.clients import Description, Kind

_EVENTS: dict[str, Kind] = {
    "session.created": "start",
    "session.compacted": "start",
    "session.idle": "stop",
    "question.asked": "dialog",
    "permission.asked": "dialog",
    "question.replied": "went_on",
    "question.rejected": "went_on",
    "permission.replied": "went_on",
}


class ClientAdapter(Adapter):
    def __init__(self, client: Description, payload: dict[str, Any]) -> None:
        self.client = client
        self.payload = payload
        self.directory = text(payload, "directory")
        self.input, self.output = mapping(payload, "input"), mapping(payload, "output")
        self.tool = text(self.input, "tool")
        if bus_event := mapping(payload, "event"):
            self.kind = _EVENTS.get(text(bus_event, "type"))
            self.input = mapping(bus_event, "properties")
        elif self.tool:
            self.kind = "after" if "args" in self.input else "before"
        elif "parts" in self.output:
            self.kind = "prompt"
        else:
            raise ValueError("its input names no event")

    def event(self) -> Event | None:
        if self.kind is None or (self.kind == "after" and not self.result_matters()):
            return None
        own = text(self.input, "sessionID")
        event = Event(self.client, self.kind, self._conversation(own), self.directory or os.getcwd())
        event.subagent = own if own != event.session else ""
        event.call_id = text(self.input, "callID")
        event.plan_mode = self.payload.get("agent") == "plan"
        event.may_go_on = self.input.get("mayGoOn") is True
        if self.kind == "stop" and event.plan_mode:  # the plugin wakes it as the build agent, so only for a decision
            event.plan_mode, event.may_go_on = False, True
        if not event.subagent:
            event.continues, event.took_over = text(self.payload, "continues"), self.payload.get("tookOver") is True
        if self.payload.get("showsProgress") is True:
            event.show = show_progress
        if self.kind in ("dialog", "went_on"):
            return self._about_a_dialog(event)
        event.stays = self.kind == "stop" and self.payload.get("interactive") is True
        event.can_be_woken = self.payload.get("interactive") is True
        event.has_waiter = event.can_be_woken and not event.stays
        event.was_interrupted, event.last_words = self.input.get("interrupted") is True, text(self.input, "lastWords")
        event.prompt = self._typed()
        if not self.tool:
            return None if event.subagent or (self.kind == "prompt" and not self._is_typed()) else event
        event.tool, event.input = self.tool, mapping(self.input, "args") or mapping(self.output, "args")
        event.in_posix_shell = os.environ.get("SHELL", "").lower().removesuffix(".exe").endswith(("bash", "zsh"))
        data_home = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
        event.plans_folder = os.path.join(data_home, "opencode", "plans")  # where it keeps them outside git
        match event.kind, self.tool:
            case "before", "plan_exit":  # OpenCode's own, which takes no arguments
                event.plan, event.plan_file = "", text(self.payload, "planFile")
                event.plans_folder = os.path.dirname(event.plan_file) or event.plans_folder
            case "after", "plan_exit":  # the first chance to give the model the reviewer's note
                event.kind = "start"
            case "after", "question":
                event.answers = [", ".join(each) for each in mapping(self.output, "metadata").get("answers") or ()]
            case "before", "todowrite":
                event.todos = todo_list(event.input, "todos", "content")
            case "before", "bash":
                event.run_in(text(event.input, "workdir"))
            case "after", "bash":
                code = mapping(self.output, "metadata").get("exit")
                event.succeeded = code == 0 if isinstance(code, int) else None
                event.output = text(self.output, "output")
        return event

    def _conversation(self, session: str) -> str:
        """A subagent has a session of its own, and belongs to the one that it descends from."""
        remembered = memory.of_session(session)
        if parent := text(mapping(self.input, "info"), "parentID"):
            remembered["conversation"] = memory.of_session(parent)["conversation"] or parent
        return remembered["conversation"] or session

    def _about_a_dialog(self, event: Event) -> Event:
        dialog = text(self.input, "id")
        if self.kind == "went_on":
            event.ends_dialog = text(self.input, "requestID")
        elif "permission" in self.input:
            patterns = ", ".join(map(str, self.input.get("patterns") or ()))
            target = text(mapping(self.input, "metadata"), "command") or patterns
            event.dialog = permission(text(self.input, "permission"), target, id=dialog)
        elif self.payload.get("ofHandOver") is True:
            event.dialog = second_approval()
            event.dialog.id = dialog
        else:
            event.dialog = questions(self.input, id=dialog, answerable=True)
            event.awaits_answers = self.payload.get("awaitsAnswers") is True
        return event

    def _is_typed(self) -> bool:
        return any(is_from_user(text(part, "text")) for part in self._own_parts())

    def _typed(self) -> str:
        return "\n".join(text(part, "text") for part in self._own_parts())

    def _own_parts(self) -> list[dict[str, Any]]:
        parts = self.output.get("parts")
        found = parts if isinstance(parts, list) else []
        return [part for part in found if isinstance(part, dict) and not part.get("synthetic")]

    def reply(self, answer: Answer) -> dict[str, Any]:
        reply = {
            "decision": answer.block and "block",
            "reason": answer.block,
            "context": answer.context,
            "notice": answer.notice,
            "args": answer.input,
            "answers": answer.answers,
        }
        return {field: value for field, value in reply.items() if value}
