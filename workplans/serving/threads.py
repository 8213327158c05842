"""The few threads that run Django's code, each keeping its own database connection."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from django.db import DEFAULT_DB_ALIAS, connections

from tidepool.protocol import limits
from workplans.support.errors import Unavailable

ResultT = TypeVar("ResultT")


class Pool:
    def __init__(self, name: str, size: int) -> None:
        self._executor = ThreadPoolExecutor(size, name)

    def run(self, job: Callable[[], ResultT]) -> "asyncio.Future[ResultT]":
        return asyncio.get_running_loop().run_in_executor(self._executor, _run, job, time.monotonic())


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
