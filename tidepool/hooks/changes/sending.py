"""Telling the server how a plan's diff differs from what it last acknowledged."""

from __future__ import annotations

import hashlib
import json
import os

from tidepool.hooks import places
from tidepool.hooks.changes.calls import stamp
from tidepool.hooks.changes.git import SUBMODULE, readable_name
from tidepool.protocol import limits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from tidepool.hooks.changes.checkout import Checkout
    from tidepool.hooks.session import Session

_REQUEST_BYTES = limits.BODY_BYTES // 4
_REQUEST_FILES = 1000


def send(session: Session, checkout: Checkout, plan: str, *, again: bool, shown: set[str]) -> None:
    """With `again` the server hears even that nothing changed. `shown` has the files of the plan's other checkouts."""
    facts = checkout.plans[plan]
    sent: dict[str, Any] = facts.setdefault("sent", {})
    versions, files = _differences(checkout, plan, sent, session.shares_code)
    missing = _elsewhere(checkout, plan, shown)
    shown.update(versions)
    is_first = "missing" not in facts
    if not (files or again or facts.get("missing") != missing):
        checkout.save()
        return
    # An answer may be lost after the server has acted, so until it comes nothing is known of these files.
    sent |= dict.fromkeys(files)
    checkout.save()
    requests = list(_in_requests(files))
    for paths in requests:
        place = {"reset": is_first and paths is requests[0], "settled": paths is requests[-1]}
        session.report("changed", folder=checkout.root, files=[files[path] for path in paths], missing=missing, **place)
        facts["missing"] = missing if place["settled"] else None
        for path in paths:
            sent[path] = versions.get(path)
            if path not in versions:
                del sent[path]
        checkout.save()


def doubt(checkout: Checkout, plan: str, paths: list[str]) -> None:
    """While git could not look, the server took the write tools' word for these files."""
    for path in paths:
        if places.is_in(path, checkout.root):
            checkout.plans[plan].setdefault("sent", {})[os.path.relpath(path, checkout.root).replace(os.sep, "/")] = (
                None
            )


def _differences(
    checkout: Checkout, plan: str, sent: dict[str, Any], sharing: bool
) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """By path from the root: the version of every file in the diff, and what to send of those that the server lacks."""
    versions: dict[str, Any] = {}
    files: dict[str, dict[str, Any]] = {}
    start = len(os.path.join(checkout.root, ""))
    for repository in reversed(checkout.repositories):
        found = repository.files_of(plan)
        names = {path: repository.full(path)[start:].replace(os.sep, "/") for path in found}
        for path, (_, _, entry) in list(found.items()):
            # A submodule's own files say more than the id of its commit.
            if entry.startswith(SUBMODULE) and any(name.startswith(f"{names[path]}/") for name in versions):
                del found[path]
        versions |= {names[path]: [*version, sharing] for path, version in found.items()}
        unsent = {path: version for path, version in found.items() if sent.get(names[path]) != versions[names[path]]}
        for path, file in repository.describe(unsent, sharing=sharing).items():
            old_path = found[path][0] and repository.full(found[path][0])[start:].replace(os.sep, "/")
            files[names[path]] = {"path": readable_name(names[path]), "old_path": readable_name(old_path), **file}
    for path, before in checkout.plans[plan]["unseen"].items():
        is_inside = places.is_in(path, checkout.root)
        name = (path[start:] if is_inside else path).replace(os.sep, "/")
        if (now := stamp(path)) != before and name not in versions:
            versions[name] = now
            if sent.get(name) != now:
                files[name] = {
                    "path": readable_name(name),
                    "status": "added" if not before else "modified" if now else "deleted",
                    "after": now and hashlib.sha1(now.encode(), usedforsecurity=False).hexdigest(),
                    "withheld": "ignored" if is_inside else "outside",
                }
    files |= {name: {"path": readable_name(name), "restored": True} for name in sent if name not in versions}
    return versions, files


def _elsewhere(checkout: Checkout, plan: str, shown: set[str]) -> list[str]:
    return [
        f"Some of this plan's work is {readable_name(place)} and not in the folder, so it is not shown."
        for repository in checkout.repositories
        for place, paths in repository.work_elsewhere(plan).items()
        if set(paths) - shown
    ][:10]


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
