"""What a project's plans did to some files, and which of that a person accepted. `tidepool check` asks this.

It is given paths alone, so no code leaves the machine that asks.
"""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import cached_property
from itertools import product

from django.db.models import Q
from django.utils import timezone
from pydantic import Field

from tidepool.protocol import statuses
from tidepool.protocol.acceptance import ChangeRecord, HunkRecord, PlanRecord, Records
from workplans.accounts import access
from workplans.delivery import diff
from workplans.events.actors import AgentActor, PersonActor
from workplans.models import Checkout, Decision, FileChange, Plan, ProtectedPath
from workplans.models.plans import PlanQuerySet
from workplans.plans import coverage
from workplans.plans.clearance import Clearance
from workplans.protection import rules
from workplans.support import patches
from workplans.support.arguments import Arguments, FilePaths, Id
from workplans.support.database import batches
from workplans.support.paths import Patterns, folders_of, path_key

# A plan that only names a file stands for it this long after it has ended, or an old one would for ever.
_RECENT = timedelta(days=30)
_MOST_RECENT = 200
# The ids of these say nothing about the content.
_UNIDENTIFIED = (FileChange.Withheld.IGNORED, FileChange.Withheld.OUTSIDE)


class BranchFiles(Arguments):
    paths: FilePaths = Field(description="From the top of the repository.")
    project: Id = Field("", description="Whose plans count. Required if the token sees several projects.")


class _Protection:
    """A project's rules, for paths from the top of the repository."""

    def __init__(self, project_id: int, subfolders: set[str], changed: list[str]) -> None:
        self.rules, self._subfolders = rules.of(project_id), subfolders
        self._below: defaultdict[str, set[ProtectedPath]] = defaultdict(set)
        for path in changed if self.rules else ():
            for rule, folder in product(self._own(path), folders_of([path])):
                self._below[folder].add(rule)

    def of(self, path: str) -> list[ProtectedPath]:
        """A link or a submodule that stands where a protected path's folder is counts too."""
        return self._own(path) + [rule for rule in self.rules if rule in self._below.get(path, ())]

    def _own(self, path: str) -> list[ProtectedPath]:
        return [
            rule
            for rule in self.rules
            for name in _from_roots(path, self._subfolders)
            if rules.protects(rule.pattern, name) or rule.pattern.casefold().startswith(f"{name.casefold()}/")
        ]


class _Approved:
    """A plan that was approved, with the places that it reported from."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.checkouts = plan, {checkout.pk: checkout for checkout in plan.checkouts.all()}
        self.is_accepted = plan.review == Plan.Review.ACCEPTED
        self.is_stopped = plan.status in statuses.STOPPED

    @cached_property
    def named(self) -> Patterns | None:
        return coverage.named(self.plan)

    @cached_property
    def clearance(self) -> Clearance:
        return Clearance.as_stored(self.plan)

    def names_among(self, paths: list[str]) -> list[str]:
        if self.named is None or self.is_stopped:
            return []
        subfolders = {each.subfolder for each in self.checkouts.values() if each.repository} or {""}
        return [path for path in paths if any(map(self.named.covers, _from_roots(path, subfolders)))]

    def was_sent(self, row: FileChange) -> bool:
        """By the agent, with no hook to see it."""
        return self.checkouts[row.checkout_id].source == Checkout.Source.POSTED

    def state_of(self, row: FileChange) -> str:
        if self.is_accepted:
            return "accepted"
        if self.is_stopped:
            return "stopped"
        return "approved" if self.named is None or all(map(self.named.covers, row.paths)) else "unplanned"


def look_up(actor: PersonActor | AgentActor, asked: BranchFiles) -> Records:
    project = access.get_project(actor, asked.project)
    plans = access.plans_for(actor).filter(project=project, approved_at__isnull=False)
    below_the_top = Checkout.objects.filter(plan__project=project).exclude(subfolder="").order_by()
    subfolders = {"", *below_the_top.values_list("subfolder", flat=True).distinct()}
    rows = _rows(plans, {name for path in asked.paths for name in _from_roots(path, subfolders)})
    recent = _recent(plans)
    approved = {
        plan.pk: _Approved(plan)
        for ids in batches({*recent, *(row.plan_id for row in rows)})
        for plan in Plan.objects.filter(pk__in=ids).prefetch_related("checkouts", "decisions")
    }
    naming = {pk: paths for pk in recent if (paths := approved[pk].names_among(asked.paths))}
    sent = diff.patches_of(row for row in rows if approved[row.plan_id].was_sent(row))
    protection = _Protection(project.pk, subfolders, asked.paths)
    return {
        "project": project.name,
        "protected": [path for path in asked.paths if protection.of(path)] if protection.rules else None,
        "plans": [_plan(approved[pk], naming.get(pk, [])) for pk in sorted({*naming, *(row.plan_id for row in rows)})],
        "changes": [_change(approved[row.plan_id], row, sent.get(row.pk, ""), protection) for row in rows],
    }


def _from_roots(path: str, subfolders: Iterable[str]) -> list[str]:
    """What a file of the repository is called in each connected folder that holds it."""
    starts = (subfolder and f"{subfolder}/" for subfolder in subfolders)
    return [path.removeprefix(start) for start in starts if path.startswith(start)]


def _rows(plans: PlanQuerySet, names: set[str]) -> list[FileChange]:
    """Each plan's version of these files as its reviewer sees it, under any name that they have had. Oldest first."""
    current = FileChange.objects.current().defer("patch")
    # Plans are matched last, so that the database starts from the files and not from all of a project's plans.
    found: dict[int, FileChange] = {}
    asked: set[str] = set()
    while names := names - asked:
        asked |= names
        rows = [
            row
            for some in batches(names)
            for match in (Q(path_key__in=map(path_key, some)), Q(status=FileChange.Status.RENAMED, old_path__in=some))
            for row in current.filter(match)
        ]
        plan_ids = batches({row.plan_id for row in rows})
        seen = {pk for ids in plan_ids for pk in plans.filter(pk__in=ids).values_list("pk", flat=True)}
        found |= {row.pk: row for row in rows if row.plan_id in seen}
        names = {path for row in found.values() for path in row.paths}
    versions = defaultdict(list)
    for row in found.values():
        versions[row.plan_id, row.path].append(row)
    return sorted((max(each, key=FileChange.precedence) for each in versions.values()), key=lambda row: row.pk)


def _recent(plans: PlanQuerySet) -> list[int]:
    ended = plans.filter(status=statuses.COMPLETED).order_by("-pk").values_list("pk", "ended_at")[:_MOST_RECENT]
    since = timezone.now() - _RECENT
    return [*plans.open().values_list("pk", flat=True), *(pk for pk, at in ended if at and at > since)]


def _plan(approved: _Approved, names: list[str]) -> PlanRecord:
    plan = approved.plan
    kind = Decision.Kind.ACCEPT if approved.is_accepted else Decision.Kind.APPROVE
    decision = next((each for each in reversed(plan.decisions.all()) if each.kind == kind), None)
    return {
        "id": plan.key,
        "url": plan.url,
        "goal": plan.goal[:200],
        "status": plan.status,
        "review": plan.review or None,
        "by": (decision.approvers or [decision.by]) if decision else [],
        "at": _time(decision.at if decision else plan.created_at),
        "repositories": sorted({each.repository for each in approved.checkouts.values() if each.repository}),
        "names": names,
    }


def _time(moment: datetime) -> str:
    return moment.isoformat(timespec="microseconds")


def _change(approved: _Approved, row: FileChange, patch: str, protection: _Protection) -> ChangeRecord:
    checkout = approved.checkouts[row.checkout_id]
    start = checkout.subfolder and f"{checkout.subfolder}/"
    is_posted = approved.was_sent(row)
    # The reviewer of a diff that the agent sent read its lines, and the ids in its header may be of other lines.
    has_lines = is_posted and not row.withheld
    has_ids = bool(row.before if row.status == FileChange.Status.DELETED else row.after)
    has_lost_lines = is_posted and row.withheld == FileChange.Withheld.EXPIRED
    is_identified = has_lines or (has_ids and not has_lost_lines and row.withheld not in _UNIDENTIFIED)
    # One reviewer accepts a result, which can't stand in for the yeses that a protected file's plan needs.
    needed = ((path, rule) for path in row.paths for rule in protection.of(start + path))
    unmet = next((rule.demand for path, rule in needed if not approved.clearance.had_yeses(path, rule)), "")
    return {
        "plan": approved.plan.key,
        "state": "protected" if unmet and not approved.is_stopped else approved.state_of(row),
        "unmet": unmet,
        "repository": checkout.repository,
        "path": start + row.path,
        "old_path": row.old_path and start + row.old_path,
        "status": row.status if is_identified else "",
        "before": row.before,
        "after": row.after,
        "old_mode": row.old_mode,
        "mode": row.mode,
        "hunks": [_hunk(hunk) for hunk in patches.hunks(patch)] if has_lines else None,
    }


def _hunk(hunk: patches.Hunk) -> HunkRecord:
    return {"start": hunk.old_start, "old": patches.as_text(hunk.old), "new": patches.as_text(hunk.new)}
