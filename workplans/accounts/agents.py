"""Adding agents, and changing their tokens and policies."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from workplans.accounts import access, names, projects, tickets, tokens
from workplans.accounts.tickets import Ticket
from workplans.events.actors import Actor
from workplans.events.fingerprints import fingerprint
from workplans.events.log import record
from workplans.models import Agent, Event
from workplans.support.database import writing
from workplans.support.errors import Invalid, WrongState

_TOKEN_ACTIONS = ("agent.added", "agent.token_rotated", "agent.revoked")


def add_agent(
    actor: Actor, name: str, *, project: str = projects.DEFAULT, ticket: Ticket | None = None, **policies: Any
) -> tuple[Agent, str]:
    """The new agent, and its token."""
    access.require_admin(actor)
    token = tokens.new_token(tokens.AGENT_PREFIX, ticket, name)
    with writing(None):
        if repeated := just_given(ticket, name):
            return repeated
        check_new_name(name)
        agent = Agent.objects.create(
            name=name,
            project=projects.named(actor, project),
            token_digest=tokens.digest(token),
            **_filled(policies),
        )
        record(actor, "agent.added", agent, name=name, token=fingerprint(agent.token_digest), **agent.policies)
    return agent, token


def just_given(ticket: Ticket | None, name: str) -> tuple[Agent, str] | None:
    """The agent and its token, if this very form gave it that token a moment ago."""
    if ticket is None:
        return None
    token = ticket.token(tokens.AGENT_PREFIX, name)
    agent = Agent.objects.filter(token_digest=tokens.digest(token), revoked_at=None).first()
    given = agent and _token_changes(agent, ticket).last()
    return (agent, token) if agent and given and tickets.may_show_again(given.at) else None


def _token_changes(agent: Agent, ticket: Ticket) -> QuerySet[Event]:
    """Since the form was opened."""
    return agent.events.filter(action__in=_TOKEN_ACTIONS, pk__gt=ticket.last_event).order_by("pk")


def check_new_name(name: str) -> None:
    names.check_slug(name, "name")
    if taken := Agent.objects.filter(name__iexact=name).first():
        raise Invalid.at(
            {"name": f"An agent named {taken} already exists. For a new token, run `tidepool agent rotate {taken}`."}
        )


def rotate_token(actor: Actor, agent: Agent, ticket: Ticket | None = None) -> str:
    """A new token in place of the old. It also brings back an agent that was revoked."""
    token = tokens.new_token(tokens.AGENT_PREFIX, ticket, agent.name)
    with _changing(actor, agent):
        if just_given(ticket, agent.name):
            return token
        if ticket and _token_changes(agent, ticket).exists():
            raise WrongState(
                f"Not rotated, because the token of {agent} changed after you opened that page. "
                "If it still needs a new one, rotate it again."
            )
        agent.token_digest, agent.revoked_at = tokens.digest(token), None
        agent.save(update_fields=["token_digest", "revoked_at"])
        record(actor, "agent.token_rotated", agent, token=fingerprint(agent.token_digest))
    return token


def revoke(actor: Actor, agent: Agent) -> None:
    with _changing(actor, agent):
        if agent.revoked_at is None:
            agent.revoked_at = timezone.now()
            agent.save(update_fields=["revoked_at"])
            record(actor, "agent.revoked", agent)


def set_policies(actor: Actor, agent: Agent, **policies: Any) -> None:
    """Those that are not given stay as they are."""
    with _changing(actor, agent):
        before = agent.policies
        for name, value in _filled(policies).items():
            setattr(agent, name, value)
        if agent.policies != before:
            agent.save(update_fields=list(policies))
            record(actor, "agent.policies_changed", agent, **agent.policies, before=before)


@contextmanager
def _changing(actor: Actor, agent: Agent) -> Iterator[None]:
    access.require_admin(actor)
    with writing(agent.pk):
        agent.refresh_from_db()
        yield


def _filled(policies: dict[str, Any]) -> dict[str, Any]:
    """A number that a form leaves empty is off."""
    return {name: 0 if value is None else value for name, value in policies.items()}
