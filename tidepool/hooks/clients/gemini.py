"""Gemini CLI."""

from __future__ import annotations

import os
import time

from tidepool.hooks.clients import CommandAdapter, mapping, permission, questions, text, todo_list
from tidepool.hooks.dialogs import second_approval
from tidepool.hooks.events import Answer, Dialog, Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_STILL_PLANNING = ("Plan rejected", "User cancelled")
# The hooks of parallel calls start at once. No model answers a declined call as quickly as this.
_TOGETHER_SECONDS = 1
_RESULT_FOOTER = ("Exit Code: ", "Signal: ", "Background PIDs: ", "Process Group PGID: ", "</untrusted_")


class ClientAdapter(CommandAdapter):
    def result_matters(self) -> bool:
        failed = self.tool != "run_shell_command" and mapping(self.payload, "tool_response").get("error")
        return not failed and (self.tool in ("enter_plan_mode", "exit_plan_mode") or super().result_matters())

    def refine(self, event: Event) -> None:
        from tidepool.hooks import memory, places

        plans, remembered = os.environ.get("GEMINI_PLANS_DIR", ""), memory.of_session(event.session)
        event.plans_folder = plans
        result = text(mapping(self.payload, "tool_response"), "llmContent")
        if event.kind in ("start", "prompt", "end"):
            event.terminal = places.client_process()
        # The person can leave plan mode with no event, so it is sure only in the turn in which the model entered it.
        if event.kind in ("prompt", "stop"):
            remembered["planning_this_turn"] = ""
        event.plan_mode = bool(remembered["planning_this_turn"])
        event.batch_since = time.time() - _TOGETHER_SECONDS
        event.is_idle = event.kind == "start"
        event.last_words, event.shows_link_early = text(self.payload, "prompt_response"), True
        match event.kind, self.tool:
            case "dialog", _ if self.payload.get("notification_type") == "ToolPermission":
                event.dialog = _dialog(mapping(self.payload, "details"))
            case "before", "ask_user":
                event.dialog = questions(event.input)
            case "prompt", _:  # no event follows a compaction, so each prompt renews the briefing
                event.wants_briefing = True
            case "before", "write_todos":
                event.todos = todo_list(event.input, "todos", "description")
            case "before", "enter_plan_mode":
                remembered["plan_mode"] = "yes"
            case "after", "enter_plan_mode" if result.startswith("Switching to Plan mode"):
                remembered["planning_this_turn"] = "yes"
            case "before", "exit_plan_mode":
                name = os.path.basename(text(event.input, "plan_filename"))
                event.plan, event.plan_file = "", os.path.join(plans, name) if plans else ""
            case "after", "exit_plan_mode":  # the first chance to give the model the reviewer's note
                if not result.startswith(_STILL_PLANNING):
                    remembered["plan_mode"] = remembered["planning_this_turn"] = ""
                    event.plan_mode = False
                event.kind = "start"
            case _, "write_file" | "replace" if plans:
                _place_plan_file(event, plans, in_plan_mode=bool(remembered["plan_mode"]))
            case "before", "run_shell_command":
                event.run_in(text(event.input, "dir_path"))
            case "after", "run_shell_command":
                event.may_not_have_run = bool(mapping(self.payload, "tool_response").get("error"))
                event.succeeded, event.output = _succeeded(result), result.partition("Output: ")[2]

    def reply(self, answer: Answer) -> dict[str, Any]:
        if answer.approved:  # a hook can only pass; the note follows the call
            return {"systemMessage": answer.notice} if answer.notice else {}
        return super().reply(answer)

    def with_input(self, answer: Answer) -> dict[str, Any]:
        return {"tool_input": answer.input}


def _dialog(details: dict[str, Any]) -> Dialog | None:
    if details.get("type") == "ask_user":  # only the call before it has the questions
        return None
    if details.get("type") == "exit_plan_mode":
        return second_approval()
    return permission(text(details, "title"), text(details, "command"))


def _place_plan_file(event: Event, plans: str, *, in_plan_mode: bool) -> None:
    """A bare name means the plans folder in plan mode and the project outside it, and events give no mode.

    So the call is changed to name the plans folder: if the mode is wrongly guessed, the project is still safe.
    """
    name = text(event.input, "file_path")
    if not name.endswith(".md") or name != os.path.basename(name):
        return
    path = os.path.join(plans, name)
    if in_plan_mode and not os.path.exists(os.path.join(event.cwd, name)):
        event.input, event.redirected = {**event.input, "file_path": path}, True
    else:
        event.hint = f"If this is your plan file, write it by its full path: {path}"


def _succeeded(result: str) -> bool | None:
    """A finished command's result starts with its output, and any exit code is among the last lines."""
    if not result.removeprefix("<untrusted_context>").lstrip().startswith("Output: "):
        return None
    for line in reversed(result.splitlines()):
        if not line.startswith(_RESULT_FOOTER):
            break
        if line.startswith(("Exit Code: ", "Signal: ")):
            return False
    return True
