"""Holding a request on the event loop until a person decides."""

import asyncio
import time

from tidepool.protocol import limits
from workplans.api.waits import Answer, Wait
from workplans.serving import threads
from workplans.serving.exchange import Exchange, Gone
from workplans.serving.hub import HUB
from workplans.serving.watchers import ANYTHING


async def sit_out(exchange: Exchange, wait: Wait) -> Answer:
    """Look again whenever the agent has a new event, until the wait is over or its time is up."""
    deadline = time.monotonic() + min(wait.seconds, limits.WAIT_SECONDS)
    with HUB.listening(wait.caller.agent.pk) as listener:
        left = asyncio.ensure_future(exchange.client_left())
        left.add_done_callback(lambda _: listener.tell(ANYTHING))
        try:
            while not (HUB.closing or left.done() or await threads.API.run(wait.is_over)):
                if not await listener.changes(deadline - time.monotonic()) or time.monotonic() > deadline:
                    break
            if left.done():
                raise Gone  # answering would mark a decision as collected, and nobody would hear it
        finally:
            left.cancel()
    return await threads.API.run(wait.answer)
