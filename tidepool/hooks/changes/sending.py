"""Telling the server how a plan's diff differs from what it last acknowledged."""

from __future__ import annotations

import json
import os

from tidepool.hooks import places
from tidepool.hooks.changes import stores
from tidepool.hooks.changes.calls import stamp
from tidepool.hooks.changes.checkout import Checkout, sent_from
from tidepool.hooks.changes.git import SUBMODULE, readable_name
from tidepool.hooks.changes.merging import carry
from tidepool.hooks.memory import checksum
from tidepool.protocol import limits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from tidepool.hooks.session import Session

_REQUEST_BYTES = limits.BODY_BYTES // 4
_REQUEST_FILES = 1000
_WORK_IS_GONE = "The folder no longer holds this plan's changes, so they are shown as they were last seen."
_OTHER_WORK = (
    "This plan's work is in a stash or on another branch, and is shown as it was last seen. "
    "The folder has other changes to its files, which are not shown."
)


def send(session: Session, checkout: Checkout, plan: str, *, again: bool, closing: bool, step: int | None) -> None:
    """With `again` the server hears even that nothing changed. `step` was completed in parallel with the changes."""
    facts = checkout.plans[plan]
    if checkout.root == session.root:
        facts.pop("handed_on", None)
    is_in_review = plan == session.memory["in_review"]
    versions, files = _differences(checkout, plan, session.shares_code, closing and not is_in_review)
    # Another checkout of the same repository would say the same.
    missing = _elsewhere(checkout, plan, versions) if checkout.root == session.root else []
    if is_in_review and _keep_the_result(session, checkout, plan, versions, missing):
        return
    facts.pop("is_away", None)
    if any(repository.lacks_a_reflog(plan) for repository in checkout.repositories):
        missing.append("Git keeps no reflog here, so files that a merge or a checkout changed may be listed as well.")
    brought_in = [repository.brought_in(plan) for repository in checkout.repositories]
    base = checksum(str(sum(brought_in))) if any(brought_in) else ""
    if files or again or facts.get("missing") != missing or facts.get("base", "") != base:
        _deliver(session, checkout, facts, versions, files, missing, base, step)


def _keep_the_result(
    session: Session, checkout: Checkout, plan: str, versions: dict[str, Any], hidden: list[str]
) -> bool:
    """After completion the folder may go on to other work. Returns whether it has, so that the diff stays as it is."""
    facts = checkout.plans[plan]
    said = facts.get("missing") or []
    in_git = {name: version for name, version in facts["sent"].items() if isinstance(version, list)}
    has_left = bool(in_git) and _with_old_names(versions).isdisjoint(in_git)
    is_put_away = any(paths for each in checkout.repositories for paths in each.work_elsewhere(plan).values())
    is_still_away = facts.get("is_away") and is_put_away and not _is_back(checkout, in_git, versions)
    facts["is_away"] = bool(has_left or is_still_away or set(hidden) - set(said))
    checkout.save()
    missing = [sentence for sentence in said if sentence not in (_WORK_IS_GONE, _OTHER_WORK)]
    if has_left and not is_put_away:
        missing.append(_WORK_IS_GONE)
    elif any(versions.get(name, version) != version for name, version in in_git.items()):
        missing.append(_OTHER_WORK)
    if facts["is_away"] and missing != said:
        _deliver(session, checkout, facts, {}, {}, missing, facts.get("base"))
    return bool(facts["is_away"])


def _is_back(checkout: Checkout, sent: dict[str, list[Any]], versions: dict[str, Any]) -> bool:
    """Whether the folder's changes include all that was sent, as after `git stash apply` or a cherry-pick."""
    git = checkout.repositories[0].git
    for name, (_, old, new, _) in sent.items():
        if not isinstance(now := versions.get(name), list):
            return False
        is_in_base, is_in_file = (carry(git, old, new, onto=entry) == entry for entry in now[1:3])
        if now[1:3] != [old, new] and (is_in_base or not is_in_file):
            return False
    return True


def hand_on(session: Session, earlier: Checkout, current: Checkout, plan: str) -> None:
    """Work that has been merged from another checkout into the session's own is from then on reported only there."""
    facts = earlier.plans.get(plan, {})
    sent = facts.get("sent", {})
    if names := [name for path in earlier.files_taken_in_by(current, plan) if (name := _name(earlier, path)) in sent]:
        facts.setdefault("handed_on", {}).update((name, sent[name] or facts["handed_on"].get(name)) for name in names)
        _deliver(session, earlier, facts, {}, {name: _restored(name) for name in names}, [], facts.get("base"))


def _deliver(
    session: Session,
    checkout: Checkout,
    facts: dict[str, Any],
    versions: dict[str, Any],
    files: dict[str, dict[str, Any]],
    missing: list[str],
    base: str | None,
    step: int | None = None,
) -> None:
    sent = facts["sent"]
    is_first = "missing" not in facts
    # An answer may be lost after the server has acted, so until it comes nothing is known of these files.
    sent |= dict.fromkeys(files)
    facts["base"] = None
    identity = checkout.repositories[0].identity() if checkout.repositories else {}
    checkout.save()
    requests = list(_in_requests(files))
    for paths in requests:
        place = {"reset": is_first and paths is requests[0], "settled": paths is requests[-1], "base": base}
        found = {"files": [files[path] for path in paths], "missing": missing, "with_step": step}
        session.report("changed", folder=checkout.root, **found, **place, **identity)
        facts["missing"], facts["base"] = missing if place["settled"] else None, base
        for path in paths:
            sent[path] = versions.get(path)
            if path not in versions:
                del sent[path]
        checkout.save()


def doubt(checkout: Checkout, plan: str, paths: list[str]) -> None:
    """While git could not look, the server took the write tools' word for these files."""
    checkout.plans[plan]["sent"] |= {_name(checkout, path): None for path in paths if places.is_in(path, checkout.root)}


def _differences(
    checkout: Checkout, plan: str, sharing: bool, closing: bool
) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """By name: the version of every file in the diff, and what to send of those that the server lacks."""
    sent, handed_on = checkout.plans[plan]["sent"], checkout.plans[plan].get("handed_on", {})
    versions: dict[str, Any] = {}
    files: dict[str, dict[str, Any]] = {}
    for repository in reversed(checkout.repositories):
        unsent = {}
        for path, found in repository.files_of(plan, closing=closing).items():
            name, version = _name(checkout, repository.full(path)), [*found, sharing]
            # A submodule's own files say more than the id of its commit.
            has_files = found[2].startswith(SUBMODULE) and any(other.startswith(f"{name}/") for other in versions)
            if not has_files and handed_on.get(name) != version:
                versions[name] = version
                if sent.get(name) != version:
                    unsent[path] = found
        for path, file in repository.describe(unsent, sharing=sharing).items():
            name, old_name = (each and _name(checkout, repository.full(each)) for each in (path, unsent[path][0]))
            files[name] = {"path": readable_name(name), "old_path": readable_name(old_name), **file}
    for path, before in checkout.plans[plan]["unseen"].items():
        name = _name(checkout, path)
        if (now := stamp(path)) != before and name not in versions:
            versions[name] = now
            if sent.get(name) != now:
                files[name] = {
                    "path": readable_name(name),
                    "status": "added" if not before else "modified" if now else "deleted",
                    "after": now and checksum(now),
                    "withheld": "ignored" if places.is_in(path, checkout.root) else "outside",
                }
    files |= {name: _restored(name) for name in sent if name not in versions}
    return versions, files


def _name(checkout: Checkout, path: str) -> str:
    return path.removeprefix(checkout.root + os.sep).replace(os.sep, "/")


def _restored(name: str) -> dict[str, Any]:
    return {"path": readable_name(name), "restored": True}


def _elsewhere(checkout: Checkout, plan: str, versions: dict[str, Any]) -> list[str]:
    shown = _with_old_names(versions)
    hidden = {
        place: names
        for repository in checkout.repositories
        for place, paths in repository.work_elsewhere(plan).items()
        if (names := {_name(checkout, repository.full(path)) for path in paths} - shown)
    }
    if hidden:
        for root in set(stores.roots_of(plan)) - {checkout.root}:
            shown |= _with_old_names(sent_from(root, plan))
    return [
        f"Some of this plan's work is {readable_name(place)} and not in the folder, so it is not shown."
        for place, names in list(hidden.items())[:10]
        if names - shown
    ]


def _with_old_names(versions: dict[str, Any]) -> set[str]:
    return {*versions, *(version[0] for version in versions.values() if isinstance(version, list))}


def _in_requests(files: dict[str, dict[str, Any]]) -> Iterator[list[str]]:
    paths: list[str] = []
    size = 0
    for path, file in files.items():
        length = len(json.dumps(file))
        if paths and (size + length > _REQUEST_BYTES or len(paths) == _REQUEST_FILES):
            yield paths
            paths, size = [], 0
        paths.append(path)
        size += length
    yield paths
