"""Who is acting, and by which route. Every rule that writes takes one of these."""

from dataclasses import dataclass
from typing import ClassVar

from django.contrib.auth.models import User

from workplans.models import Agent


@dataclass(frozen=True, slots=True)
class AgentActor:
    kind: ClassVar[str] = "agent"
    agent: Agent
    via: str
    sends_receipts: bool = False
    """It will say what it has shown the model, so an answer to it marks nothing as delivered."""

    @property
    def name(self) -> str:
        return self.agent.name


@dataclass(frozen=True, slots=True)
class PersonActor:
    kind: ClassVar[str] = "person"
    user: User
    via: str

    @property
    def name(self) -> str:
        return self.user.username


@dataclass(frozen=True, slots=True)
class SystemActor:
    """The server itself, or whoever runs a command on its machine."""

    kind: ClassVar[str] = "system"
    via: str
    name: str = "system"


Actor = AgentActor | PersonActor | SystemActor
