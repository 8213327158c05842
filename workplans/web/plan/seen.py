"""The revision of a plan that each person saw last. A later one is approved only after they have asked to see it."""

from typing import NamedTuple

from workplans.events.actors import PersonActor
from workplans.models import Plan
from workplans.support.database import writing
from workplans.support.errors import StaleRevision


class Seen(NamedTuple):
    last: int
    """0 if they have seen none."""
    before: int = 0
    """The one that they had seen until then."""

    def missed(self, revision: int) -> bool:
        return 0 < self.last < revision


def of(actor: PersonActor, plan: Plan) -> Seen:
    """Someone who has never opened the page may still have decided through the API."""
    if stored := plan.seen_revisions.filter(user=actor.user).values_list("last", "before").first():
        return Seen(*stored)
    return Seen(plan.decisions.filter(by=actor.name).values_list("revision", flat=True).last() or 0)


def mark(actor: PersonActor, plan: Plan, revision: int) -> None:
    with writing(plan.agent_id):
        seen = of(actor, plan)
        if seen.last < revision <= plan.revision:
            plan.seen_revisions.update_or_create(user=actor.user, defaults={"last": revision, "before": seen.last})


def require(actor: PersonActor, plan: Plan, revision: int | None) -> None:
    """A revision that is no longer the latest is left to the decision's own refusal."""
    seen = of(actor, plan)
    if revision == plan.revision and seen.missed(plan.revision):
        raise StaleRevision(
            f"Nothing was approved: you last saw revision {seen.last}, and this is revision {revision}. "
            "Look at what changed first."
        )
