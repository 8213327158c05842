"""The tool calls that may have changed a checkout since the last look. They say whose a change is."""

from __future__ import annotations

import os
import time

from tidepool.hooks import places
from tidepool.hooks.memory import Memory, checksum
from tidepool.protocol import quick_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tidepool.hooks.events import Event

# A call that the person declines never ends.
_LONGEST_CALL_SECONDS = 3600
# The clock that dates files runs a little late.
_CLOCK_SECONDS = 0.02
_BETWEEN_WORDS = str.maketrans(dict.fromkeys("\"'`;&|<>()=", " "))
_MOVERS = {"mv", "rm"}
_GIT_MOVERS = {
    "am",
    "checkout",
    "cherry-pick",
    "commit",
    "merge",
    "pull",
    "rebase",
    "reset",
    "stash",
    "switch",
    "worktree",
}


def name_of(event: Event) -> str:
    """The same before and after a call, and for calls that look alike. Empty if it is no edit and no command."""
    is_work = event.command or event.paths_written
    return checksum(f"{event.session} {event.command} {event.paths_written}") if is_work else ""


def moves_contents(command: str) -> bool:
    """Whether it may take away what earlier calls did, before a look has seen where that came from."""
    words = set(command.translate(_BETWEEN_WORDS).split())
    return bool(words & _MOVERS or ("git" in words and words & _GIT_MOVERS))


class Call:
    name = plan = session = command = cwd = batch = ""
    home = ""  # the checkout that its conversation runs in
    writes: dict[str, str] = {}  # the real paths that it evidently writes, each with its `stamp` before the call
    start = end = 0.0
    is_parallel = False  # otherwise it runs alone, so if another call finds it with no end, it was declined or failed

    def __init__(self, **facts: object) -> None:
        vars(self).update(facts)

    @classmethod
    def of(cls, event: Event, plan: str, home: str, writes: list[str]) -> Call:
        name = f"call-{name_of(event)}-{time.time_ns()}"
        cwd = places.real_path(event.cwd)
        stamps = {real: stamp(real) for real in (places.real_path(path, cwd) for path in writes)}
        place = {"session": event.session, "batch": event.batch, "cwd": cwd, "home": home}
        is_parallel = bool(event.command) or event.client.edits_in_parallel
        return cls(name=name, plan=plan, command=event.command, writes=stamps, is_parallel=is_parallel, **place)

    @property
    def named(self) -> set[str]:
        """Every word of the call, taken as a path."""
        words = self.command.translate(_BETWEEN_WORDS).split()[:1000]
        return {*self.writes, *(os.path.normpath(os.path.join(self.cwd, os.path.expanduser(word))) for word in words)}

    def runs_beside(self, event: Event | None) -> bool:
        """Whether it was sent together with that call, and has yet to end."""
        if event is None or self.end or not self.is_parallel or self.session != event.session:
            return False
        return self.batch == event.batch if event.batch else 0 < event.batch_since < self.start

    def could_change(self, path: str, when: float) -> bool:
        was_running = self.start - _CLOCK_SECONDS <= when <= (self.end or float("inf"))
        return was_running and (bool(self.command) or not self.writes or path in self.writes)


class Calls:
    def __init__(self, store: Memory) -> None:
        self._store = store

    def put(self, call: Call) -> None:
        self._store[call.name] = quick_json.dumps(vars(call))

    def earlier(self, call: Call) -> Call | None:
        """The same call, as it was noted before it ran. Of several that look alike, the first to have started."""
        alike = [each for each in self.noted(call.name.rpartition("-")[0]) if not each.end]
        return min(alike, key=lambda each: each.start, default=None)

    def end_all(self, session: str, *, apart_from_beside: Event | None) -> None:
        for call in self.noted():
            is_over = call.session == session or time.time() - call.start > _LONGEST_CALL_SECONDS
            if is_over and not (call.end or call.runs_beside(apart_from_beside)):
                call.end = time.time()
                self.put(call)

    def noted(self, prefix: str = "call-") -> list[Call]:
        texts = (self._store[name] for name in self._store.facts(prefix))
        return [Call(**quick_json.loads(text)) for text in texts if text]

    def drop_ended(self, calls: list[Call]) -> None:
        for call in calls:
            if call.end and self._store[call.name] == quick_json.dumps(vars(call)):
                self._store.drop(call.name)


def stamp(path: str) -> str:
    """Changes whenever the file does. It is empty where there is no ordinary file."""
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return ""
    return f"{found.st_size} {found.st_mtime_ns} {found.st_ino}" if found.st_mode >> 12 == 0o10 else ""
