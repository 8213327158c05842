"""Keeping the server's copy of a plan's diff current. A report costs what it holds, however large the diff is."""

import secrets
from collections.abc import Iterable
from typing import Annotated, Any, Literal

from pydantic import Field

from tidepool.protocol import limits
from tidepool.protocol.secrets import is_secret_file, mask_code
from tidepool.protocol.toolnames import ANY_CLIENT
from workplans.events import updates
from workplans.events.actors import AgentActor
from workplans.events.fingerprints import fingerprint
from workplans.events.log import record
from workplans.evidence import files_state
from workplans.gate import protected_changes
from workplans.models import Checkout, FileChange, Plan, PlanStep
from workplans.plans import coverage, wording
from workplans.sessions.origins import Origin
from workplans.support import patches
from workplans.support.arguments import Arguments, FilePath, Number
from workplans.support.database import BATCH, batches, writing
from workplans.support.paths import Workspace, is_outside, normalised_names, path_key

BlobId = Annotated[str, Field(pattern="^[0-9a-f]*$", max_length=64)]
Mode = Annotated[str, Field(pattern="^[0-7]*$", max_length=6)]
Withheld = FileChange.Withheld

# What events say of a checkout, and of each version of a file.
_CHECKOUT_FIELDS = (
    "source",
    "machine",
    "root",
    "repository",
    "subfolder",
    "missing",
    "settled",
    "base",
    "overflowed",
    "file_count",
    "patch_bytes",
)
_VERSION_FIELDS = (
    *("id", "path", "status", "old_path", "lines_added", "lines_removed", "before", "after", "old_mode", "mode"),
    *("version", "withheld", "patch_bytes"),
)


class ChangedFile(Arguments):
    path: FilePath = Field(description="From the root.")
    status: Literal["added", "modified", "deleted", "renamed"] | None = None
    old_path: FilePath = Field("", description="What a renamed file was called at approval.")
    added: Number | None = None
    removed: Number | None = None
    before: BlobId = Field("", description="Git's id of its content at approval.")
    after: BlobId = Field("", description="Git's id of its content now.")
    old_mode: Mode = Field("", description="Git's mode of the file at approval, if that has changed.")
    mode: Mode = ""
    patch: str | None = Field(None, description="Unified hunks against the file at approval, if code is shared.")
    withheld: Literal["not_shared", "binary", "secret", "too_large", "ignored", "outside"] | None = None
    restored: bool = Field(False, description="It is no longer part of the plan's diff.")


class Delta(Arguments):
    files: list[ChangedFile] = Field(
        [], max_length=limits.PLAN_FILES, description="changed: the files that differ from the last report."
    )
    missing: list[Annotated[str, Field(max_length=limits.PATH_CHARACTERS)]] = Field(
        [], max_length=100, description="changed: sentences that say what can't be seen just now."
    )
    base: BlobId | None = Field(
        None, description="changed: differs whenever a merge or a checkout has changed files outside the plan's diff."
    )
    repository: BlobId = Field("", description="changed: an old commit, by which a clone knows the repository.")
    subfolder: FilePath = Field("", description="changed: where the root is in the repository, if not at its top.")
    settled: bool = Field(True, description="changed: false if more of this report follows.")
    reset: bool = Field(False, description="changed: this replaces all that the checkout has reported.")
    with_step: Number | None = Field(
        None, description="changed: the calls that did this were sent in parallel with the completion of this step."
    )


def note(actor: AgentActor, plan: Plan, origin: Origin, delta: Delta, source: str = Checkout.Source.GIT) -> None:
    rows = rows_of(plan, origin, delta, source)
    coverage.follow_links(actor, plan, origin, [path for row in rows.values() if row for path in row.paths])
    with writing(plan.agent_id):
        plan.refresh_from_db()
        if plan.takes_changes:  # it may have ended while the patches were read
            store(actor, plan, origin, rows, delta, source)


def rows_of(plan: Plan, origin: Origin, delta: Delta, source: str) -> dict[str, FileChange | None]:
    """By path, each file's new row, or None if it has left the diff. Masking takes time, so call it first."""
    workspace = Workspace(origin.checkout)
    return {
        workspace.locate(file.path): None if file.restored else _row(plan, workspace, file, source)
        for file in delta.files
        if not ANY_CLIENT.is_plan_file(workspace.absolute(file.path))
    }


def _row(plan: Plan, workspace: Workspace, file: ChangedFile, source: str) -> FileChange:
    path = workspace.locate(file.path)
    old_path = workspace.locate(file.old_path) if file.old_path else ""
    hunks = patches.only_hunks(file.patch or "")
    withheld = _why_withheld(file, path, old_path, hunks)
    patch = "" if withheld else _masked(hunks, path)
    added, removed = patches.counts(hunks) if hunks and file.added is None else (file.added, file.removed)
    # With nothing to tell one content from another, every report of a file is taken as a change to it.
    is_identified = file.after or file.patch is not None or file.status == "deleted"
    # Git's ids say it all, so a file keeps its version when code starts to be shared.
    has_ids = source == Checkout.Source.GIT and (file.before if file.status == "deleted" else file.after)
    content = [file.before, file.after, "" if has_ids else hunks] if is_identified else secrets.token_hex()
    return FileChange(
        plan=plan,
        path=path,
        path_key=path_key(path),
        status=file.status or "",
        old_path="" if old_path == path else old_path,
        lines_added=added,
        lines_removed=removed,
        version=files_state.checksum(file.status, old_path, file.mode, content),
        withheld=withheld,
        patch=patch,
        patch_bytes=len(patch.encode()),
        **file.model_dump(include={"before", "after", "old_mode", "mode"}),
    )


def _why_withheld(file: ChangedFile, path: str, old_path: str, hunks: str) -> str:
    if is_outside(path):
        return Withheld.OUTSIDE
    if file.withheld:
        return file.withheld
    if is_secret_file(path) or is_secret_file(old_path):
        return Withheld.SECRET
    if file.patch is None:
        return Withheld.NOT_SHARED
    return Withheld.TOO_LARGE if len(hunks.encode()) > limits.PATCH_BYTES else ""


def _masked(hunks: str, path: str) -> str:
    """The lines are masked without their first characters, as the code that they are."""
    lines = hunks.split("\n")
    masked = mask_code("\n".join(line[1:] for line in lines), path).split("\n")
    return "\n".join(line[:1] + rest for line, rest in zip(lines, masked, strict=True))


def _checkout(plan: Plan, origin: Origin, source: str) -> tuple[Checkout, dict[str, Any]]:
    """With its fields as they were, unless it is new. Older hooks name no machine, so an unsaid place matches any."""
    for checkout in plan.checkouts.all():
        places = (checkout.machine, origin.machine), (checkout.root, origin.checkout)
        is_same_kind = (checkout.source == Checkout.Source.POSTED) == (source == Checkout.Source.POSTED)
        if is_same_kind and all(known == said or not (known and said) for known, said in places):
            before = updates.values(checkout, _CHECKOUT_FIELDS)
            checkout.machine, checkout.root = (known or said for known, said in places)
            if source == Checkout.Source.GIT:
                checkout.source = source
            return checkout, before
    return plan.checkouts.create(source=source, machine=origin.machine, root=origin.checkout), {}


def store(
    actor: AgentActor, plan: Plan, origin: Origin, rows: dict[str, FileChange | None], delta: Delta, source: str
) -> None:
    """Inside a transaction."""
    checkout, before = _checkout(plan, origin, source)
    if delta.repository:
        checkout.repository, checkout.subfolder = delta.repository, delta.subfolder
    if delta.reset:
        known = {row.path: row for row in checkout.files.current().defer("patch")}
        rows, checkout.overflowed = {**dict.fromkeys(known), **rows}, False
    else:
        known = {row.path: row for row in current_rows(plan, rows) if row.checkout_id == checkout.pk}
    repeated = {path for path, row in rows.items() if row and path in known and _is_same(known[path], row)}
    gone = [row for path, row in known.items() if path not in repeated]
    moment = plan.moment - _is_late_work(plan, delta.with_step, list(rows))
    _retire(checkout, gone, moment)
    new = _add(checkout, [row for path, row in rows.items() if row and path not in repeated], moment)

    seen = checkout.missing, checkout.settled
    sight = (list(dict.fromkeys(delta.missing)), delta.settled) if source == Checkout.Source.GIT else seen
    is_news = bool(gone or new) or sight != seen
    checkout.missing, checkout.settled = sight
    if delta.base not in (None, checkout.base):  # earlier runs of the checks were on other files
        for base in filter(None, (checkout.base, delta.base)):
            files_state.stir(plan, checkout.pk, base)
        checkout.base = delta.base or ""
        updates.update_plan(actor, plan, files_state=plan.files_state)
    checkout.save()
    altered = updates.differences(before or updates.values(Checkout(), _CHECKOUT_FIELDS), checkout)
    place = {"checkout_id": checkout.pk, "is_new": not before, "checkout": altered}
    if not is_news:
        if altered:
            record(actor, "checkout.updated", plan, **place)
        return
    for row in (*gone, *new):
        if row.withheld != Withheld.OUTSIDE:
            files_state.stir(plan, checkout.pk, row.path, row.version)
    plan.save(update_fields=["files_state"])
    changed = {row.path for row in new}
    restored = sorted({row.path for row in gone} - changed)
    detail = {**place, "files_state": plan.files_state, "versions": [_described(row) for row in new]}
    detail |= {"moment": moment} if moment != plan.moment else {}
    record(actor, "file.changed", plan, files=sorted(changed), restored=restored, missing=checkout.missing, **detail)
    coverage.note_changed(actor, plan, new, gone, source)
    protected_changes.note_under_plan(actor, plan, origin, [path for row in new for path in row.paths])


def _is_same(known: FileChange, row: FileChange) -> bool:
    return (known.version, known.withheld) == (row.version, row.withheld)


def _is_late_work(plan: Plan, step_number: int | None, paths: list[str]) -> bool:
    """Whether these changes belong to the step that has just ended, whose completion overtook them.

    They could also be the start of the next step. If there is one, the files that the two steps name decide.
    """
    step = step_number is not None and plan.steps.filter(number=step_number, moment=plan.moment - 1).first()
    if not step or plan.file_changes.during(plan.moment).exists():
        return False
    pending = plan.steps.filter(status=PlanStep.Status.PENDING)
    following = wording.next_step(dict(pending.values_list("number", "depends_on")), ())

    def names_any(step: PlanStep) -> bool:
        return any(map(Workspace(plan.root).patterns(normalised_names(step.files)).covers, paths))

    return following is None or (names_any(step) and not names_any(pending.get(number=following)))


def _described(row: FileChange) -> dict[str, Any]:
    """Code stays out of the record, which could never let go of it."""
    fields = {**updates.values(row, _VERSION_FIELDS), "patch": fingerprint(row.patch)}
    return {name: value for name, value in fields.items() if value not in ("", None)}


def current_rows(plan: Plan, paths: Iterable[str]) -> list[FileChange]:
    return [
        row
        for keys in batches(map(path_key, paths))
        for row in plan.file_changes.current().defer("patch").filter(path_key__in=keys)
    ]


def _retire(checkout: Checkout, rows: list[FileChange], moment: int) -> None:
    """A version is kept only if a step, the plan or a review ended while it stood."""
    checkout.file_count -= len(rows)
    checkout.patch_bytes -= sum(row.patch_bytes for row in rows if row.since == moment)
    for some in batches(rows):
        FileChange.objects.filter(pk__in=[row.pk for row in some if row.since == moment]).delete()
        FileChange.objects.filter(pk__in=[row.pk for row in some if row.since != moment]).update(until=moment)


def _add(checkout: Checkout, rows: list[FileChange], moment: int) -> list[FileChange]:
    room = max(limits.CHANGED_FILES - checkout.file_count, 0)
    checkout.overflowed |= len(rows) > room
    rows = rows[:room]
    for row in rows:
        row.checkout, row.since = checkout, moment
        if row.patch and checkout.patch_bytes + row.patch_bytes > limits.PLAN_PATCH_BYTES:
            row.patch, row.patch_bytes, row.withheld = "", 0, Withheld.TOO_LARGE
        checkout.patch_bytes += row.patch_bytes
    checkout.file_count += len(rows)
    return FileChange.objects.bulk_create(rows, batch_size=BATCH)
