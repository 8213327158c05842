"""The scripted agent. It chooses each move from the plan's state, so any decision may come at any time."""

import time
from typing import Any

from rich.console import Console

from tidepool.cli.demo import code, script
from tidepool.cli.demo.narrator import Narrator
from tidepool.client.api import WAIT_SECONDS, Client, Json
from tidepool.protocol import statuses
from tidepool.protocol.failures import Refused

_SESSION = "tidepool-demo"
_TODO_PREFIX = "demo-"
_QUOTED_CHARACTERS = 300
_REVIEW_POLL_SECONDS = 0.5


class ScriptedAgent:
    def __init__(self, client: Client, out: Console, pace: float, patience: float) -> None:
        self._client, self._tell, self._pace, self._patience = client, Narrator(out), pace, patience

    def run(self) -> None:
        plan = self._client.call("plan_enter", goal=script.GOAL, session=_SESSION)["plan"]
        self._tell.heading(script.GOAL, "a scripted agent, in a made-up project")
        if plan["status"] == statuses.PLANNING and not plan["revision"]:
            self._explore()
        while True:
            plan = self._call("plan_status", plan_id=plan["id"])["plan"]
            self._tell.news(plan)
            if plan["review"] == "pending" and self._patience and self._is_reviewed(plan):
                continue
            if plan["status"] not in statuses.OPEN:
                return self._finish(plan)
            try:
                self._move(plan)
            except Refused as refusal:
                # A person got in first. With no new decision, the same move would only be refused again.
                if refusal.code != "wrong_state" or self._call("plan_status", peek=True)["plan"] == plan:
                    raise

    def _move(self, plan: Json) -> None:
        if plan["status"] == statuses.PLANNING:
            self._submit(plan)
        elif plan["status"] == statuses.EXECUTING:
            self._work(plan)
        else:
            paused = plan["status"] == statuses.PAUSED
            self._tell.ask("Resume the plan when you are ready:" if paused else "Your turn. Review the plan:", plan)
            self._call("plan_status", wait=WAIT_SECONDS)

    def _explore(self) -> None:
        self._tell.heading("Planning", "it can read, and can't write until you approve")
        self._write_todos([])
        self._write_todos([_todo("explore", "in_progress"), _todo("plan", "pending")])
        for tool, arguments in script.EXPLORING:
            self._attempt(tool, arguments)

    def _submit(self, plan: Json) -> None:
        added = [step["description"] for step in plan["steps"][len(script.STEPS) :]]
        if plan["decision"]:
            said = [plan["decision"]["note"], *(comment["text"] for comment in plan["comments"])]
            quoted = " / ".join(filter(None, said))[:_QUOTED_CHARACTERS]
            added.append(f"Address the review: “{quoted}”" if quoted else "Go over the whole change once more")
        time.sleep(self._pace)
        self._call("plan_exit", plan=script.plan(added))
        plan = self._call("plan_status", peek=True)["plan"]
        self._write_todos(_todos(plan))
        why = "with a step for what you asked" if added else f"of {len(plan['steps'])} steps"
        self._tell.heading("Submitted", f"revision {plan['revision']}, {why}")

    def _work(self, plan: Json) -> None:
        open_steps = {step["id"]: step for step in plan["steps"] if step["status"] == "pending"}
        undecided = {change["step_id"] for change in plan["modifications"] if change["status"] == "pending"}
        for number, step in open_steps.items():
            if number not in undecided and open_steps.keys().isdisjoint(step["depends_on"]):
                if self._patience and number == script.MODIFICATION["step_id"] and not plan["modifications"]:
                    return self._ask_to_modify()
                return self._do(plan, step)
        self._write_todos(_todos(plan))
        if undecided and self._hears_back(plan):
            return None
        summary = "Each API key now has a limit that depends on its tier."
        if open_steps:
            self._tell.heading("No answer", "silence is never a yes, so it finishes without those steps")
            summary += " The headers and the burst test are not done: nobody answered the change to step 4."
        if plan["review"] != "sent_back" or self._rework(plan):
            self._call("plan_complete", summary=summary)
        return None

    def _ask_to_modify(self) -> None:
        time.sleep(self._pace)
        self._call("plan_modify", **script.MODIFICATION)
        self._tell.heading(f"Step {script.MODIFICATION['step_id']}", "needs a change, so it asks, and goes on")
        self._tell.remark(script.MODIFICATION["reason"])

    def _hears_back(self, plan: Json) -> bool:
        self._tell.ask(f"Your turn. Approve or reject the change to step {script.MODIFICATION['step_id']}:", plan)
        deadline = time.monotonic() + self._patience
        while (left := deadline - time.monotonic()) > 0:
            if self._call("plan_status", wait=min(left, WAIT_SECONDS))["plan"] != plan:
                return True
        return False

    def _is_reviewed(self, plan: Json) -> bool:
        self._tell.ask("Your turn. Read the code, then accept it or send it back:", plan, "changes/")
        deadline = time.monotonic() + self._patience
        while time.monotonic() < deadline:
            if self._client.get(f"plans/{plan['id']}")["review"] != "pending":
                return True
            time.sleep(_REVIEW_POLL_SECONDS)
        return False

    def _rework(self, plan: Json) -> bool:
        """Whether it got to the end without being held."""
        self._tell.heading("Sent back", "it mends the test that it skipped, and notes your comments in the code")
        comments = self._client.get(f"plans/{plan['id']}")["comments"]
        files = code.reworked([comment for comment in comments if comment["path"]])
        checks = dict.fromkeys(step["verification"] for step in plan["steps"] if step["status"] == "completed")
        return all(map(self._write, files)) and all(self._check(command, "passed") for command in checks if command)

    def _do(self, plan: Json, step: Json) -> None:
        scripted = script.STEPS.get(step["id"], script.REVIEW_STEP)
        self._write_todos(_todos(plan, step["id"]))
        self._tell.heading(f"Step {step['id']}", scripted.todo)
        for path in filter(code.paths().__contains__, [*step["files"], scripted.unplanned]):
            note = "not in the plan, so it goes on the record" if path == scripted.unplanned else ""
            if not self._write(code.written(path), note):
                return
        if step["verification"] and not self._check(step["verification"], scripted.result):
            return
        self._call("plan_step_complete", step_id=step["id"], verification_result=scripted.result)

    def _write(self, file: Json, note: str = "") -> bool:
        if self._attempt("write_file", {"path": file["path"]}, note)["held"]:
            return False
        self._post("hook", event="changed", files=[file], root=script.ROOT)
        return True

    def _check(self, command: str, result: str) -> bool:
        if self._attempt("run_command", {"command": command}, result)["held"]:
            return False
        self._post("hook", event="ran", command=command, succeeded=True, checkout_watched=True, root=script.ROOT)
        return True

    def _finish(self, plan: Json) -> None:
        if plan["review"] == "pending":
            title, advice = "Finished", "Its code is ready for review, beside what you approved:"
        elif plan["status"] == statuses.COMPLETED:
            title, advice = "Finished", "See what was delivered beside what you approved:"
        else:
            title, advice = "Stopped", "The agent has been told, and does no more. It is all on the record:"
        # Only a list that still has an open item shows what was left out of it as dropped.
        ask = [_todo("ask", "pending")] if plan["progress"]["done"] < plan["progress"]["total"] else []
        done = [todo for todo in _todos(plan) if todo["status"] == "completed"]
        self._tell.end(self._write_todos([*done, *ask]), title, advice, plan)

    def _attempt(self, tool: str, arguments: Json, note: str = "") -> Json:
        time.sleep(self._pace)
        verdict = self._post("gate", tool=tool, input=arguments, cwd=script.ROOT)
        self._tell.gated(tool, " ".join(arguments.values()), verdict["allow"], note if verdict["allow"] else "")
        return verdict

    def _write_todos(self, own: list[Json]) -> list[Json]:
        """The first write is refused if a reviewer has added a todo. The next one goes through, and keeps that todo."""
        while True:
            try:
                return list(self._call("todo_write", todos=own)["todos"])
            except Refused as refusal:
                if refusal.code != "stale_list":
                    raise

    def _call(self, tool: str, **arguments: Any) -> Json:
        return self._post(f"tools/{tool}", **arguments)

    def _post(self, endpoint: str, **body: Any) -> Json:
        return self._client.post_until_answered(endpoint, session=_SESSION, **body)


def _todos(plan: Json, active: int | None = None) -> list[Json]:
    todos = [_todo("explore", "completed"), _todo("plan", "completed")]
    for step in plan["steps"]:
        status = "completed" if step["status"] == "completed" else "in_progress" if step["id"] == active else "pending"
        content = script.STEPS.get(step["id"], script.REVIEW_STEP).todo
        todos.append({"id": f"{_TODO_PREFIX}{step['id']}", "content": content, "status": status})
    return todos


def _todo(name: str, status: str) -> Json:
    return {"id": f"{_TODO_PREFIX}{name}", "content": script.TODOS[name], "status": status}
