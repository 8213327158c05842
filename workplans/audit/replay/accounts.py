"""Replaying projects, people, agents and what admins set for them."""

from django.contrib.auth.models import User

from tidepool.protocol import policies
from workplans.audit.replay.ledger import UNKNOWN, Ledger
from workplans.audit.replay.replaying import Fact, replays
from workplans.models import (
    Agent,
    AllowedPattern,
    Destination,
    Identity,
    Membership,
    PersonalToken,
    Project,
    ProtectedPath,
)

_STANDING = {
    "person.made_admin": {"is_superuser": True, "is_staff": True},
    "person.admin_removed": {"is_superuser": False, "is_staff": False},
    "person.enabled": {"is_active": True},
    "person.disabled": {"is_active": False},
}


@replays("project.added")
def _project_added(ledger: Ledger, event: Fact) -> None:
    ledger.put(Project, name=event.detail["project"], created_at=event.at, **event.given("id"))


@replays("project.expiry_set")
def _expiry_set(ledger: Ledger, event: Fact) -> None:
    ledger.update(Project, {"name": event.detail["project"]}, approval_minutes=event.detail["minutes"])


@replays("path.protected")
def _path_protected(ledger: Ledger, event: Fact) -> None:
    ledger.put(ProtectedPath, project__name=event.detail["project"], **event.given("pattern", "approvers", "people"))


@replays("path.unprotected")
def _path_unprotected(ledger: Ledger, event: Fact) -> None:
    ledger.delete(ProtectedPath, project__name=event.detail["project"], pattern=event.detail["pattern"])


@replays("person.added")
def _person_added(ledger: Ledger, event: Fact) -> None:
    admin = event.detail["admin"]
    ledger.put(User, username=event.detail["person"], is_superuser=admin, is_staff=admin, date_joined=event.at)


@replays(*_STANDING)
def _standing_changed(ledger: Ledger, event: Fact) -> None:
    ledger.update(User, {"username": event.detail["person"]}, **_STANDING[event.action])
    if "is_superuser" in _STANDING[event.action]:
        ledger.update(Identity, {"user__username": event.detail["person"]}, admin_group=event.detail.get("group", ""))


@replays("person.linked")
def _linked(ledger: Ledger, event: Fact) -> None:
    ledger.put(Identity, user__username=event.detail["person"], **event.given("issuer", "subject"), linked_at=event.at)


@replays("person.unlinked")
def _unlinked(ledger: Ledger, event: Fact) -> None:
    ledger.delete(Identity, user__username=event.detail["person"])


@replays("person.role_changed")
def _role_changed(ledger: Ledger, event: Fact) -> None:
    whose = {"user__username": event.detail["person"], "project__name": event.detail["project"]}
    held = ledger.first(Membership, **whose)
    if event.detail["role"] is None:
        ledger.delete(Membership, **whose)
    elif held and "group" in event.detail:
        by_hand = held["role_without_group"] if held["group"] else held["role"]
        ledger.change(held, **event.given("role", "group"), role_without_group=by_hand)
    else:
        ledger.put(Membership, **whose, **event.given("role", "group"))


@replays("token.created")
def _token_created(ledger: Ledger, event: Fact) -> None:
    secret = {"digest": event.detail.get("token", UNKNOWN), "hint": event.detail.get("hint", UNKNOWN)}
    owner = event.detail["person"]
    ledger.put(PersonalToken, **event.given("id", "label"), **secret, user__username=owner, created_at=event.at)


@replays("token.revoked")
def _token_revoked(ledger: Ledger, event: Fact) -> None:
    ledger.update(PersonalToken, {"id": event.detail["id"]}, revoked_at=event.at)


@replays("pattern.allowed", "tool.marked_read_only")
def _pattern_allowed(ledger: Ledger, event: Fact) -> None:
    ledger.put(AllowedPattern, **_pattern(event), **event.given("kind"))


@replays("pattern.removed", "tool.unmarked_read_only")
def _pattern_removed(ledger: Ledger, event: Fact) -> None:
    ledger.delete(AllowedPattern, **_pattern(event))


def _pattern(event: Fact) -> dict[str, str]:
    name = "tool" if event.action.startswith("tool.") else "pattern"
    return {"project__name": event.detail["project"], "pattern": event.detail[name]}


@replays("destination.added")
def _destination_added(ledger: Ledger, event: Fact) -> None:
    fields = event.given("id", "service", "label")
    ledger.put(Destination, **fields, project__name=event.detail["project"], created_at=event.at)


@replays("destination.removed")
def _destination_removed(ledger: Ledger, event: Fact) -> None:
    ledger.delete(Destination, id=event.detail["id"])


@replays("agent.added")
def _agent_added(ledger: Ledger, event: Fact) -> None:
    ledger.put(
        Agent,
        id=event.agent_id,
        name=event.detail.get("name", UNKNOWN),
        project_id=event.project_id,
        token_digest=event.detail.get("token", UNKNOWN),
        created_at=event.at,
        **event.given(*policies.HELP),
    )


@replays("agent.token_rotated")
def _token_rotated(ledger: Ledger, event: Fact) -> None:
    ledger.update(Agent, {"id": event.agent_id}, token_digest=event.detail.get("token", UNKNOWN), revoked_at=None)


@replays("agent.revoked")
def _agent_revoked(ledger: Ledger, event: Fact) -> None:
    ledger.update(Agent, {"id": event.agent_id}, revoked_at=event.at)


@replays("agent.policies_changed")
def _policies_changed(ledger: Ledger, event: Fact) -> None:
    """Replays only the policies that changed. The event copies the others from the row, which may have been altered."""
    now, before = event.given(*policies.HELP), event.detail["before"]
    ledger.update(Agent, {"id": event.agent_id}, **{name: now[name] for name in now if now[name] != before[name]})
