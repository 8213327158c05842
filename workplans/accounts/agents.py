"""Adding agents, and changing their tokens and policies."""

from workplans.accounts import tokens
from workplans.actors import Actor
from workplans.database import writing
from workplans.models import Agent, Project
from workplans.record.events import record


def add_agent(
    actor: Actor, name: str, *, project: str = "default", strict: bool = False, relay: bool = False
) -> tuple[Agent, str]:
    """The new agent, and its token."""
    token = tokens.new_token(tokens.AGENT_PREFIX)
    with writing(None):
        home, _ = Project.objects.get_or_create(name=project)
        agent = Agent.objects.create(
            name=name, project=home, strict=strict, relay=relay, token_digest=tokens.digest(token)
        )
        record(actor, "agent.added", agent, strict=strict, relay=relay)
    return agent, token
