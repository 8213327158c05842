"""A long wait, without a thread: the event loop holds the request and repeats it when the agent has news."""

import time
from collections.abc import Hashable

ENVIRON_KEY = "tidepool.patience"


class Patience:
    """One request's wait. The tool asks `waits` at each attempt; the loop reads the rest between attempts."""

    def __init__(self) -> None:
        self.waiting = False
        self.agent_id = 0
        self.deadline = 0.0
        self._first_state: Hashable | None = None

    def waits(self, agent_id: int, undecided: Hashable | None, seconds: float) -> bool:
        if self._first_state is None:
            self._first_state, self.agent_id, self.deadline = undecided, agent_id, time.monotonic() + seconds
        self.waiting = undecided is not None and undecided == self._first_state and time.monotonic() < self.deadline
        return self.waiting

    def give_up(self) -> None:
        self.deadline = 0.0
