"""Claude Code."""

from __future__ import annotations

import json
import os

from tidepool.hooks.clients import CommandAdapter, mapping, text, todo_list
from tidepool.hooks.events import Answer, Event
from tidepool.hooks.places import real_path
from tidepool.protocol.clients import Description

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class ClientAdapter(CommandAdapter):
    def event(self) -> Event | None:
        event = super().event()
        return None if event and self._is_about_its_memory(event) else event

    def _is_about_its_memory(self, event: Event) -> bool:
        path = text(event.input, "file_path")
        if self.tool not in ("Read", "Write", "Edit") or not path.endswith(".md"):
            return False
        from tidepool.hooks.clients.claude_memory import is_note

        return is_note(self.client, real_path(path, event.cwd), event.project or event.cwd)

    def result_matters(self) -> bool:
        if self.name == "PostToolUseFailure":
            return self.tool == "Bash"
        if self.tool in ("TaskCreate", "TaskUpdate"):
            return mapping(self.payload, "tool_response").get("success") is not False
        return super().result_matters()

    def refine(self, event: Event) -> None:
        event.project = os.environ.get("CLAUDE_PROJECT_DIR", "")
        response = mapping(self.payload, "tool_response")
        match event.kind, self.tool:
            case "before", "ExitPlanMode":
                from tidepool.hooks.waiting import read_plan

                written = text(event.input, "plan")
                event.plan = written if written.strip() else read_plan(text(event.input, "planFilePath"))
            case "before", "Workflow" if "isolation" in text(event.input, "script"):
                event.input = {**event.input, "isolation": "in its script"}
            case "before", "TodoWrite":
                event.todos = todo_list(event.input, "todos", "content")
            case "after", "TaskCreate":  # only the result gives the new task's id
                event.task = _task(mapping(response, "task").get("id"), event.input)
            case "after", "TaskUpdate":
                event.task = _task(event.input.get("taskId"), event.input)
            case _, "Write" | "Edit" if text(event.input, "file_path").endswith(".md"):
                event.plans_folder = _plans_folder(self.client, event.project or event.cwd)
            case "after", "Bash":
                event.succeeded = self._succeeded(response)
                event.output = f"{text(response, 'stdout')}\n{text(response, 'stderr')}"

    def _succeeded(self, response: dict[str, Any]) -> bool | None:
        if self.payload.get("is_interrupt") or response.get("interrupted") or "backgroundTaskId" in response:
            return None
        # An exit status that Claude Code can explain, such as grep's 1, comes as a success.
        return self.name == "PostToolUse" and not response.get("returnCodeInterpretation")

    def with_input(self, answer: Answer) -> dict[str, Any]:
        # "allow" skips the person's own prompt, so it is only for what they have already approved.
        return {"updatedInput": answer.input, **({"permissionDecision": "allow"} if answer.approved else {})}


def _plans_folder(client: Description, project: str) -> str:
    for path in client.settings_files(project):
        try:
            with open(path, "rb") as file:
                return os.path.join(project, str(json.load(file)["plansDirectory"]))
        except (OSError, ValueError, LookupError, TypeError):
            continue
    return os.path.join(os.path.dirname(client.user_settings_file()), "plans")


def _task(task_id: object, fields: dict[str, Any]) -> dict[str, Any] | None:
    if task_id is None:
        return None
    return {"id": str(task_id), "content": text(fields, "subject"), "status": text(fields, "status") or None}
