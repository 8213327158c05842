"""Replaying what a hook saw: changed files, runs of commands, and writes that the plan did not allow."""

from workplans.audit.replay.ledger import MAY_BE_GONE, UNKNOWN, Ledger
from workplans.audit.replay.replaying import Fact, replays
from workplans.models import Checkout, CommandRun, Comment, Deviation, FileChange, Plan, TriedRun
from workplans.support.paths import path_key


@replays("file.changed")
def _files_changed(ledger: Ledger, event: Fact) -> None:
    if "versions" not in event.detail:
        _files_changed_in_0_1(ledger, event)
        return
    _checkout_updated(ledger, event)
    plan = ledger.get(Plan, id=event.plan_id)
    ledger.change(plan, files_state=event.detail["files_state"])
    place = {"plan_id": event.plan_id, "checkout_id": event.detail["checkout_id"]}
    moment = event.detail.get("moment", plan["moment"])
    for path in (*event.detail["files"], *event.detail["restored"]):
        # The version before is kept only if a step or a review ended while it stood.
        ledger.delete(FileChange, **place, path=path, until=None, since=moment)
        ledger.update(FileChange, {**place, "path": path, "until": None}, until=moment)
    for version in event.detail["versions"]:
        ledger.append(FileChange, **place, **version, path_key=path_key(version["path"]), since=moment)


def _files_changed_in_0_1(ledger: Ledger, event: Fact) -> None:
    """It gave only names, and did not say when a file was put back. The upgrade gave the files a checkout."""
    unsaid = dict.fromkeys(("checkout_id", "lines_added", "lines_removed", "version", "until"), UNKNOWN)
    known = {"plan_id": event.plan_id, "withheld": "not_shared", MAY_BE_GONE: True}
    for path in event.detail["files"]:
        ledger.put(FileChange, **known, **unsaid, path=path, path_key=path_key(path))
    unsaid = dict.fromkeys(("source", "root", "file_count"), UNKNOWN)
    ledger.put(Checkout, plan_id=event.plan_id, **unsaid, **{MAY_BE_GONE: True})


@replays("checkout.updated")
def _checkout_updated(ledger: Ledger, event: Fact) -> None:
    which, fields = {"plan_id": event.plan_id, "id": event.detail["checkout_id"]}, event.detail["checkout"]
    checkout = ledger.first(Checkout, **which)
    if not checkout and not event.detail["is_new"]:  # the one that the upgrade made
        checkout = ledger.get(Checkout, plan_id=event.plan_id, **{MAY_BE_GONE: True})
    if checkout:
        ledger.change(checkout, **which, **fields, **{MAY_BE_GONE: False})
    else:
        ledger.append(Checkout, **which, **fields)


@replays("plan.patches_deleted")
def _patches_deleted(ledger: Ledger, event: Fact) -> None:
    for change in [each for each in ledger.rows(FileChange, plan_id=event.plan_id) if each["patch_bytes"]]:
        ledger.change(change, patch="", patch_bytes=0, withheld="expired")
    ledger.update(Checkout, {"plan_id": event.plan_id}, patch_bytes=0)
    for comment in [each for each in ledger.rows(Comment, plan_id=event.plan_id) if each["path"]]:
        ledger.change(comment, quote="")


@replays("command.observed", "runs.updated")
def _command_ran(ledger: Ledger, event: Fact) -> None:
    ledger.append(
        CommandRun,
        plan_id=event.plan_id,
        files_state=event.detail.get("files_state", UNKNOWN),
        at=event.at,
        **event.given("id", "command", "folder", "root", "succeeded"),
    )


@replays("command.tried")
def _command_tried(ledger: Ledger, event: Fact) -> None:
    """Its text may hold a secret, so the record has it only once it has been cut down to an outline."""
    whose = {"session__key": event.detail["session"], "plan_id": event.plan_id}
    fields = event.given("id", "folder", "root", "succeeded")
    ledger.put(TriedRun, **whose, **fields, command=UNKNOWN, at=event.at)


@replays("tried_runs.updated")
def _tried_runs_updated(ledger: Ledger, event: Fact) -> None:
    for number in event.detail["ids"]:
        if event.detail.get("deleted"):
            ledger.delete(TriedRun, id=number)
        else:
            ledger.update(TriedRun, {"id": number}, **event.given("plan_id", "command", "is_outlined"))


@replays("file.unplanned", "unplanned_files.updated")
def _unplanned(ledger: Ledger, event: Fact) -> None:
    how = event.detail["how"]
    for path in event.detail["files"]:
        what = f"The agent asked to write {path}" if how == "asked for" else f"{path} was {how}"
        fields = {"status": "recorded", "description": f"{what}, and the plan does not name it."}
        if known := ledger.first(Deviation, **_unplanned_file(event, path)):
            ledger.change(known, **fields)
        else:
            ledger.put(Deviation, **_unplanned_file(event, path), **fields, files=[path], created_at=event.at)


@replays("file.unplanned_withdrawn")
def _unplanned_withdrawn(ledger: Ledger, event: Fact) -> None:
    for path in event.detail["files"]:
        ledger.update(Deviation, _unplanned_file(event, path), status="withdrawn")


def _unplanned_file(event: Fact, path: str) -> dict[str, object]:
    return {"plan_id": event.plan_id, "kind": "unplanned_file", "path_key": path_key(path)}


@replays("gate.bypassed", "file.protected_changed", "file.changed_while_held")
def _breached(ledger: Ledger, event: Fact) -> None:
    kind = "changed_while_held" if event.action == "file.changed_while_held" else "unapproved_write"
    for each in event.detail["deviations"]:
        fields = {name: each[name] for name in ("id", "description", "files")}
        ledger.append(Deviation, plan_id=event.plan_id, kind=kind, **fields, created_at=event.at)
        if each["breached"]:
            ledger.update(Plan, {"id": event.plan_id}, breached=True)
