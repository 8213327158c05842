"""A plan's diff, as pages, the API and the report read it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from tidepool.protocol import limits, statuses
from workplans.models import Checkout, Decision, FileChange, Plan, PlanStep
from workplans.plans import coverage, wording
from workplans.support import patches
from workplans.support.database import batches
from workplans.support.errors import Invalid
from workplans.support.text import shortened

_NO_GIT = "No hook watched the checkout with git, so files that commands changed are not known."
_NO_HOOK = "No hook has watched the checkout, and the agent has sent no diff."
_NOTHING_YET = "No hook has reported on the checkout yet, and the agent has sent no diff."
_UNDONE: dict[str, str] = {FileChange.Status.ADDED: "deleted", FileChange.Status.DELETED: "added"}


@dataclass
class File:
    path: str
    old_path: str
    status: str
    added: int | None
    removed: int | None
    withheld: str
    """Why there is no patch: one of `FileChange.Withheld`, or empty."""
    version: str
    row: FileChange
    planned: bool | None = None
    """None if the plan has no list of files to hold it against."""
    steps: list[int] = field(default_factory=list)
    loaded: str | None = None

    @property
    def patch(self) -> str | None:
        """Unified hunks. It is empty if no line changed, and None if withheld. For many files, call `load` first."""
        load([self])
        return None if self.withheld else self.loaded

    @property
    def why_withheld(self) -> str:
        return FileChange.Withheld(self.withheld).label if self.withheld else ""


@dataclass(frozen=True)
class Diff:
    digest: str
    """Of the plan's whole diff as it is now, whichever part of it `files` holds."""
    complete: bool
    missing: list[str]
    """Sentences that say what could not be seen."""
    files: list[File]
    posted: bool = False
    """The agent sent it, and no hook saw it."""


def of(plan: Plan, *, step: int | None = None, since_review: bool = False) -> Diff:
    """The changes since approval, or those of one step, or those since the last Send back. Unplanned files first."""
    # Read first, so that a report which arrives meanwhile makes a decision stale, and is never accepted unseen.
    digest = plan.file_changes.current().digest()
    steps = _steps_by_moment(plan)
    if step is not None:
        if not plan.steps.filter(number=step).exists():
            raise Invalid.at({"step": f"The plan has no step {step}."})
        moment = next((moment for moment, number in steps.items() if number == step), None)
        files = [] if moment is None else _between(plan, moment - 1, moment)
    elif since_review and (review := last_review(plan)):
        files = _between(plan, review.moment or 0, plan.moment)
    else:
        files = [_whole(row) for row in plan.file_changes.current().latest_of_each().values()]

    named, during = coverage.named(plan), _steps_by_path(plan, steps)
    for file in files:
        file.planned = None if named is None else all(map(named.covers, file.row.paths))
        file.steps = during.get(file.path, [])
    files.sort(key=lambda file: (file.planned is not False, file.path))
    checkouts = list(plan.checkouts.all())
    missing = _missing(plan, checkouts)
    posted = any(checkout.source == Checkout.Source.POSTED for checkout in checkouts)
    return Diff(digest, not missing, missing, files, posted)


def load(files: Iterable[File]) -> None:
    """Fetch these files' patches together."""
    waiting = [file for file in files if file.loaded is None]
    texts = patches_of(file.row for file in waiting)
    for file in waiting:
        file.loaded = texts.get(file.row.pk, "")


def last_review(plan: Plan) -> Decision | None:
    return plan.decisions.filter(kind=Decision.Kind.SEND_BACK).last()


def changed_after_completion(plan: Plan) -> list[str]:
    """Completing a plan ends a moment, except in version 0.1.0. A change that was undone again does not count."""
    if plan.status != statuses.COMPLETED or not plan.moment or not plan.file_changes.during(plan.moment).exists():
        return []
    earlier, later = (plan.file_changes.at(moment).latest_of_each() for moment in (plan.moment - 1, plan.moment))
    pairs = [
        (old, later[path]) for path, old in earlier.items() if path in later and old.version != later[path].version
    ]
    # A rebase, or another plan's work in the same file, gives the same changed lines a new base.
    texts = patches_of(row for old, new in pairs if old.before != new.before for row in (old, new))
    lines = {pk: [line for line in text.split("\n") if line.startswith(("+", "-"))] for pk, text in texts.items()}
    changed = {old.path for old, new in pairs if old.pk not in lines or lines[old.pk] != lines.get(new.pk)}
    return sorted(changed | (earlier.keys() ^ later.keys()))


def patches_of(rows: Iterable[FileChange]) -> dict[int, str]:
    texts: dict[int, str] = {}
    for ids in batches(row.pk for row in rows if row.patch_bytes):
        texts.update(FileChange.objects.filter(pk__in=ids).values_list("pk", "patch"))
    return texts


def _whole(row: FileChange) -> File:
    status = row.status or FileChange.Status.MODIFIED.value
    return File(row.path, row.old_path, status, row.lines_added, row.lines_removed, row.withheld, row.version, row)


def _between(plan: Plan, start: int, end: int) -> list[File]:
    earlier, later = (plan.file_changes.at(moment).latest_of_each() for moment in (start, end))
    # A file that was renamed meanwhile is compared with what it was under its old name.
    for row in later.values():
        if row.old_path in earlier and row.old_path not in later and row.path not in earlier:
            earlier[row.path] = earlier.pop(row.old_path)
    pairs = [(earlier.get(path), later.get(path)) for path in earlier.keys() | later.keys()]
    pairs = [(old, new) for old, new in pairs if not (old and new and old.version == new.version)]
    texts = patches_of(row for old, new in pairs if old for row in (old, new) if row)
    files = [_whole(new) for old, new in pairs if new and not old]
    return files + [_difference(old, new, texts) for old, new in pairs if old]


def _difference(old: FileChange, new: FileChange | None, texts: dict[int, str]) -> File:
    """With no `new`, the file went back to what it was at approval."""
    file = _whole(new or old)
    file.version = f"{old.version}-{new.version if new else ''}"
    if new is None and old.old_path:
        file.path, file.old_path = old.old_path, old.path
    elif new is None:
        file.status = _UNDONE.get(old.status, file.status)
    elif new.path == old.path and new.status != FileChange.Status.DELETED:
        file.old_path, file.status = "", "added" if old.status == FileChange.Status.DELETED else "modified"
    if file.withheld:
        file.added, file.removed = (None, None) if new else (old.lines_removed, old.lines_added)
    elif not old.withheld:
        patch = patches.between(texts.get(old.pk, ""), texts.get(new.pk, "") if new else "")
        # After a merge the two may have different bases. All of the file's changes are then shown.
        if patch is not None and not (new and old.before != new.before):
            file.loaded, (file.added, file.removed) = patch, patches.counts(patch)
    return file


def _steps_by_moment(plan: Plan) -> dict[int, int]:
    """Each completed step ended a moment. The present one belongs to the step that the agent was told to do next."""
    steps = list(plan.steps.values_list("number", "moment", "status", "depends_on"))
    found = {moment: number for number, moment, _, _ in steps if moment is not None}
    still_open = {number: after for number, _, status, after in steps if status == PlanStep.Status.PENDING}
    if plan.is_open and (number := wording.next_step(still_open, ())) is not None:
        found[plan.moment] = number
    return found


def _steps_by_path(plan: Plan, steps: dict[int, int]) -> dict[str, list[int]]:
    # A version that ends and starts again in one moment is an edit that was undone.
    changes: defaultdict[tuple[str, int], set[str]] = defaultdict(set)
    for path, version, *moments in plan.file_changes.values_list("path", "version", "since", "until"):
        for moment in moments:
            if moment in steps:
                changes[path, moment] ^= {version}
    during = defaultdict(list)
    for (path, moment), versions in sorted(changes.items()):
        if versions:
            during[path].append(steps[moment])
    return during


def _missing(plan: Plan, checkouts: list[Checkout]) -> list[str]:
    if not plan.approved_at:
        return []
    missing = [sentence for checkout in checkouts for sentence in checkout.missing]
    sources = {checkout.source for checkout in checkouts}
    if not (missing or plan.checkout_watched or Checkout.Source.POSTED in sources):
        missing.append(_NO_GIT if sources else _NOTHING_YET if plan.is_open else _NO_HOOK)
    if not all(checkout.settled for checkout in checkouts):
        missing.append("Only a part of the last report of changes has arrived.")
    if plan.open_calls and not plan.is_open:
        missing.append("The plan ended before the hook had reported on its last call, so changes may be missing.")
    if any(checkout.overflowed for checkout in checkouts):
        missing.append(f"More than {limits.CHANGED_FILES:,} files changed, and the rest are not listed.")
    if len(checkouts) > 1 and (rivals := _changed_differently(plan)):
        listed = shortened(", ".join(rivals))
        missing.append(f"Some files differ between this plan's checkouts, and only the newest is shown: {listed}.")
    return list(dict.fromkeys(missing))


def _changed_differently(plan: Plan) -> list[str]:
    versions = defaultdict(set)
    for path, version in plan.file_changes.current().exclude(status="").values_list("path", "version"):
        versions[path].add(version)
    return sorted(path for path, found in versions.items() if len(found) > 1)
