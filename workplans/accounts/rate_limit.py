"""The limit on how many changing calls an agent may make in a minute."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.utils import timezone

from workplans.accounts import tokens
from workplans.events.actors import AgentActor
from workplans.models import Agent
from workplans.support import database
from workplans.support.errors import RateLimited

_WINDOW_SECONDS = 60


@contextmanager
def changing_call(actor: AgentActor) -> Iterator[Agent]:
    """The transaction of a call that counts towards the rate limit. Yields the agent as it is now."""
    with database.writing(actor.agent.pk):
        agent = tokens.agent_with(actor.agent.token_digest)  # it may have been revoked while this queued
        _count_call(agent)
        yield agent


def _count_call(agent: Agent) -> None:
    now = timezone.now()
    second, allowed = int(now.timestamp()), settings.TIDEPOOL_RATE_LIMIT
    if not 0 <= second - agent.window_start < _WINDOW_SECONDS:
        agent.window_start, agent.window_calls = second, 0
    if allowed and agent.window_calls >= allowed:
        pause = agent.window_start + _WINDOW_SECONDS - second
        raise RateLimited(
            f"This agent may make {allowed} changing calls a minute. Try again in {pause} seconds.",
            retry_after=pause,
        )
    database.execute(  # plain SQL, because every todo write pays for it
        "UPDATE workplans_agent SET window_start = %s, window_calls = %s, last_seen_at = %s WHERE id = %s",
        [agent.window_start, agent.window_calls + 1, database.stored_time(now), agent.pk],
    )
