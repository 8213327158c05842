from django.utils import timezone

from workplans.accounts import tokens
from workplans.models import Agent


def test_a_token_gives_the_same_agent_as_a_queryset(agent):
    Agent.objects.update(strict=True, last_seen_at=timezone.now())
    stored = Agent.objects.get(name=agent.name)
    found = tokens.agent_with(tokens.digest(agent.token))
    for field in Agent._meta.concrete_fields:
        assert repr(getattr(found, field.attname)) == repr(getattr(stored, field.attname))
