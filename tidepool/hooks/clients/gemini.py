"""Gemini CLI."""

from __future__ import annotations

import os

from tidepool.hooks.clients import CommandAdapter, mapping, text, todo_list
from tidepool.hooks.events import Answer, Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_RESULT_FOOTER = ("Exit Code: ", "Signal: ", "Background PIDs: ", "Process Group PGID: ", "</untrusted_")


class ClientAdapter(CommandAdapter):
    def result_matters(self) -> bool:
        failed = self.tool != "run_shell_command" and mapping(self.payload, "tool_response").get("error")
        return not failed and (self.tool == "exit_plan_mode" or super().result_matters())

    def refine(self, event: Event) -> None:
        from tidepool.hooks import memory, waiting

        plans, remembered = os.environ.get("GEMINI_PLANS_DIR", ""), memory.of_session(event.session)
        event.plans_folder = plans
        match event.kind, self.tool:
            case "prompt", _:  # no event follows a compaction, so each prompt renews the briefing
                event.wants_briefing = True
            case "before", "write_todos":
                event.todos = todo_list(event.input, "todos", "description")
            case "before", "enter_plan_mode":
                remembered["plan_mode"] = "yes"
            case "before", "exit_plan_mode":
                name = os.path.basename(text(event.input, "plan_filename"))
                event.plan = waiting.read_plan(os.path.join(plans, name)) if plans else ""
            case "after", "exit_plan_mode":  # the first chance to give the model the reviewer's note
                remembered["plan_mode"] = ""
                event.kind = "start"
            case _, "write_file" | "replace" if plans:
                _place_plan_file(event, plans, in_plan_mode=bool(remembered["plan_mode"]))
            case "after", "run_shell_command":
                result = text(mapping(self.payload, "tool_response"), "llmContent")
                event.succeeded, event.output = _succeeded(result), result.partition("Output: ")[2]

    def reply(self, answer: Answer) -> dict[str, Any]:
        if answer.approved:  # a hook can only pass; the note follows the call
            return {}
        return super().reply(answer)

    def with_input(self, answer: Answer) -> dict[str, Any]:
        return {"tool_input": answer.input}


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
