"""Whose yes a plan or a modification has, and whose it still needs."""

from django.contrib.auth.models import User
from django.db.models import Q

from workplans.models import Membership, ProtectedPath


def reviewers(project_id: int) -> list[str]:
    """Everyone who can approve in the project today."""
    members = Membership.objects.filter(project=project_id, role=Membership.Role.REVIEWER).values("user")
    able = User.objects.filter(Q(is_superuser=True) | Q(pk__in=members), is_active=True)
    return sorted(able.values_list("username", flat=True))


def obstacle(rule: ProtectedPath) -> str:
    """Why nobody could meet this rule today, if that is so."""
    able = sum(map(rule.accepts, reviewers(rule.project_id)))
    if able >= rule.approvers:
        return ""
    among = " among those named" if rule.people else ""
    return (
        f"No plan can meet this rule yet: it needs {rule.approvers}, and {rule.project} has {able} "
        f"reviewer{'s' * (able != 1)}{among}. Give more people that role."
    )
