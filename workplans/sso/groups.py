"""The roles that the provider's groups give. They add to what an admin gave by hand, and never take from it."""

from collections.abc import Collection

from django.conf import settings
from django.contrib.auth.models import User

from workplans.accounts import people
from workplans.events.actors import Actor
from workplans.models import Identity, Membership
from workplans.sso.config import Grant
from workplans.support.database import writing

_RANKS = {"": 0, Membership.Role.VIEWER.value: 1, Membership.Role.REVIEWER.value: 2}


def grants_of(groups: Collection[str]) -> list[Grant]:
    return [grant for grant in settings.TIDEPOOL_OIDC.grants if grant.group in groups]


def admin_group(grants: list[Grant]) -> str:
    return next((grant.group for grant in grants if grant.project is None), "")


def is_admin_by_hand(user: User) -> bool:
    return user.is_superuser and not Identity.objects.filter(user=user).exclude(admin_group="").exists()


def apply(actor: Actor, user: User, grants: list[Grant]) -> None:
    """Give them these, and take back what groups gave before."""
    with writing(None):
        user.refresh_from_db()
        by_hand = {held.project.name.lower(): held.role_by_hand for held in user.memberships.select_related("project")}
        wanted = {project: (project, role, "") for project, role in by_hand.items()}
        for grant in grants:
            if grant.project:
                _, best, _ = wanted.get(grant.project.lower(), ("", "", ""))
                if _RANKS[grant.role] > _RANKS[best]:
                    wanted[grant.project.lower()] = (grant.project, grant.role, grant.group)
        for project, role, group in wanted.values():
            people.set_role(actor, user, project, role or None, group=group)
        if not is_admin_by_hand(user):
            group = admin_group(grants)
            people.set_admin(actor, user, bool(group), group=group)
