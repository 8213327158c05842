"""Adding agents, and changing their tokens and policies."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.utils import timezone

from workplans.accounts import access, names, projects, tokens
from workplans.events.actors import Actor
from workplans.events.log import record
from workplans.models import Agent
from workplans.support.database import writing
from workplans.support.errors import Invalid


def add_agent(actor: Actor, name: str, *, project: str = projects.DEFAULT, **policies: Any) -> tuple[Agent, str]:
    """The new agent, and its token."""
    access.require_admin(actor)
    token = tokens.new_token(tokens.AGENT_PREFIX)
    with writing(None):
        check_new_name(name)
        agent = Agent.objects.create(
            name=name,
            project=projects.named(actor, project),
            token_digest=tokens.digest(token),
            **_filled(policies),
        )
        record(actor, "agent.added", agent, **agent.policies)
    return agent, token


def check_new_name(name: str) -> None:
    names.check_slug(name, "name")
    if taken := Agent.objects.filter(name__iexact=name).first():
        raise Invalid.at(
            {"name": f"An agent named {taken} already exists. For a new token, run `tidepool agent rotate {taken}`."}
        )


def rotate_token(actor: Actor, agent: Agent) -> str:
    """A new token in place of the old. It also brings back an agent that was revoked."""
    token = tokens.new_token(tokens.AGENT_PREFIX)
    with _changing(actor, agent):
        agent.token_digest, agent.revoked_at = tokens.digest(token), None
        agent.save(update_fields=["token_digest", "revoked_at"])
        record(actor, "agent.token_rotated", agent)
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
