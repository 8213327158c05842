"""Learning of new events from the database, whichever process wrote them. Each runs in a thread."""

import logging
import threading
from collections.abc import Callable
from typing import NamedTuple

import orjson
from django.db import connection

from workplans.events.log import CHANGES_CHANNEL
from workplans.models import Event
from workplans.support import database

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.01
_RETRY_SECONDS = 0.5
_PING_SECONDS = 10


class Change(NamedTuple):
    action: str
    project_id: int | None
    agent_id: int | None
    plan_id: int | None


# Said whenever watching begins: whatever came before was missed, so everyone should look again.
ANYTHING = Change("anything", None, None, None)

Publish = Callable[[list[Change]], object]


def watch(publish: Publish, wanted: threading.Event) -> None:
    pause = threading.Event()
    while wanted.wait():
        try:
            if connection.vendor == "postgresql":
                _listen(publish)
            else:
                _poll(publish, wanted, pause)
        except database.OUTAGES as error:
            logger.warning("Live updates lost the database, and will try again: %s", error)
            connection.close()
            pause.wait(_RETRY_SECONDS)


def _poll(publish: Publish, wanted: threading.Event, pause: threading.Event) -> None:
    """SQLite has one writer at a time, so ids commit in order."""
    newest = Event.objects.newest_id()
    publish([ANYTHING])
    while wanted.is_set():
        pause.wait(_POLL_SECONDS)
        found = database.rows(  # plain SQL, because it runs a hundred times a second beside the requests
            "SELECT id, action, project_id, agent_id, plan_id FROM workplans_event"
            " WHERE id > %s ORDER BY id LIMIT 5000",
            [newest],
        )
        if found:
            newest = found[-1][0]
            publish([Change(*row[1:]) for row in found])


def _listen(publish: Publish) -> None:
    database.execute(f"LISTEN {CHANGES_CHANNEL}")
    publish([ANYTHING])
    while True:
        with connection.wrap_database_errors:
            for notice in connection.connection.notifies(timeout=_PING_SECONDS):
                publish([Change(*orjson.loads(notice.payload))])
        database.execute("SELECT 1")  # a connection that died silently shows only when it is used
