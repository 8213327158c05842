"""Tokens are long and random, so a plain SHA-256 is enough, and changing the secret key voids none."""

import hashlib
import secrets
from datetime import UTC, datetime

from django.contrib.auth.models import User
from django.db import DEFAULT_DB_ALIAS

from workplans.accounts.tickets import Ticket
from workplans.events.actors import AgentActor, PersonActor
from workplans.models import Agent
from workplans.support import database
from workplans.support.errors import Unauthenticated

AGENT_PREFIX = "tpa_"
PERSON_PREFIX = "tpp_"
_UNKNOWN = (
    "This token is unknown, replaced or revoked. Get a new one on the server with "
    "`tidepool agent rotate NAME`, or for a person `tidepool user token NAME`."
)

_AGENT_COLUMNS = [field.attname for field in Agent._meta.concrete_fields]
_AGENT_WITH = f"""
    SELECT {", ".join(_AGENT_COLUMNS)},
        (SELECT approval_minutes FROM workplans_project WHERE id = agent.project_id),
        EXISTS (SELECT 1 FROM workplans_protectedpath WHERE project_id = agent.project_id)
    FROM workplans_agent agent WHERE token_digest = %s AND revoked_at IS NULL
"""


def new_token(prefix: str, ticket: Ticket | None = None, holder: str = "") -> str:
    return ticket.token(prefix, holder) if ticket else prefix + secrets.token_hex(24)


def digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def authenticate(authorization: str, via: str) -> AgentActor | PersonActor:
    """The holder of the token in an Authorization header."""
    scheme, _, token = authorization.strip().partition(" ")
    token = token.strip()
    if scheme.lower() != "bearer" or not token:
        raise Unauthenticated("Send a token, in the header `Authorization: Bearer TOKEN`.")
    if token.startswith(AGENT_PREFIX):
        return AgentActor(agent_with(digest(token)), via)
    user = User.objects.filter(is_active=True, tokens__digest=digest(token), tokens__revoked_at=None).first()
    if user is None:
        raise Unauthenticated(_UNKNOWN)
    return PersonActor(user, via)


def agent_with(token_digest: str) -> Agent:
    # Plain SQL, because even a raw QuerySet would take longer than all the rest of a `todo_read`.
    for *row, approval_minutes, has_protected_paths in database.rows(_AGENT_WITH, [token_digest]):
        values = [value.replace(tzinfo=UTC) if isinstance(value, datetime) else value for value in row]
        agent = Agent.from_db(DEFAULT_DB_ALIAS, _AGENT_COLUMNS, values)
        agent.approval_minutes, agent.has_protected_paths = approval_minutes, bool(has_protected_paths)
        return agent
    raise Unauthenticated(_UNKNOWN)
