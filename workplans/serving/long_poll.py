"""Holding a request on the event loop until a person decides, or a hook has reported."""

import time

from tidepool.protocol import limits
from workplans.api.waits import Answer, Wait
from workplans.serving import threads
from workplans.serving.exchange import Exchange, Gone
from workplans.serving.hub import HUB


async def sit_out(exchange: Exchange, wait: Wait) -> Answer:
    """Look again whenever the agent has a new event, until the wait is over or its time is up."""
    deadline = time.monotonic() + min(wait.seconds, limits.WAIT_SECONDS)
    with HUB.listening(wait.caller.agent.pk) as listener, exchange.watching_client(listener.tell) as has_left:
        while not (HUB.closing or has_left() or await threads.API.run(wait.is_over)):
            await listener.changes(min(wait.every, deadline - time.monotonic()))
            if time.monotonic() >= deadline:
                break
        if has_left():
            raise Gone  # answering would mark a decision as collected, and nobody would hear it
    return await threads.API.run(wait.answer)
