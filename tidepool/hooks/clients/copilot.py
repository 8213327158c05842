"""GitHub Copilot CLI. It has two forms of input: its own, and one for the hooks in Claude Code's project settings."""

from __future__ import annotations

import os

from tidepool.hooks import memory, places
from tidepool.hooks.clients import Adapter, is_from_user, mapping, permission, show_progress, text
from tidepool.hooks.clients.copilot_state import State
from tidepool.hooks.events import Answer, Dialog, Event
from tidepool.protocol import quick_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from tidepool.protocol.clients import Description, Kind

# Its input names no event, so the first of these fields that it has tells which it is.
_TELLING_FIELDS: dict[str, Kind | None] = {
    "error": None,
    "notification_type": "dialog",
    "toolResult": "after",
    "toolName": "before",
    "source": "start",
    "prompt": "prompt",
    "stopReason": "stop",
    "reason": "end",
}
_CLAUDE_STYLE_FIELDS = {
    "session_id": "sessionId",
    "parent_agent_id": "parentAgentId",
    "tool_name": "toolName",
    "tool_input": "toolArgs",
    "tool_result": "toolResult",
    "stop_reason": "stopReason",
}
_CLAUDE_STYLE_TOOLS = {
    "Bash": "powershell" if os.name == "nt" else "bash",
    "Read": "view",
    "Write": "create",
    "Edit": "edit",
    "Grep": "grep",
    "Glob": "glob",
    "WebFetch": "web_fetch",
    "WebSearch": "web_search",
    "Agent": "task",
    "AskUserQuestion": "ask_user",
    "TodoWrite": "update_todo",
}
_OWN_PROMPTS = ("<system_notification>", "You have not yet marked the task as complete")
_EXIT_CODE = " completed with exit code "


class ClientAdapter(Adapter):
    def __init__(self, client: Description, payload: dict[str, Any]) -> None:
        self.client = client
        self.payload = {_CLAUDE_STYLE_FIELDS.get(field, field): value for field, value in payload.items()}
        telling = next((field for field in _TELLING_FIELDS if field in self.payload), None)
        if telling is None:
            raise ValueError("its input names no event")
        self.kind = _TELLING_FIELDS[telling]
        self.is_claude_style = "hook_event_name" in payload and self.kind != "dialog"  # its own notification has it too
        self.tool, arguments = text(self.payload, "toolName"), self.payload.get("toolArgs")
        if self.is_claude_style:
            self.tool = _CLAUDE_STYLE_TOOLS.get(self.tool, self.tool)
        elif telling == "error" and self.tool:  # a completion may be waiting for this call
            self.kind = "after"
        self.input = _as_fields(arguments)
        if self.tool == "edit" and "path" not in self.input:  # Claude Code's name stands for both
            self.tool = "apply_patch"
        elif self.tool == "str_replace_editor" and self.input.get("command") == "view":
            self.tool = "view"
        result = mapping(self.payload, "toolResult")
        self.result = text(result, "textResultForLlm") or text(result, "text_result_for_llm")

    def result_matters(self) -> bool:
        changes_todos = self.tool == "sql" and "todos" in text(self.input, "query").lower()
        return changes_todos or self.tool == "exit_plan_mode" or super().result_matters()

    def event(self) -> Event | None:
        if self.kind is None or (self.kind == "after" and not self.result_matters()):
            return None
        if self.kind == "dialog" and self.payload["notification_type"] != "permission_prompt":
            return None
        own = text(self.payload, "sessionId")
        event = Event(self.client, self.kind, self._conversation(own), text(self.payload, "cwd") or os.getcwd())
        if self._is_a_repeat(event.session):
            return None
        event.subagent = own if own != event.session else ""
        event.tool, event.input = self.tool, self.input
        event.may_not_have_run = "error" in self.payload
        if self.kind == "before" and not event.subagent and (sent := self.payload.get("timestamp")):
            event.batch = f"{event.session} {sent}"  # all the calls of one response have the same time
        if not self.tool and (event.subagent or (self.kind == "prompt" and not self._is_typed())):
            return None
        state = State(self.client, event.session)
        event.plans_folder = state.folder
        self._follow_terminal(event, state)
        self._refine(event, state)
        event.plan_mode, event.is_interrupted = state.is_planning(), state.is_interrupted
        if os.environ.get("COPILOT_CLI") and not self.is_claude_style:
            event.show = show_progress
        return event

    def _conversation(self, session: str) -> str:
        """A subagent has a session of its own, and belongs to the one that it descends from."""
        if not (parent := text(self.payload, "parentAgentId")):
            return session
        conversation = memory.of_session(parent)["conversation"] or parent
        memory.of_session(session)["conversation"] = conversation
        return conversation

    def _is_a_repeat(self, session: str) -> bool:
        """The user's hooks run before the project's. The project's do the work only where the user's have not run."""
        remembered, process = memory.of_session(session), f"process {_client_process()}"
        if not self.is_claude_style and self.kind != "after":  # a worker is no child of the client
            remembered["own_hook_in"] = process
        return self.is_claude_style and remembered["own_hook_in"] == process

    def _is_typed(self) -> bool:
        prompt = text(self.payload, "prompt")
        return is_from_user(prompt) and not prompt.lstrip().startswith(_OWN_PROMPTS)

    def _follow_terminal(self, event: Event, state: State) -> None:
        """A clear ends a session as closing the terminal does. Only a new one in the same process tells them apart."""
        if event.kind not in ("start", "prompt", "end"):
            return
        own, process = memory.of_session(event.session), _client_process()
        terminal = memory.Memory("terminal", f"copilot {process}")
        if event.kind == "end":
            own["closed"] = "yes" if self.payload.get("reason") == "user_exit" else ""
            return
        if not own["met"]:  # the first prompt may come before the start
            resumed, event.continues = state.origin()
            earlier = terminal["session"] if process and not resumed and self.payload.get("source") != "resume" else ""
            if earlier and memory.of_session(earlier)["closed"]:
                event.continues, event.took_over = earlier, True
        elif event.kind == "prompt" and own["prompted"]:  # no event follows a compaction, so each prompt renews it
            event.wants_briefing = True
        own["met"], own["closed"], terminal["session"] = "yes", "", event.session
        if event.kind == "prompt":
            own["prompted"] = "yes"

    def _refine(self, event: Event, state: State) -> None:
        match event.kind, self.tool:
            case "prompt", _:
                state.note_mode(planning=text(self.payload, "prompt").startswith("[[PLAN]]"))
                event.prompt = text(self.payload, "prompt").removeprefix("[[PLAN]]")
            case "stop", _:
                event.last_words = state.last_words()
            case "dialog", _:
                event.dialog = permission(text(self.payload, "message"))
            case "before", "ask_user":
                asked = text(event.input, "message") or text(event.input, "question")
                event.dialog = Dialog("question", [(asked.strip() or "A question", [], False)])
            case "before", "exit_plan_mode":
                event.plan_file = os.path.join(state.folder, "plan.md")
                event.plan = "" if os.path.exists(event.plan_file) else text(event.input, "summary")
                event.asks_again = not self.is_claude_style
            case "after", "exit_plan_mode":  # the first chance to give the model the reviewer's note
                if "Exited plan mode" in self.result:
                    state.note_mode(planning=False)
                event.kind = "start"
            case "after", "sql":
                event.todos, event.subagent = state.todos(), ""
            case "after", "bash" | "powershell":
                event.output, _, footer = self.result.rpartition("<shellId: ")
                code = footer.rstrip().removesuffix(">").partition(_EXIT_CODE)[2]
                event.succeeded = code == "0" if code.lstrip("-").isdecimal() else None

    def reply(self, answer: Answer) -> dict[str, Any]:
        # The reviewer's note follows an approved hand-over, except where no hook runs after it.
        context = "" if answer.approved and not self.is_claude_style else answer.context
        told = [context, answer.notice and f"Tell the user: {answer.notice}"]  # it shows no message of a hook's
        reply: dict[str, Any] = {"additionalContext": "\n\n".join(filter(None, told))} if any(told) else {}
        if answer.block and self.kind == "before":
            return reply | {"permissionDecision": "deny", "permissionDecisionReason": answer.block}
        if answer.block:
            return reply | {"decision": "block", "reason": answer.block}
        if answer.input is not None and not answer.approved:
            # "allow" skips the person's prompt. The core changes only the arguments of Tidepool's own tools.
            return reply | {"permissionDecision": "allow", "modifiedArgs": answer.input}
        return reply


def _as_fields(arguments: object) -> dict[str, Any]:
    """A patch comes as bare text, and other arguments may come as JSON text."""
    try:
        fields = quick_json.loads(arguments) if isinstance(arguments, str) else arguments
    except ValueError:
        return {"input": arguments}
    return fields if isinstance(fields, dict) else {}


def _client_process() -> str:
    """With the time of its start, where /proc has it, since a later process can get the same id."""
    process = os.environ.get("COPILOT_LOADER_PID") or places.client_process()
    try:
        with open(f"/proc/{int(process)}/stat", "rb") as file:
            return f"{process} {file.read().rpartition(b')')[2].split()[19].decode()}"
    except (OSError, ValueError):
        return process
