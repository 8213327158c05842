"""The calls that the hook has passed and that have not ended yet.

They tell `submit` and `call` which conversation runs them, and tell a change that was allowed from one that was not.
They also keep the plan's completion from overtaking a step's.
"""

from __future__ import annotations

import time

from tidepool.hooks import memory, places
from tidepool.protocol import limits, quick_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from tidepool.hooks.events import Event
    from tidepool.hooks.session import Session

# No event follows a call that the person declines. It is long, because they may be asked for permission first.
_KEPT_SECONDS = 15 * 60


def started(session: Session, event: Event) -> None:
    if not (event.command or event.paths_written) or event.plan_files:
        return
    if event.subagent:
        memory.of_session(event.subagent)["conversation"] = session.key
    call = {
        "at": time.time(),
        "client": event.client.name,
        "session": session.key,
        "root": session.root,
        "plan": session.executing,
        "shell": bool(event.command),
        "names_tidepool": "tidepool" in event.command,
        "paths": [places.real_path(path, event.cwd) for path in event.paths_written],
    }
    _notes()[_name(session, event)] = quick_json.dumps(call)


def calls() -> list[dict[str, Any]]:
    notes = _notes()
    found = [quick_json.loads(text) for name in notes.facts("") if (text := notes[name])]
    return [call for call in found if time.time() - call["at"] < _KEPT_SECONDS]


def step_is_ending(session: Session, event: Event) -> None:
    session.memory[_ending(event.input.get("step_id"))] = str(time.time())


def step_has_ended(session: Session, event: Event) -> None:
    session.memory.drop(_ending(event.input.get("step_id")))


def would_overtake_a_step(session: Session, event: Event) -> bool:
    """Before the plan is completed, which would skip a step whose completion is under way. It waits if that helps."""

    def are_ending(facts: list[str]) -> bool:  # no event follows a completion that fails
        return any(time.time() - float(session.memory[fact] or 0) < limits.SETTLING_SECONDS for fact in facts)

    if not are_ending(session.memory.facts("ending-")):
        return False
    steps = (session.post("tools/plan_status", {"peek": True}).get("plan") or {}).get("steps", [])
    still_open = {_ending(step["id"]) for step in steps if step["status"] == "pending"}
    facts = [fact for fact in session.memory.facts("ending-") if fact in still_open]
    while not event.client.hooks_come_first and are_ending(facts):
        time.sleep(0.02)
    overtakes = are_ending(facts)
    for fact in facts:
        session.memory.drop(fact)
    return overtakes


def _ending(step: object) -> str:
    return f"ending-{memory.checksum(str(step))}"


class Ending:
    """Round the handling of an event. A call ends once its result has been reported, or else with the turn."""

    def __init__(self, session: Session, event: Event) -> None:
        self._session, self._event = session, event

    def __enter__(self) -> None:
        if self._event.kind not in ("stop", "end"):
            return
        notes = _notes()
        for name in notes.facts(""):
            text = notes[name]
            is_old = text and time.time() - quick_json.loads(text)["at"] > _KEPT_SECONDS
            if is_old or name.startswith(memory.checksum(self._session.key)):
                notes.drop(name)

    def __exit__(self, *error: object) -> None:
        if self._event.kind == "after":
            _notes().drop(_name(self._session, self._event))


def _notes() -> memory.Memory:
    return memory.Memory("running", "")


def _name(session: Session, event: Event) -> str:
    return f"{memory.checksum(session.key)}-{memory.checksum(event.command or ' '.join(event.paths_written))}"
