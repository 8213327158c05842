"""Each changed file's verdict, and the words that say why."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from tidepool.check import proofs
from tidepool.check.branch import ORDINARY, Branch, Changes
from tidepool.check.records import Change, Recorded
from tidepool.client.api import Client
from tidepool.hooks.changes.git import SUBMODULE
from tidepool.protocol import statuses
from tidepool.protocol.acceptance import PlanRecord
from tidepool.protocol.failures import ClientError

ACCEPTED, APPROVED, CHANGED, UNPLANNED = "accepted", "only approved", "changed since", "in no plan"
WORST_FIRST = (UNPLANNED, CHANGED, APPROVED, ACCEPTED)
# The states of a change, the best first. A file gets the verdict of the worst among the changes that lead to it.
_VERDICTS = {"accepted": ACCEPTED, "approved": APPROVED, "protected": UNPLANNED}
_UNMET = "protected, and not named in a plan approved by"


class Verdict(NamedTuple):
    path: str
    verdict: str
    plans: list[str]
    why: str = ""
    people: str = ""  # completes `why`


class Outcome(NamedTuple):
    project: str
    files: list[Verdict]
    plans: list[PlanRecord]
    changed_files: int
    has_rules: bool

    @property
    def passed(self) -> bool:
        return all(file.verdict == ACCEPTED for file in self.files)


def judge(branch: Branch, client: Client, project: str, *, only_protected: bool) -> Outcome:
    recorded = Recorded(client, project, branch)
    inside = {path: files for path in branch.changes if (files := branch.inside_submodule(path))}
    files = branch.changes | {path: pair for each in inside.values() for path, pair in each.items()}
    recorded.ask(files)
    wanted = files.keys() & (recorded.protected or ()) if only_protected else set(files)
    found = _Judge(branch, files, recorded).verdicts(wanted | inside.keys())
    # A submodule's own files say more than the id of its commit, unless that very commit was accepted.
    for path, inner in inside.items():
        if found[path].verdict != ACCEPTED:
            wanted.discard(path)
        elif not wanted.isdisjoint(inner):
            wanted = (wanted - inner.keys()) | {path}
    listed = sorted((found[path] for path in wanted), key=lambda file: (WORST_FIRST.index(file.verdict), file.path))
    plans = [recorded.plans[plan] for plan in dict.fromkeys(plan for file in listed for plan in file.plans)]
    return Outcome(recorded.project, listed, plans, len(branch.changes), recorded.protected is not None)


class _Judge:
    def __init__(self, branch: Branch, files: Changes, recorded: Recorded) -> None:
        self._branch, self._files, self._recorded = branch, files, recorded
        self._changes = list(recorded.changes.values())

    def verdicts(self, paths: set[str]) -> dict[str, Verdict]:
        """Each further attempt is made only for the files that are left."""
        found = self._proven(paths)
        if self._follow_renames(paths - found.keys()):
            found |= self._proven(paths - found.keys())
        by_path = defaultdict(list)
        for change in self._changes:
            for path in {change.source, change.path}:
                by_path[path].append(change)
        doubtful = (paths - found.keys()) & by_path.keys()
        self._require_contents(doubtful)
        if filtered := self._branch.through_filters(doubtful):
            self._files = self._files | filtered
            found |= self._proven(set(filtered))
        for state in ("approved", "protected"):
            if any(change.state == state for change in self._changes):
                found |= self._proven(paths - found.keys(), state)
        return found | {path: self._unproven(path, by_path[path]) for path in paths - found.keys()}

    def _proven(self, paths: set[str], worst: str = "accepted") -> dict[str, Verdict]:
        """Those that changes in this state, or a better one, account for."""
        states = list(_VERDICTS)[: list(_VERDICTS).index(worst) + 1]
        changes = [change for change in self._changes if change.state in states]
        found = {}
        for path, proof in proofs.find(self._branch, self._files, paths, changes, self._recorded.texts).items():
            deciding = [change for change in proof if change.state == worst] or proof
            plans, unmet = list(dict.fromkeys(change.plan for change in deciding)), deciding[0].unmet
            found[path] = Verdict(path, _VERDICTS[worst], plans, unmet and _UNMET, unmet)
        return found

    def _follow_renames(self, paths: set[str]) -> bool:
        """A rebase takes a change along to its file's new name. Returns whether the base renamed any of these."""
        in_base = {path for path in paths if self._files[path][0]}
        renamed = self._branch.renamed_in_base() if in_base else {}
        now = {old: new for old, new in renamed.items() if new in in_base and old not in self._files}
        if now:
            self._recorded.ask(now)
            protected = self._recorded.protected or ()  # the plan's approvers were those for the former name
            now = {old: new for old, new in now.items() if new not in protected or old in protected}
            self._changes = [
                change._replace(source=now.get(change.source, change.source), path=now.get(change.path, change.path))
                for change in self._recorded.changes.values()
            ]
        return bool(now)

    def _require_contents(self, paths: Iterable[str]) -> None:
        """Without them, a change that was only rebased would be called changed."""
        entries = (entry for path in paths if all(self._files[path]) for entry in self._files[path])
        contents = {entry[7:] for entry in entries if entry.startswith(ORDINARY)}
        if contents - self._branch.find(contents, "blob").keys():
            raise ClientError("This clone lacks the contents of some files. Clone the repository without `--filter`.")

    def _unproven(self, path: str, changes: list[Change]) -> Verdict:
        """The latest plan that has a say in the file decides."""
        plans = self._recorded.plans
        says: dict[str, Change | None] = dict.fromkeys(self._recorded.naming.get(path, ()))
        says |= {change.plan: change for change in changes}
        if not says:
            return Verdict(path, UNPLANNED, [])

        def weight(plan: str) -> tuple[bool, str]:
            change = says[plan]
            return change is None or change.state in _VERDICTS, plans[plan]["at"]

        plan = max(says, key=weight)
        if (change := says[plan]) and change.state == "protected":
            return Verdict(path, UNPLANNED, [plan], _UNMET, change.unmet)
        verdict, why = _explain(plans[plan], change, self._files[path][1][7:])
        if all(entry.startswith(SUBMODULE) for entry in self._files[path]):
            why = "a submodule, whose files are checked only if it is checked out with both commits"
        return Verdict(path, verdict, [plan], why)


def _explain(plan: PlanRecord, change: Change | None, content: str) -> tuple[str, str]:
    is_accepted = plan["review"] == "accepted"
    if change is None:
        return CHANGED if is_accepted else APPROVED, "the plan names it, but no change to it was seen"
    if change.state == "stopped":
        return UNPLANNED, f"changed under a plan that was {plan['status']}"
    if change.state == "unplanned":
        return UNPLANNED, "changed under a plan that does not name it"
    if not change.is_known:
        return APPROVED, "it is not known what content the plan left"
    if content and change.after == content:
        return CHANGED if is_accepted else APPROVED, "the branch changes more about it than the plan did"
    return (CHANGED, "") if is_accepted else (APPROVED, "it is not as the plan left it")


def standing(plan: PlanRecord) -> str:
    """Who said yes to what, and what is still to come."""
    who = f"by {', '.join(plan['by'])} on {plan['at'][:10]}"
    if plan["review"] == "accepted":
        return f"Accepted {who}."
    if plan["status"] == statuses.COMPLETED:
        return f"Approved {who}. " + (
            "Its result waits for review." if plan["review"] else "It has no result to review."
        )
    if plan["status"] == statuses.EXECUTING:
        return f"Approved {who}. " + ("Its result was sent back." if plan["review"] else "It is still running.")
    return f"Approved {who}, and then {plan['status']}."
