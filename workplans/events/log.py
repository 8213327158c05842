"""The one way to add to the record. It is plain SQL, because every todo write pays for it."""

import hashlib
import secrets
from datetime import UTC, datetime
from typing import Any

import orjson
from django.db import DEFAULT_DB_ALIAS, connections
from django.utils import timezone

from workplans.events.actors import Actor
from workplans.models import Agent, Plan, Project
from workplans.models.events import SALT
from workplans.support import database

CHANGES_CHANNEL = "tidepool_changes"

# What an event's hash covers, in this order.
HASHED_FIELDS = (
    "at",
    "action",
    "actor",
    "actor_kind",
    "via",
    "project_id",
    "agent_id",
    "plan_id",
    "revision",
    "sequence",
    "previous_hash",
    "detail",
)
_INSERT = f"INSERT INTO workplans_event (hash, {', '.join(HASHED_FIELDS)}) VALUES (%s{', %s' * len(HASHED_FIELDS)})"
_MARK_FOR_SEARCH = "UPDATE workplans_plan SET search_is_stale = TRUE WHERE id = %s AND NOT search_is_stale"
# Common events that change nothing by which a plan is searched for.
_NOTHING_TO_FIND = frozenset({"gate.refused", "plan.collected", "command.observed", "command.tried"})


def record(actor: Actor, action: str, about: Plan | Agent | None, /, **detail: Any) -> None:
    """Append an event, inside `writing(agent_id)`. With nothing in `about`, inside `writing(None)`."""
    plan = about if isinstance(about, Plan) else None
    agent_id = about.agent_id if isinstance(about, Plan) else about.pk if about else None
    project_id = about.project_id if about else _project_in(detail)
    plan_id = plan.pk if plan else None
    sequence, previous_hash = _chain_head(agent_id)
    at = timezone.now()
    if detail:
        detail[SALT] = new_salt()
    fields = (
        *(action, actor.name, actor.kind, actor.via),
        *(project_id, agent_id, plan_id, plan.revision if plan else None),
        *(sequence + 1, previous_hash, orjson.dumps(detail).decode()),
    )
    values = [event_hash(at, *fields), database.stored_time(at), *fields]
    if plan and action not in _NOTHING_TO_FIND:
        plan.search_is_stale = True
        database.execute(_MARK_FOR_SEARCH, [plan_id])
    if connections[DEFAULT_DB_ALIAS].vendor == "postgresql":
        change = orjson.dumps([action, project_id, agent_id, plan_id]).decode()
        database.execute(f"{_INSERT} RETURNING pg_notify(%s, %s)", [*values, CHANGES_CHANNEL, change])
    else:
        database.execute(_INSERT, values)


def _project_in(detail: dict[str, Any]) -> int | None:
    """A change to a project's roles or settings names the project, and is one of its events."""
    name = detail.get("project")
    return Project.objects.filter(name=name).values_list("pk", flat=True).first() if name else None


def new_salt() -> str:
    """A strike throws an event's salt away, so that nobody can try guesses at the struck text against its hash."""
    return secrets.token_hex(12)


def event_hash(at: datetime, *fields: str | int | None) -> str:
    """SHA-256 of the `HASHED_FIELDS` as a compact JSON array."""
    return hashlib.sha256(orjson.dumps([hashed_time(at), *fields])).hexdigest()


def hashed_time(at: datetime) -> str:
    return at.astimezone(UTC).isoformat(timespec="microseconds")


def _chain_head(agent_id: int | None) -> tuple[int, str]:
    chain, params = ("agent_id = %s", [agent_id]) if agent_id else ("agent_id IS NULL", [])
    # With IS NULL, PostgreSQL walks the index only if the order names both of its columns.
    head = database.rows(
        f"SELECT sequence, hash FROM workplans_event WHERE {chain} ORDER BY agent_id DESC, sequence DESC LIMIT 1",
        params,
    )
    return head[0] if head else (0, "")
