"""Claude Code."""

from __future__ import annotations

import os
import sys

from tidepool.hooks.clients import CommandAdapter, first_entries, mapping, permission_for, questions, text, todo_list
from tidepool.hooks.dialogs import second_approval
from tidepool.hooks.events import Answer, Event
from tidepool.hooks.places import real_path
from tidepool.protocol import quick_json
from tidepool.protocol.clients import Description

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class ClientAdapter(CommandAdapter):
    def event(self) -> Event | None:
        if self.kind == "went_on" and self.payload.get("notification_type") != "idle_prompt":
            return None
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
            return self.tool in ("Bash", "PowerShell")
        if self.tool in ("TaskCreate", "TaskUpdate"):
            return mapping(self.payload, "tool_response").get("success") is not False
        return self.tool == "ExitPlanMode" or super().result_matters()

    def refine(self, event: Event) -> None:
        event.project = os.environ.get("CLAUDE_PROJECT_DIR", "")
        event.terminal = os.environ.get("CLAUDE_PID", "")
        event.plan_mode = self.payload.get("permission_mode") == "plan"
        response = mapping(self.payload, "tool_response")
        event.is_idle = event.kind == "start" and self.payload.get("source") != "compact"
        # Under --print and the SDKs a waiter would hold up the run, and no dialog is shown while a hook runs.
        event.can_be_woken = os.environ.get("CLAUDE_CODE_ENTRYPOINT", "cli") == "cli"
        if event.kind == "start" and self.payload.get("source") not in ("resume", "fork"):
            event.can_be_woken = False  # it has nothing to wait for, or it has the last conversation's waiter
        match event.kind, self.tool:
            case "dialog", "AskUserQuestion":  # a subagent's dialog may be kept back until its hooks have ended
                event.awaits_answers = event.can_be_woken and not event.subagent
                event.dialog = questions(event.input, answerable=event.awaits_answers)
            case "dialog", _:
                event.dialog = second_approval() if self.tool == "ExitPlanMode" else permission_for(event)
            case "after", "AskUserQuestion":
                event.answers = [text(mapping(response, "answers"), question) for question in self._questions()]
            case "start", _ if self.payload.get("source") == "fork":
                event.continues = self._forked_from() or self._forked_at_launch(event.terminal)
                event.took_over, event.may_be_first = not event.continues, True
            case "before", "ExitPlanMode":
                written = text(event.input, "plan")
                event.plan, event.plan_file = written if written.strip() else "", text(event.input, "planFilePath")
                event.plans_folder = _plans_folder(self.client, event.project or event.cwd)
            case "after", "ExitPlanMode":  # the person may have edited the plan in the client's own dialog
                event.plan_returned = text(response, "plan")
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
            case "after", "Bash" | "PowerShell":
                event.succeeded = self._succeeded(response)
                event.may_not_have_run = self.name != "PostToolUse" and not self._has_exit_code()
                event.output = f"{text(response, 'stdout')}\n{text(response, 'stderr')}{text(self.payload, 'error')}"

    def _forked_from(self) -> str:
        entries = first_entries(text(self.payload, "transcript_path"), 20)
        return next(filter(None, (text(mapping(entry, "forkedFrom"), "sessionId") for entry in entries)), "")

    def _forked_at_launch(self, process: str) -> str:
        """With --fork-session only the command line says which conversation it was, and only /proc shows that."""
        try:
            with open(f"/proc/{process}/cmdline", "rb") as file:
                words = file.read().decode(errors="replace").replace("--resume=", "--resume\0").split("\0")
            folder, own = os.path.split(text(self.payload, "transcript_path"))
            others = [entry for entry in os.scandir(folder) if entry.name.endswith(".jsonl") and entry.name != own]
        except (OSError, ValueError):
            return ""
        if "--fork-session" not in words:
            return ""
        if others and {"--continue", "-c"} & set(words):
            return max(others, key=lambda entry: entry.stat().st_mtime).name.removesuffix(".jsonl")
        named = [word for place, word in enumerate(words[1:]) if words[place] in ("--resume", "-r")]
        return next((word for word in named if len(word) == 36 and word.count("-") == 4), "")

    def _has_exit_code(self) -> bool:
        return text(self.payload, "error").startswith("Exit code")

    def _succeeded(self, response: dict[str, Any]) -> bool | None:
        if self.payload.get("is_interrupt") or response.get("interrupted") or "backgroundTaskId" in response:
            return None
        # It gives the status of the last program that PowerShell ran, even if a later one was not found.
        if self.tool == "PowerShell" and "is not recognized as" in text(response, "stdout") + text(response, "stderr"):
            return None
        # An exit status that Claude Code can explain, such as grep's 1, comes as a success.
        return self.name == "PostToolUse" and not response.get("returnCodeInterpretation")

    def _questions(self) -> list[str]:
        asked = mapping(self.payload, "tool_input").get("questions")
        return [text(item, "question") for item in asked if isinstance(item, dict)] if isinstance(asked, list) else []

    def wake(self, session: str, message: str) -> int:
        print(message, file=sys.stderr, flush=True)
        return 2

    def reply(self, answer: Answer) -> dict[str, Any]:
        if answer.answers:
            answers = dict(zip(self._questions(), map(", ".join, answer.answers), strict=True))
            answered = {**mapping(self.payload, "tool_input"), "answers": answers}
            decision = {"behavior": "allow", "updatedInput": answered}
            return {"hookSpecificOutput": {"hookEventName": self.name, "decision": decision}}
        reply = super().reply(answer)
        if answer.plan:
            result = {**mapping(self.payload, "tool_response"), "plan": answer.plan}
            result.pop("planWasEdited", None)
            reply.setdefault("hookSpecificOutput", {"hookEventName": self.name})["updatedToolOutput"] = result
        return reply

    def with_input(self, answer: Answer) -> dict[str, Any]:
        # "allow" skips the person's own prompt, so it is only for what they have already approved.
        return {"updatedInput": answer.input, **({"permissionDecision": "allow"} if answer.approved else {})}


def _plans_folder(client: Description, project: str) -> str:
    for path in client.settings_files(project):
        try:
            with open(path, "rb") as file:
                return os.path.join(project, str(quick_json.loads(file.read())["plansDirectory"]))
        except (OSError, ValueError, LookupError, TypeError):
            continue
    return os.path.join(os.path.dirname(client.user_settings_file()), "plans")


def _task(task_id: object, fields: dict[str, Any]) -> dict[str, Any] | None:
    if task_id is None:
        return None
    return {"id": str(task_id), "content": text(fields, "subject"), "status": text(fields, "status") or None}
