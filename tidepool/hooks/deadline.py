"""One time limit for a whole piece of work: socket time-outs miss a slow name lookup or a dripping answer."""

from __future__ import annotations

import _thread
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    T = TypeVar("T")


_GLANCE_SECONDS = 0.1


class Unwanted(Exception):
    pass


def within(seconds: float, work: Callable[[], T]) -> T:
    """What `work` returns or raises, or TimeoutError."""
    give_up = time.monotonic() + seconds
    try:
        return unless(lambda: time.monotonic() >= give_up, work)
    except Unwanted:
        raise TimeoutError(f"no answer in {seconds:g} seconds") from None


def unless(unwanted: Callable[[], bool], work: Callable[[], T]) -> T:
    """What `work` returns or raises, or `Unwanted`. Work that is given up is left to end with the process."""
    results: list[T] = []
    errors: list[BaseException] = []
    running = _thread.allocate_lock()

    def run() -> None:
        try:
            results.append(work())
        except BaseException as error:
            errors.append(error)
        finally:
            running.release()

    running.acquire()
    _thread.start_new_thread(run, ())
    # In glances, since the handler of a signal that reaches another thread runs only once this one wakes.
    while not running.acquire(timeout=_GLANCE_SECONDS):
        if unwanted():
            raise Unwanted
    if errors:
        raise errors[0]
    return results[0]
