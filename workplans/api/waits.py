"""A wait for a person or a hook, which holds no thread. A door returns a Wait, and the event loop sits it out."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from workplans.accounts import tokens
from workplans.events.actors import AgentActor

Answer = Mapping[str, Any]


@dataclass(frozen=True)
class Wait:
    caller: AgentActor
    seconds: float
    until: Callable[[AgentActor], bool]
    then: Callable[[AgentActor], Answer]
    every: float = math.inf
    """Seconds between checks, for what comes with no event."""

    def is_over(self) -> bool:
        return self.until(self._caller_now())

    def answer(self) -> Answer:
        return self.then(self._caller_now())

    def _caller_now(self) -> AgentActor:
        """The token may have been revoked during the wait."""
        return replace(self.caller, agent=tokens.agent_with(self.caller.agent.token_digest))
