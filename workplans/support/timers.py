"""Jobs that each worker repeats in the background."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from django.db import connection

from workplans.support.database import TRANSIENT

logger = logging.getLogger(__name__)


@contextmanager
def repeating(job: Callable[[], None], *, first: float, every: float) -> Iterator[None]:
    """After `first` seconds, and then `every` so many, until the block ends."""
    stopping = threading.Event()

    def repeat() -> None:
        seconds = first
        while not stopping.wait(seconds):
            seconds = every
            try:
                with suppress(*TRANSIENT):  # requests and /healthz report an outage
                    job()
            except Exception:
                logger.exception("%s failed, and will be tried again in %d seconds.", job.__name__, every)
            finally:
                connection.close()

    threading.Thread(target=repeat, name=job.__name__, daemon=True).start()
    try:
        yield
    finally:
        stopping.set()
