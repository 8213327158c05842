"""Whose yes a plan or a modification has, and whose it still needs.

It is worked out anew each time, so a change to a rule or to a person's role counts at once.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from django.contrib.auth.models import User
from django.db.models import F, Q

from tidepool.protocol import statuses
from workplans.models import Approval, Deviation, Membership, Plan, PlanFile, ProtectedPath
from workplans.protection.overlap import may_be_folder, overlaps
from workplans.support.paths import Workspace, is_absolute, normalised_names
from workplans.support.text import listed

_MOST_NAMED = 8


@dataclass(frozen=True)
class Need:
    """What one rule asks, and how far that is met."""

    rule: ProtectedPath
    paths: list[str]
    """The names that bring the rule in."""
    given: list[str]
    candidates: list[str]
    """Who could still give a yes that counts."""

    @property
    def missing(self) -> int:
        return max(0, self.rule.approvers - len(self.given))

    @property
    def is_impossible(self) -> bool:
        return self.missing > len(self.candidates)

    @property
    def awaited(self) -> str:
        """Completes "It still needs a yes from"."""
        if self.missing == len(self.candidates):
            return listed(self.candidates)
        if self.is_impossible or len(self.candidates) > _MOST_NAMED:
            return f"{self.missing} {'more ' * bool(self.given)}{'person' if self.missing == 1 else 'people'}"
        return listed(self.candidates, "or") if self.missing == 1 else f"{self.missing} of {listed(self.candidates)}"


@dataclass(frozen=True)
class Quorum:
    """Of a plan's current revision, or of one modification."""

    modification: Deviation | None = None
    reached: dict[ProtectedPath, list[str]] = field(default_factory=dict)
    said_yes: list[str] = field(default_factory=list)
    reviewers: list[str] = field(default_factory=list)

    @property
    def approvers(self) -> list[str]:
        """An approval stops counting if its giver is disabled or loses the role while the plan still waits."""
        return [name for name in self.said_yes if name in self.reviewers]

    @property
    def needs(self) -> list[Need]:
        others = [name for name in self.reviewers if name not in self.said_yes]
        return [
            Need(rule, paths, [*filter(rule.accepts, self.approvers)], [*filter(rule.accepts, others)])
            for rule, paths in self.reached.items()
        ]

    @property
    def is_met(self) -> bool:
        return not any(need.missing for need in self.needs)

    @property
    def is_impossible(self) -> bool:
        return any(need.is_impossible for need in self.needs)

    def with_yes(self, name: str) -> "Quorum":
        return self if name in self.said_yes else replace(self, said_yes=[*self.said_yes, name])

    def wants(self, name: str) -> bool:
        """Whether this reviewer's approval would help. If an eased rule is already met, anyone can confirm that."""
        return self.is_met or any(need.missing and name in need.candidates for need in self.needs)

    @property
    def demands(self) -> str:
        return "; ".join(f"`{rule.pattern}` needs the approval of {rule.demand}" for rule in self.reached)


def of(plan: Plan, modification: Deviation | None = None) -> Quorum:
    """For a plan that awaits approval, or a pending modification. It is empty, and met, if no rule applies."""
    found = (each for each in of_waiting([plan]).get(plan.pk, ()) if each.modification == modification)
    return next(found, Quorum(modification))


def of_waiting(plans: Sequence[Plan]) -> dict[int, list[Quorum]]:
    """By plan, one for each thing in it that waits for a yes. A project with no rules has none."""
    waiting = [plan for plan in plans if plan.waiting_since]
    rules = defaultdict(list)
    for rule in ProtectedPath.objects.filter(project__in={plan.project_id for plan in waiting}) if waiting else ():
        rules[rule.project_id].append(rule)
    by_id = {plan.pk: plan for plan in waiting if plan.project_id in rules}
    if not by_id:
        return {}

    able = {project_id: reviewers(project_id) for project_id in rules}
    said_yes: dict[tuple[int, int | None], dict[str, None]] = defaultdict(dict)
    standing = Approval.objects.filter(Q(revision=F("plan__revision")) | Q(modification__isnull=False), plan__in=by_id)
    for plan_id, modification_id, name in standing.values_list("plan", "modification", "by"):
        said_yes[plan_id, modification_id][name] = None

    quorums = defaultdict(list)
    for plan_id, modification, names in _asking(by_id):
        plan = by_id[plan_id]
        yeses = list(said_yes[plan_id, modification.pk if modification else None])
        reached = _reached(rules[plan.project_id], names, plan.root)
        quorums[plan_id].append(Quorum(modification, reached, yeses, able[plan.project_id]))
    return dict(quorums)


def _asking(plans: dict[int, Plan]) -> Iterable[tuple[int, Deviation | None, list[str]]]:
    named: dict[int, list[str]] = {pk: [] for pk, plan in plans.items() if plan.status == statuses.AWAITING_APPROVAL}
    for plan_id, *paths in PlanFile.objects.filter(plan__in=named).paths().values_list("plan", "path", "real_path"):
        named[plan_id] += filter(None, paths)
    for plan_id, names in named.items():
        yield plan_id, None, names
    for modification in Deviation.objects.pending().filter(plan__in=plans.keys() - named.keys()):
        # The step's former files count too: the plan may name them elsewhere, and they would then be its to write.
        yield modification.plan_id, modification, normalised_names([*modification.files, *modification.before["files"]])


def _reached(rules: list[ProtectedPath], names: list[str], root: str) -> dict[ProtectedPath, list[str]]:
    meanings = {name: _meanings(name, root) for name in names}
    found = {
        rule: [name for name, meant in meanings.items() if any(overlaps(each, rule.pattern) for each in meant)]
        for rule in rules
    }
    return {rule: paths for rule, paths in found.items() if paths}


def _meanings(name: str, root: str) -> list[str]:
    """From the checkout's root. While that is not known, it could start anywhere in an absolute path."""
    located = Workspace(root).locate_named(name)
    if root:
        return ["." if root.startswith(f"{located.rstrip('/')}/") else located]
    if not is_absolute(name):
        return [name]
    segments = name.split("/")
    return ["."] if may_be_folder(segments[-1]) else ["/".join(segments[start:]) for start in range(1, len(segments))]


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
