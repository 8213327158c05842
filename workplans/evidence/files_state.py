"""A plan's `files_state`: a checksum that is the same whenever its files are. A run speaks only for the one it had."""

import hashlib
import secrets

import orjson

from workplans.events import updates
from workplans.events.actors import Actor
from workplans.models import Plan
from workplans.support.database import writing


def stir(plan: Plan, *change: object) -> None:
    """Mix a change into it. Mixing the same one in again takes it out. The caller saves."""
    state = int(plan.files_state or "0", 16) ^ int(checksum(*change), 16)
    plan.files_state = f"{state:032x}" if state else ""


def checksum(*parts: object) -> str:
    return hashlib.sha256(orjson.dumps(parts)).hexdigest()[:32]


def note_unseen_write(actor: Actor, plan: Plan) -> None:
    """Git won't say what has changed, so earlier runs no longer speak for the files."""
    if plan.command_runs.exists():
        with writing(plan.agent_id):
            plan.refresh_from_db()
            stir(plan, secrets.token_hex())
            updates.update_plan(actor, plan, files_state=plan.files_state)
