"""Tokens are long and random, so a plain SHA-256 is enough, and changing the secret key voids none."""

import hashlib
import secrets

from django.contrib.auth.models import User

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

_OF_ITS_PROJECT = {
    "approval_minutes": "(SELECT approval_minutes FROM workplans_project WHERE id = workplans_agent.project_id)",
    "has_protected_paths": (
        "EXISTS (SELECT 1 FROM workplans_protectedpath WHERE project_id = workplans_agent.project_id)"
    ),
}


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
    # Plain SQL, because a QuerySet would take longer than all the rest of a `todo_read`.
    for agent in database.instances(
        Agent, "token_digest = %s AND revoked_at IS NULL", [token_digest], **_OF_ITS_PROJECT
    ):
        return agent
    raise Unauthenticated(_UNKNOWN)
