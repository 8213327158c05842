"""The latest calls that the gate refused."""

from dataclasses import dataclass

from django.db.models import QuerySet

from workplans.models import Agent, Event, Plan, Project

_MOST = 20
_RECENT_EVENTS = 1000  # so that an agent that was never refused doesn't have its whole chain read


@dataclass(frozen=True)
class RefusedCall:
    event: Event
    marked_read_only: bool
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
    unknown = {event.data["tool"] for event in events if event.data.get("unknown_tool")}
    marked = set(project.read_only_tools.filter(name__in=unknown).values_list("name", flat=True))
    bypasses = list(latest_first.filter(action="gate.bypassed")[:_MOST]) if events else []
    return [RefusedCall(event, event.data.get("tool") in marked, _ran_anyway(event, bypasses)) for event in events]


def _ran_anyway(refusal: Event, bypasses: list[Event]) -> bool:
    return any(later.pk > refusal.pk and later.data["target"] == refusal.data["target"] for later in bypasses)
