"""Emptying the outbox. Every worker runs a drain; a lock for each destination lets only one of them send."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.db import connection

from workplans.alerts import delivery, outbox
from workplans.models import Alert
from workplans.support import database, locks

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.5
_STALL_CHECK_SECONDS = 30
_FINISH_SECONDS = 2
_MOST_SENDERS = 8


@contextmanager
def running() -> Iterator[None]:
    stopping = threading.Event()
    drain = threading.Thread(target=_drain, args=(stopping,), name="alerts", daemon=True)
    drain.start()
    try:
        yield
    finally:
        stopping.set()
        drain.join(_FINISH_SECONDS)  # an alert that is cut off in flight is sent again


def _drain(stopping: threading.Event) -> None:
    """A destination with work gets a thread of its own, so that one which hangs delays no other."""
    senders: dict[int, threading.Thread] = {}
    next_stall_check = 0.0
    with _ignoring_outages():
        outbox.hurry_all()  # whoever mends a destination often restarts the server
    while not stopping.wait(_POLL_SECONDS):
        with _ignoring_outages():
            if time.monotonic() >= next_stall_check:
                next_stall_check = time.monotonic() + _STALL_CHECK_SECONDS
                outbox.add_stalls()
            senders = {key: sender for key, sender in senders.items() if sender.is_alive()}
            for key in outbox.due().order_by("due_at").values_list("destination_id", flat=True):
                if key not in senders and len(senders) < _MOST_SENDERS:
                    senders[key] = threading.Thread(target=_send_in_thread, args=(key, stopping), daemon=True)
                    senders[key].start()
    for sender in senders.values():
        sender.join()


def _send_in_thread(destination_id: int, stopping: threading.Event) -> None:
    with _ignoring_outages():
        send_due(destination_id, stopping)
    connection.close()


def send_due(destination_id: int, stopping: threading.Event) -> None:
    """Oldest first. If the oldest fails, another plan's gets a turn, in case only that message is refused."""
    with locks.if_free(locks.Job.ALERTING, destination_id) as held:
        while held and not stopping.is_set():
            if not (
                _attempt(outbox.oldest(destination_id), stopping)
                or _attempt(outbox.first_of_a_due_plan(destination_id), stopping)
            ):
                return


def _attempt(alert: Alert | None, stopping: threading.Event) -> bool:
    """Whether it was sent."""
    if alert is None:
        return False
    error = delivery.send(alert.destination.url, alert.title, alert.body)
    _note(alert, error, stopping)
    if error and not alert.attempts:
        logger.warning("An alert to destination %s failed, and will be retried. %s", alert.destination_id, error)
    return error is None


def _note(alert: Alert, error: str | None, stopping: threading.Event) -> None:
    """Retries until it is stored, because an alert that was sent and not marked so would be sent again."""
    while True:
        try:
            return outbox.note_attempt(alert, error)
        except database.TRANSIENT:
            connection.close_if_unusable_or_obsolete()
            if stopping.wait(_POLL_SECONDS):
                raise


@contextmanager
def _ignoring_outages() -> Iterator[None]:
    """Requests and /healthz report an outage; the drain only waits for its end."""
    try:
        with suppress(*database.TRANSIENT):
            connection.close_if_unusable_or_obsolete()
            yield
    except Exception:
        logger.exception("The outbox could not be drained, and will be tried again.")
