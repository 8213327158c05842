"""The files that a plan names, and changes to those that it doesn't."""

from collections.abc import Collection, Iterable

from workplans.events.actors import Actor
from workplans.events.log import record
from workplans.models import Checkout, Deviation, FileChange, Plan
from workplans.sessions.origins import Origin
from workplans.support.database import BATCH, batches, writing
from workplans.support.paths import Patterns, Workspace, is_catch_all, normalised_names, path_key

# Each completes a sentence that starts with the file's path.
_UNNAMED = ", and the plan does not name it."
_HOW: dict[str, str] = {
    Checkout.Source.GIT: "changed in the checkout",
    Checkout.Source.TOOLS: "written",
    Checkout.Source.POSTED: "changed, by the agent's own diff",
}
_ASKED = "The agent asked to write "


def names(plan: Plan) -> list[str]:
    return list(plan.files.values_list("path", flat=True))


def named(plan: Plan) -> Patterns | None:
    """What the plan names, also through links. None for a Markdown plan in which no file was found."""
    paths = [path for pair in plan.files.values_list("path", "real_path") for path in pair if path]
    workspace = Workspace(plan.root)
    return workspace.patterns(paths, but=struck(plan, workspace)) if paths or not plan.from_markdown else None


def follow_links(actor: Actor, plan: Plan, origin: Origin, located: list[str]) -> None:
    """Learn which files the plan's names mean: once, and again whenever a changed file seems to be unplanned."""
    if origin.links is None or not located or (patterns := named(plan)) is None:
        return
    if all(map(patterns.covers, located)) and not plan.files.filter(real_path=None).exists():
        return
    files = list(plan.files.all())
    meant = origin.relinked([file.path for file in files], origin.checkout)
    real = {path: Workspace(origin.checkout).locate(target) for path, target in meant.items()}
    if any(file.real_path != real.get(file.path, "") for file in files):
        with writing(plan.agent_id):
            plan.files.update(real_path="")
            for path, real_path in real.items():
                plan.files.filter(path=path).update(real_path=real_path)
            record(actor, "links.updated", plan, real_paths=real)


def unplanned(plans: list[Plan], origin: Origin, located: list[str]) -> list[str]:
    """Those that none of the plans names. Links are followed only for a path that seems unplanned without them."""
    listed = [name for plan in plans for name in names(plan)]
    as_written = origin.workspace.patterns(listed)
    if located := [path for path in located if not as_written.covers(path)]:
        as_meant = origin.patterns(listed, origin.checkout)
        return [path for path in located if not as_meant.covers(path)]
    return []


def withheld(plan: Plan, workspace: Workspace) -> Patterns:
    """What pending and rejected modifications name."""
    undecided = plan.deviations.filter(status__in=[Deviation.Status.PENDING, Deviation.Status.REJECTED])
    listed = undecided.values_list("files", flat=True)
    return workspace.patterns(normalised_names(path for paths in listed for path in paths))


def note_asked(actor: Actor, plan: Plan, paths: list[str]) -> None:
    """The gate passed a write to these unplanned files, and nothing may ever say whether it happened."""
    if plan.from_markdown and not plan.files.exists():
        return  # with no list to go by, every write would count
    standing = {path for path, deviation in _deviations(plan, paths).items() if deviation.applies}
    if new := [path for path in paths if path not in standing]:
        with writing(plan.agent_id):
            plan.refresh_from_db()
            _record(actor, plan, new, None)


def withdraw_asked(actor: Actor, plan: Plan) -> None:
    """Inside a transaction, for a plan whose hook would have seen these writes."""
    unplanned_files = plan.deviations.filter(kind=Deviation.Kind.UNPLANNED_FILE, description__startswith=_ASKED)
    _withdraw(actor, plan, filter(_was_only_asked, unplanned_files), "it was never written")


def _was_only_asked(deviation: Deviation) -> bool:
    return deviation.description == _description(deviation.files[0], None)


def note_changed(actor: Actor, plan: Plan, new: list[FileChange], gone: list[FileChange], source: str) -> None:
    """Inside a transaction: these versions have entered the plan's diff, and these have left it."""
    if (patterns := named(plan)) is None:
        return
    entered = dict.fromkeys(path for row in new for path in row.paths)
    _record(actor, plan, [path for path in entered if not patterns.covers(path)], _HOW[source])
    left = _deviations(plan, {path for row in gone for path in row.paths if path not in entered})
    for keys in batches(map(path_key, list(left))):
        for path in plan.file_changes.current().filter(path_key__in=keys).values_list("path", flat=True):
            left.pop(path, None)  # another checkout has changed it too
    _withdraw(actor, plan, left.values(), "it is no longer changed")


def reconsider(actor: Actor, plan: Plan) -> None:
    """Inside a transaction, after the plan's list of files has changed."""
    if (patterns := named(plan)) is None:
        return
    standing = plan.deviations.filter(kind=Deviation.Kind.UNPLANNED_FILE)
    _withdraw(actor, plan, [each for each in standing if patterns.covers(each.files[0])], "the plan now names it")
    for checkout in plan.checkouts.all():
        note_changed(actor, plan, list(checkout.files.current().defer("patch")), [], checkout.source)


def _deviations(plan: Plan, paths: Iterable[str]) -> dict[str, Deviation]:
    keyed = batches(map(path_key, paths))
    return {each.files[0]: each for keys in keyed for each in plan.deviations.filter(path_key__in=keys).order_by()}


def _description(path: str, how: str | None) -> str:
    return f"{path} was {how}{_UNNAMED}" if how else f"{_ASKED}{path}{_UNNAMED}"


def _record(actor: Actor, plan: Plan, paths: Collection[str], how: str | None) -> None:
    """A file has one Deviation, which comes back if it applies again. With no `how`, the agent only asked."""
    known = _deviations(plan, paths)
    new = [path for path in paths if path not in known or not known[path].applies]
    confirmed = [path for path, each in known.items() if how and each.applies and _was_only_asked(each)]
    revised = [each for each in known.values() if not each.applies] + [known[path] for path in confirmed]
    for deviation in revised:
        deviation.status, deviation.description = Deviation.Status.RECORDED, _description(deviation.files[0], how)
    Deviation.objects.bulk_update(revised, ["status", "description"], batch_size=BATCH)
    kind = Deviation.Kind.UNPLANNED_FILE
    Deviation.objects.bulk_create(
        Deviation(plan=plan, kind=kind, files=[path], path_key=path_key(path), description=_description(path, how))
        for path in new
        if path not in known
    )
    if confirmed:
        record(actor, "unplanned_files.updated", plan, files=confirmed, how=how)
    if new:
        record(actor, "file.unplanned", plan, files=new, how=how or "asked for")


def _withdraw(actor: Actor, plan: Plan, deviations: Iterable[Deviation], why: str) -> None:
    if standing := [deviation for deviation in deviations if deviation.applies]:
        for ids in batches(deviation.pk for deviation in standing):
            Deviation.objects.filter(pk__in=ids).update(status=Deviation.Status.WITHDRAWN)
        record(actor, "file.unplanned_withdrawn", plan, files=sorted(each.files[0] for each in standing), why=why)


def struck(plan: Plan, workspace: Workspace) -> Patterns:
    """What a reviewer's edits took out of the plan. Taking out a catch-all such as `.` forbids nothing."""
    return workspace.patterns(path for path in plan.struck_files if not is_catch_all(workspace.locate_named(path)))


def still_struck(plans: list[Plan], workspace: Workspace, located: list[str]) -> list[str]:
    """A wider folder or glob does not bring back what was struck by name."""
    if not (taken_out := [struck(plan, workspace) for plan in plans if plan.struck_files]):
        return []
    kept = [workspace.patterns(names(plan), but=struck(plan, workspace)) for plan in plans]
    found = (path for path in located if any(each.covers(path) for each in taken_out))
    return [path for path in found if not any(each.covers(path) for each in kept)]
