"""The latest calls that the gate refused."""

from dataclasses import dataclass

from django.db.models import QuerySet

from workplans.gate import allowing
from workplans.models import Agent, Event, Plan, Project

_MOST = 20
_RECENT_EVENTS = 1000  # so that an agent that was never refused doesn't have its whole chain read


@dataclass(frozen=True)
class RefusedCall:
    event: Event
    pattern: str
    is_allowed: bool
    ran_anyway: bool


def under(plan: Plan) -> list[RefusedCall]:
    return _refused(plan.events.order_by("-pk"), plan.project)


def of(agent: Agent) -> list[RefusedCall]:
    """Includes calls made outside any plan, which a strict agent can be refused."""
    chain = agent.events.order_by("-sequence")
    latest = chain.values_list("sequence", flat=True).first() or 0
    return _refused(chain.filter(sequence__gt=latest - _RECENT_EVENTS), agent.project)


def _refused(latest_first: QuerySet[Event], project: Project) -> list[RefusedCall]:
    events = list(latest_first.filter(action="gate.refused")[:_MOST])
    offers = {event: _offer(event) for event in events}
    allowed = set(project.allowed.filter(pattern__in=set(offers.values())).values_list("pattern", flat=True))
    bypasses = list(latest_first.filter(action="gate.bypassed")[:_MOST]) if events else []
    return [
        RefusedCall(event, offer, offer in allowed, _ran_anyway(event, bypasses)) for event, offer in offers.items()
    ]


def _offer(refusal: Event) -> str:
    """An older refusal has no pattern."""
    data = refusal.data
    return allowing.offer_for_tool(data["tool"]) if data.get("unknown_tool") else data.get("pattern", "")


def _ran_anyway(refusal: Event, bypasses: list[Event]) -> bool:
    return any(later.pk > refusal.pk and later.data["target"] == refusal.data["target"] for later in bypasses)
