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
# Plain SQL, because every todo write pays for it. The conditions spare reading the agent again.
_COUNT = """
UPDATE workplans_agent SET window_start = %s, window_calls = %s, last_seen_at = %s
WHERE token_digest = %s AND revoked_at IS NULL
  AND window_start = %s AND window_calls = %s AND project_id = %s AND todos_stamp = %s
"""


@contextmanager
def changing_call(actor: AgentActor) -> Iterator[Agent]:
    """The transaction of a call that counts towards the rate limit. Yields the agent, with its todos' current stamp."""
    agent = actor.agent
    with database.writing(agent.pk):
        while not _count_call(agent):
            agent = tokens.agent_with(agent.token_digest)
        yield agent


def _count_call(agent: Agent) -> bool:
    """False if the agent was changed or revoked while this call queued."""
    now = timezone.now()
    second, allowed = int(now.timestamp()), settings.TIDEPOOL_RATE_LIMIT
    start, calls = agent.window_start, agent.window_calls
    if not 0 <= second - start < _WINDOW_SECONDS:
        start, calls = second, 0
    if allowed and calls >= allowed:
        pause = start + _WINDOW_SECONDS - second
        raise RateLimited(
            f"This agent may make {allowed} changing calls a minute. Try again in {pause} seconds.",
            retry_after=pause,
        )
    as_read = [agent.token_digest, agent.window_start, agent.window_calls, agent.project_id, agent.todos_stamp]
    return bool(database.execute(_COUNT, [start, calls + 1, database.stored_time(now), *as_read]))
