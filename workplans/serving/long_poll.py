"""Holding a request on the event loop until a person decides."""

import asyncio
import time
from collections.abc import Callable
from typing import TypeVar

from workplans.api.patience import Patience
from workplans.serving.exchange import Exchange, Gone
from workplans.serving.hub import HUB
from workplans.serving.threads import Pool
from workplans.serving.watchers import ANYTHING

ResultT = TypeVar("ResultT")


async def patiently(exchange: Exchange, pool: Pool, attempt: Callable[[Patience], ResultT]) -> ResultT:
    """Run `attempt`, and again on each change for as long as it asks to wait. Each run checks the token anew."""
    patience = Patience()
    result = await pool.run(lambda: attempt(patience))
    if not patience.waiting:
        return result
    with HUB.listening(patience.agent_id) as listener:
        left = asyncio.ensure_future(exchange.client_left())
        left.add_done_callback(lambda _: listener.tell(ANYTHING))
        listener.tell(ANYTHING)  # a decision may have come before the listening began
        try:
            while patience.waiting:
                changes = await listener.changes(patience.deadline - time.monotonic())
                if left.done():
                    raise Gone  # another attempt would collect a decision that nobody hears
                if HUB.closing or not changes:
                    patience.give_up()
                patience.waiting = False
                result = await pool.run(lambda: attempt(patience))
        finally:
            left.cancel()
    return result
