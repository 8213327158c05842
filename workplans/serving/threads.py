"""The few threads that run Django's code, each keeping its own database connection."""

import asyncio
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections

from tidepool.protocol import limits
from workplans.support.errors import Unavailable

ResultT = TypeVar("ResultT")


class Pool:
    """Not an executor, because its second future and its locks would take a tenth of a short call's time."""

    def __init__(self, name: str, size: int) -> None:
        self._name, self._size = name, size
        self._jobs: SimpleQueue[tuple[Callable[[], Any], asyncio.Future[Any], float]] = SimpleQueue()
        self._unanswered = self._started = 0

    async def run(self, job: Callable[[], ResultT]) -> ResultT:
        future: asyncio.Future[ResultT] = asyncio.get_running_loop().create_future()
        self._unanswered += 1
        if self._started < min(self._unanswered, self._size):
            self._started += 1
            threading.Thread(target=self._work, name=f"{self._name}_{self._started}", daemon=True).start()
        self._jobs.put((job, future, time.monotonic()))
        try:
            return await future
        finally:
            self._unanswered -= 1

    def _work(self) -> None:
        while True:
            _answer(*self._jobs.get())


def _answer(job: Callable[[], Any], future: "asyncio.Future[Any]", queued_at: float) -> None:
    if future.cancelled():
        return
    try:
        settle, outcome = future.set_result, _run(job, queued_at)
    except BaseException as error:
        settle, outcome = future.set_exception, error
    with suppress(RuntimeError):  # the loop has closed
        future.get_loop().call_soon_threadsafe(lambda: future.cancelled() or settle(outcome))


def _run(job: Callable[[], ResultT], queued_at: float) -> ResultT:
    # Behind a stuck database the queue would otherwise grow until every client had timed out.
    if time.monotonic() - queued_at > 2 * limits.DATABASE_WAIT_SECONDS:
        raise Unavailable
    connections[DEFAULT_DB_ALIAS].close_if_unusable_or_obsolete()
    return job()


# The gate has threads of its own, so that it never queues behind writers.
GATE = Pool("gate", 2)
API = Pool("api", 4)
STREAMS = Pool("streams", 1)
