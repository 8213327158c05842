"""A checkout's snapshots, which all the plans that run in it share, and whose work each change is."""

from __future__ import annotations

import json
import os
import sqlite3
import time
from contextlib import closing, contextmanager

from tidepool.hooks import places, repositories
from tidepool.hooks.changes import stores
from tidepool.hooks.changes.calls import Call, stamp
from tidepool.hooks.changes.git import Git, GitFailed, TooSlow, read, write
from tidepool.hooks.changes.ledger import Look
from tidepool.hooks.changes.repository import Repository
from tidepool.hooks.memory import checksum

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    # For these plans and files: the plans that are running, each with those of the files that it names.
    Claims = Callable[[list[str], list[str]], dict[str, list[str]]]

# Contents that no diff needs any more are deleted whenever this much has been stored.
_STORED_BETWEEN_SWEEPS = 2 * 1024 * 1024


@contextmanager
def opened(root: str, deadline: float) -> Iterator[Checkout]:
    """Hooks that run at once take turns. SQLite's lock works on every system, and ends with its process."""
    folder = stores.of_checkout(root).folder
    os.makedirs(folder, mode=0o700, exist_ok=True)
    with closing(sqlite3.connect(os.path.join(folder, "lock"), timeout=max(deadline - time.monotonic(), 0))) as lock:
        try:
            lock.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError as error:
            raise TooSlow from error
        yield Checkout(root, folder, deadline)


def sent_from(root: str, plan: str) -> dict[str, Any]:
    """The plan's files that the server has from this checkout. Reading needs no lock."""
    state = json.loads(read(os.path.join(stores.of_checkout(root).folder, "state")) or "{}")
    return dict(state.get("plans", {}).get(plan, {}).get("sent", ()))


def _touch(plan: dict[str, Any], when: float) -> None:
    """Keep the time of the latest change to the plan's files, which tells whether a check ran before it."""
    plan["touched_at"] = max(plan.get("touched_at", 0), min(when, time.time()))


class Checkout:
    """Nothing counts until `save`, so whatever fails is done again by the next look."""

    def __init__(self, root: str, folder: str, deadline: float) -> None:
        self.root, self._folder, self._deadline = root, folder, deadline
        self._saved = read(os.path.join(folder, "state"))
        self._state: dict[str, Any] = json.loads(self._saved or '{"plans": {}, "repositories": {}}')
        self.plans: dict[str, dict[str, Any]] = self._state["plans"]
        self.repositories: list[Repository] = []

    def join(self, plan: str, since: float, *, visiting: bool = False) -> None:
        """A plan that is `visiting` works elsewhere, and answers here only for what its own calls do."""
        self.plans.setdefault(plan, {"since": since, "visiting": visiting, "unseen": {}, "sent": {}})["visiting"] &= (
            visiting
        )

    def look(self, calls: list[Call], claims: Claims) -> None:
        if not (top := repositories.top_of(self.root)):
            raise GitFailed("it is not a git checkout")
        calls = [call for call in calls if call.plan in self.plans]
        named = {path for call in calls for path in call.named}
        commands = [call.command for call in calls]
        changed: set[str] = set()
        tops = [top]
        for top in tops:
            repository = self._repository(top)
            look = repository.look(min(plan["since"] for plan in self.plans.values()), named, commands)
            owned = self._share_out(repository, look, calls, claims)
            for plan, facts in self.plans.items():
                repository.give(plan, stores.of_plan(plan), facts["since"], look, owned[plan], commands)
                _touch(facts, repository.touched_at(apart_from=look.changes.keys() - owned[plan]))
            changed.update(map(repository.full, look.changes))
            self.repositories.append(repository)
            tops += repository.nested
        for plan in self.plans:
            ended = [call for call in calls if call.plan == plan and call.end and call.home == self.root]
            self._note_unseen(plan, sorted(ended, key=lambda call: call.start), changed)

    def _share_out(self, repository: Repository, look: Look, calls: list[Call], claims: Claims) -> dict[str, set[str]]:
        """The changed files of each plan. A change that could be the work of several is given to each."""
        owners: dict[str, list[str]] = {}
        named = {call: call.named for call in calls} if len(self.plans) > 1 else {}
        for path in look.changes:
            full, when = repository.full(path), repository.changed_at(path)
            running = [call for call in calls if call.could_change(full, when)]
            naming = [call for call in running if full in call.writes] or [
                call for call in running if full in named.get(call, ())
            ]
            plans = {call.plan for call in naming or running} or {
                plan for plan, facts in self.plans.items() if not facts["visiting"] or repository.holds(plan, path)
            }
            owners[path] = [plan for plan in plans if when > self.plans[plan]["since"]]
        if unclear := [path for path, plans in owners.items() if len(plans) > 1]:
            answer = claims(list(self.plans), [repository.full(path) for path in unclear])
            planned = {plan: set(paths) for plan, paths in answer.items()}
            for path in unclear:
                running_plans = [plan for plan in owners[path] if plan in planned]
                owners[path] = (
                    [plan for plan in running_plans if repository.full(path) in planned[plan]]
                    or [plan for plan in running_plans if repository.holds(plan, path)]
                    or running_plans
                    or owners[path]
                )
        return {plan: {path for path, plans in owners.items() if plan in plans} for plan in self.plans}

    def _note_unseen(self, plan: str, calls: list[Call], changed: set[str]) -> None:
        """An ignored file, or one outside the project, is watched from the first call that evidently writes it."""
        unseen = self.plans[plan]["unseen"]
        writes = [each for call in calls for each in call.writes.items()]
        for path, before in dict(reversed(writes)).items():
            if not (path in unseen or path in changed or stamp(path) == before or self._is_watched(plan, path)):
                unseen[path] = before
        # Git shows nothing of a file that came and went between two looks, nor of one that was put back within the
        # second of its last change. Yet a check may have run on it meanwhile.
        gone = [path for path, _ in writes if not stamp(path)]
        put_back = [path for path, before in writes if path not in changed and stamp(path) != before]
        for path in (*unseen, *gone, *put_back):
            if places.is_in(path, self.root):
                _touch(self.plans[plan], self.repositories[0].changed_at(path))

    def _is_watched(self, plan: str, path: str) -> bool:
        root = max((root for root in stores.roots_of(plan) if places.is_in(path, root)), key=len, default="")
        if root != self.root:
            return bool(root)
        holders = [each for each in self.repositories if places.is_in(path, each.git.top)]
        return max(holders, key=lambda each: len(each.git.top)).is_watching(path)

    def files_taken_in_by(self, other: Checkout, plan: str) -> list[str]:
        top = next(iter(self._state["repositories"]), "")
        return other.repositories[0].has_taken_in(self._repository(top), plan) if top else []

    def leave(self, plan: str) -> None:
        self.plans.pop(plan, None)
        for top in self._state["repositories"]:
            self._repository(top).forget(plan)
        self.save()

    def save(self) -> None:
        if (state := json.dumps(self._state).encode()) != self._saved:
            write(os.path.join(self._folder, "state"), state)
            self._saved = state

    def sweep(self, *, now: bool = False) -> None:
        """After `save`: delete the contents that nothing refers to."""
        known = self._state["repositories"]
        if not (now or sum(facts.get("stored_bytes", 0) for facts in known.values()) > _STORED_BETWEEN_SWEEPS):
            return
        for top in [top for top in known if not os.path.exists(os.path.join(top, ".git"))]:
            del known[top]
        needed = {each for top in known for each in self._repository(top).needed_ids()}
        for memory in map(stores.of_plan, self.plans):
            needed.update(entry[7:] for fact in memory.facts("commit-") for entry in json.loads(memory[fact]).values())
        for folder, _, names in os.walk(os.path.join(self._folder, "objects"), topdown=False):
            for name in names:
                if os.path.basename(folder) + name not in needed:
                    os.remove(os.path.join(folder, name))
        for facts in known.values():
            facts["stored_bytes"] = 0
        self.save()

    def _repository(self, top: str) -> Repository:
        # A commit that a plan made in one of its checkouts may be merged in another.
        others = {root for plan in self.plans for root in stores.roots_of(plan)} - {self.root}
        objects = [os.path.join(stores.of_checkout(root).folder, "objects") for root in (self.root, *others)]
        os.makedirs(objects[0], exist_ok=True)
        facts = self._state["repositories"].setdefault(top, {})
        folder = os.path.join(self._folder, f"git-{checksum(top)}")
        return Repository(Git(top, folder, list(filter(os.path.isdir, objects)), facts, self._deadline), self.root)
