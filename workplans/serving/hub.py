"""Passing each change to the waits and streams of this worker that care about it."""

import asyncio
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from workplans.models.events import COMMONEST_ACTION
from workplans.serving.watchers import ANYTHING, Change, watch

_BACKLOG = 64
_ROUTINE = COMMONEST_ACTION  # a todo write, on which no wait depends
_REST_SECONDS = 0.25


class Listener:
    def __init__(self) -> None:
        self._changes: dict[Change, None] = {}
        self._arrived = asyncio.Event()

    def tell(self, change: Change = ANYTHING) -> None:
        self._changes[change] = None
        if len(self._changes) > _BACKLOG:  # a client that doesn't read must not pile up memory
            self._changes = {ANYTHING: None}
        self._arrived.set()

    async def changes(self, seconds: float) -> list[Change]:
        """What has happened since the last call; empty if nothing does in time."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._arrived.wait()
        self._arrived.clear()
        changes, self._changes = self._changes, {}
        return list(changes)


class Hub:
    """Used only on the event loop. The database is watched from the first listener on."""

    def __init__(self) -> None:
        self.closing = False
        self._routine: dict[Change, None] = {}
        self._resting = False
        self._listeners: defaultdict[int | None, set[Listener]] = defaultdict(set)
        self._wanted = threading.Event()
        self._watcher: threading.Thread | None = None

    @contextmanager
    def listening(self, agent_id: int | None) -> Iterator[Listener]:
        """To one agent's changes, or with None to all."""
        listener = Listener()
        self._listeners[agent_id].add(listener)
        self._start_watching()
        try:
            yield listener
        finally:
            self._listeners[agent_id].discard(listener)
            if not self._listeners[agent_id]:
                del self._listeners[agent_id]
            if not self._listeners:
                self._wanted.clear()

    def close(self) -> None:
        self.closing = True
        self._publish([ANYTHING])

    def _start_watching(self) -> None:
        self._wanted.set()
        if self._watcher is None:
            loop = asyncio.get_running_loop()

            def publish(changes: list[Change]) -> None:
                with suppress(RuntimeError):  # the loop has closed
                    loop.call_soon_threadsafe(self._publish, changes)

            self._watcher = threading.Thread(target=watch, args=(publish, self._wanted), name="watcher", daemon=True)
            self._watcher.start()

    def _publish(self, changes: list[Change]) -> None:
        self._tell([change for change in changes if change.action != _ROUTINE])
        self._routine |= {change: None for change in changes if change.action == _ROUTINE}
        if not self._resting:
            self._tell_routine()

    def _tell_routine(self) -> None:
        """Pass on the first todo change at once, and later ones in batches: each is a write to every stream."""
        changes, self._routine = list(self._routine), {}
        self._resting = bool(changes)
        if changes:
            self._tell(changes)
            asyncio.get_running_loop().call_later(_REST_SECONDS, self._tell_routine)

    def _tell(self, changes: list[Change]) -> None:
        for change in changes:
            for key in list(self._listeners) if change is ANYTHING else {None, change.agent_id}:
                for listener in self._listeners.get(key, ()):
                    listener.tell(change)


HUB = Hub()
