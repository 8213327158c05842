"""What goes with every call of an agent: its transaction, its rate limit, and being heard from."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from django.conf import settings
from django.utils import timezone

from tidepool.protocol import limits
from workplans.accounts import tokens
from workplans.events.actors import AgentActor
from workplans.models import Agent, Plan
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


def heard_from(agent: Agent, plan: Plan | None = None) -> None:
    """Note a call that changed nothing. Its answer must not depend on this being stored."""
    now = timezone.now()
    open_plan = plan if plan and plan.is_open else None
    if _is_recent(agent.last_seen_at, now) and (not open_plan or _is_recent(open_plan.active_at, now)):
        return

    def store() -> None:
        Agent.objects.filter(pk=agent.pk).update(last_seen_at=now)
        if open_plan:
            Plan.objects.filter(pk=open_plan.pk).update(active_at=now)

    database.note(agent.pk, store)


def _is_recent(moment: datetime | None, now: datetime) -> bool:
    return moment is not None and (now - moment).total_seconds() < limits.HEARD_FROM_PRECISION_SECONDS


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
    database.execute(
        "UPDATE workplans_agent SET window_start = %s, window_calls = %s, last_seen_at = %s WHERE id = %s",
        [agent.window_start, agent.window_calls + 1, database.stored_time(now), agent.pk],
    )
