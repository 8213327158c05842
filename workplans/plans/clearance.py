"""Whether an approved plan may change a protected file.

Naming the file is not enough. The plan or modification that brought it in must have had the approvals that its rules
ask for today. That also catches a rule added after the approval, and a name that leads to the file through a link.
"""

from collections.abc import Callable, Iterable
from functools import cached_property

from workplans.models import Decision, Deviation, Plan, ProtectedPath
from workplans.plans import content, coverage
from workplans.support.paths import Patterns, Workspace, normalised_names


class Clearance:
    def __init__(self, plan: Plan, root: str, as_meant: Callable[[list[str]], Iterable[str]]) -> None:
        """`as_meant` gives what some of the plan's names mean through symbolic links."""
        self._plan, self._workspace, self._as_meant = plan, Workspace(root), as_meant

    @classmethod
    def as_stored(cls, plan: Plan) -> "Clearance":
        """With no hook to ask about links, it goes by what was last learnt of them."""
        real = dict(plan.files.values_list("path", "real_path"))
        return cls(plan, plan.root, lambda names: filter(None, map(real.get, names)))

    def names(self, located: str) -> bool:
        return self._named.covers(located)

    def allows(self, located: str, rule: ProtectedPath) -> bool:
        return self.names(located) and self.had_yeses(located, rule)

    def had_yeses(self, located: str, rule: ProtectedPath) -> bool:
        """This stays true even if a later modification has taken the file out of its step."""
        return any(
            patterns.covers(located) and sum(map(rule.accepts, people)) >= rule.approvers
            for patterns, people in self._grants
        )

    @cached_property
    def _named(self) -> Patterns:
        return self._patterns(coverage.names(self._plan))

    @cached_property
    def _grants(self) -> list[tuple[Patterns, list[str]]]:
        """What each approval covered, and who gave it."""
        plan = self._plan
        submitted = plan.revisions.get(number=plan.submitted_revision).content
        approvals = plan.decisions.filter(kind=Decision.Kind.APPROVE)
        changes = plan.deviations.filter(status=Deviation.Status.APPROVED)
        return [
            *((self._patterns([*content.named_files(submitted)]), _in_person(each, each.by)) for each in approvals),
            *((self._patterns(normalised_names(each.files)), _in_person(each, each.decided_by)) for each in changes),
        ]

    def _patterns(self, names: list[str]) -> Patterns:
        struck = coverage.struck(self._plan, self._workspace)
        return self._workspace.patterns([*names, *self._as_meant(names)], but=struck)


def _in_person(approval: Decision | Deviation, last: str) -> list[str]:
    return [] if approval.user_said else approval.approvers or [last]
