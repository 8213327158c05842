"""The latest calls that the gate refused."""

from dataclasses import dataclass
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from workplans.events import call_texts
from workplans.gate import allowing, protected_changes
from workplans.models import Agent, CallText, Event, Plan, Project

_MOST = 20
_MOST_CHANGES = 5
_RECENT_EVENTS = 1000  # so that an agent that was never refused doesn't have its whole chain read


@dataclass(frozen=True)
class RefusedCall:
    event: Event
    target: str
    reason: str
    has_expired: bool
    """Only the outline of its command is left."""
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


def protected_changes_of(agent: Agent) -> list[Event]:
    """Those of the last week that were made with no plan. The others are in their plan's report."""
    lately = agent.events.filter(action=protected_changes.ACTION, plan=None, at__gt=timezone.now() - timedelta(days=7))
    return list(lately.order_by("-pk")[:_MOST_CHANGES]) if agent.has_protected_paths else []


def _refused(latest_first: QuerySet[Event], project: Project) -> list[RefusedCall]:
    events = list(latest_first.filter(action="gate.refused")[:_MOST])
    if not events:
        return []
    bypasses = list(latest_first.filter(action="gate.bypassed")[:_MOST])
    texts = call_texts.of(events + bypasses)
    offers = {event: texts[event.pk].pattern if event.pk in texts else _offer(event) for event in events}
    allowed = set(project.allowed.filter(pattern__in=set(offers.values())).values_list("pattern", flat=True))
    calls = []
    for event, offer in offers.items():
        whole = _whole_target(event, texts)
        ran = whole is not None and any(each.pk > event.pk and _whole_target(each, texts) == whole for each in bypasses)
        reason = texts[event.pk].reason if event.pk in texts else event.data["reason"]
        calls.append(
            RefusedCall(event, whole or event.data["target"], reason, whole is None, offer, offer in allowed, ran)
        )
    return calls


def _offer(refusal: Event) -> str:
    data = refusal.data
    return allowing.offer_for_tool(data["tool"]) if data.get("unknown_tool") else data.get("pattern", "")


def _whole_target(event: Event, texts: dict[int, CallText]) -> str | None:
    if event.pk in texts:
        return texts[event.pk].command
    return None if event.data.get("outlined") else event.data["target"]
