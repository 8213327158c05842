"""An event as a replayer gets it, and the register of replayers."""

from collections.abc import Callable
from typing import Any, NamedTuple

from workplans.audit.replay.ledger import Ledger


class Fact(NamedTuple):
    action: str
    at: float
    actor: str
    via: str
    project_id: int
    agent_id: int
    plan_id: int
    revision: int
    detail: dict[str, Any]

    def given(self, *names: str) -> dict[str, Any]:
        """Those of these details that it has. Events of version 0.1 have fewer."""
        return {name: self.detail[name] for name in names if name in self.detail}


Replayer = Callable[[Ledger, Fact], None]

REPLAYERS: dict[str, Replayer] = {}


def replays(*actions: str) -> Callable[[Replayer], Replayer]:
    """An action with no replayer, such as a refusal, changes no row."""

    def register(replayer: Replayer) -> Replayer:
        REPLAYERS.update(dict.fromkeys(actions, replayer))
        return replayer

    return register
