"""One repository of a checkout: its own, a submodule's, or one that was cloned into it."""

from __future__ import annotations

import os
import time

from tidepool.hooks.changes import history, patches
from tidepool.hooks.changes.calls import stamp
from tidepool.hooks.changes.git import SUBMODULE, Git, readable_name, split
from tidepool.hooks.changes.ledger import Ledger, Look
from tidepool.hooks.changes.snapshot import Snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from tidepool.hooks.memory import Memory

# While none of these changes, git has done nothing in the repository.
_OF_THE_CHECKOUT = ("HEAD", "logs/HEAD", "index", "MERGE_HEAD", "reftable/tables.list", "info/sparse-checkout")
_OF_THE_REPOSITORY = ("logs/refs/stash", "config", "info/exclude", "info/attributes", "packed-refs")


class Repository:
    def __init__(self, git: Git, root: str) -> None:
        self.git, self.facts = git, git.facts
        self._scope = os.path.relpath(root, git.top) if len(root) > len(git.top) else "."
        self._snapshot = Snapshot(git, self._scope)
        self._plans: dict[str, dict[str, Any]] = git.facts.setdefault("plans", {})

    def full(self, path: str) -> str:
        return os.path.join(self.git.top, path)

    def changed_at(self, path: str) -> float:
        return self._snapshot.changed_at(path)

    def touched_at(self, *, apart_from: set[str]) -> float:
        """The latest time at which a file that the look examined was touched."""
        return max((when for path, when in self._snapshot.touched.items() if path not in apart_from), default=0)

    def holds(self, plan: str, path: str) -> bool:
        return path in self._plans.get(plan, {}).get("files", ())

    @property
    def nested(self) -> list[str]:
        return [self.full(path) for path in self.facts["nested"] if os.path.exists(self.full(f"{path}/.git"))]

    def look(self, since: float, named: set[str], commands: list[str]) -> Look:
        """The first look starts from the commit that was checked out at `since`. `named` are words of the calls."""
        git, facts, started = self.git, self.facts, time.time()
        inside = git.top + os.sep
        self._snapshot.secrets.learn(path.removeprefix(inside) for path in named if os.path.isfile(path))
        before = facts.get("position")
        if before and self._stamps() == facts["stamps"]:
            look = Look(self._snapshot.next(False, facts["looked_at"]), before, before, [])
        else:
            git.learn_settings()
            facts["stamps"] = self._stamps()
            after = history.read_position(git)
            moves = history.read_moves(git) if after["head"] else []
            if before:
                changes, seen = self._snapshot.next(True, facts["looked_at"]), {*facts["seen"], before["head"]}
            else:
                before = after | {"head": _head_at(since, moves, after["head"])}
                changes = self._snapshot.first(before["head"])
                seen = {before["head"], *(move.commit for move in moves if move.time <= since)}
            look = Look(changes, before, after, _first_visits(moves, seen))
            look.squashed = before.get("squashed", {}) | history.read_squashed(git, commands)
            if look.squashed and history.has_squash_under_way(git):
                after["squashed"] = look.squashed
            facts["position"], facts["seen"] = after, [move.commit for move in moves]
            look.unlogged = after["head"] not in ("", before["head"], *facts["seen"][-1:])
        facts["looked_at"] = started
        return look

    def give(self, plan: str, memory: Memory, since: float, look: Look, own: set[str], commands: list[str]) -> None:
        if plan not in self._plans:
            look = Look(look.changes, look.before, look.after, [move for move in look.moves if move.time > since])
        commits = history.History(self.git, memory, self._snapshot.settled)
        Ledger(self.git, self._snapshot, commits, self._plans.setdefault(plan, {})).take(look, own, commands)

    def forget(self, plan: str) -> None:
        self._plans.pop(plan, None)

    def files_of(self, plan: str, *, closing: bool) -> patches.Files:
        facts, ignored = self._plans[plan], set(self.facts.get("ignored", ()))
        files = facts["files"]
        if closing and not files and len(facts["on_branches"]) == 1:
            (files,) = facts["on_branches"].values()  # the agent committed its work, and went back to another branch
        start = "" if self._scope == "." else f"{self._scope}/"
        ledger = {path: pair for path, pair in files.items() if path.startswith(start) and path not in ignored}
        return patches.with_renames(self.git, ledger, facts)

    def describe(self, files: patches.Files, *, sharing: bool) -> dict[str, dict[str, Any]]:
        return patches.describe(self.git, self._snapshot, files, sharing=sharing)

    def work_elsewhere(self, plan: str) -> dict[str, list[str]]:
        """Where the plan has work that is not in the folder, with the files of each place."""
        facts = self._plans[plan]
        places = {f"on the branch {name}": list(files) for name, files in facts["on_branches"].items()}
        return places | {"in a stash": facts["in_stashes"]}

    def identity(self) -> dict[str, str]:
        """What lets `tidepool check` find the plan's files in another clone."""
        if not self.facts.get("old_commit"):
            self.facts["old_commit"] = history.old_commit(self.git, self.facts["position"]["head"])
        subfolder = "" if self._scope == "." else readable_name(self._scope.replace(os.sep, "/"))
        return {"repository": self.facts["old_commit"], "subfolder": subfolder}

    def brought_in(self, plan: str) -> int:
        return int(self._plans[plan].get("brought_in", 0))

    def lacks_a_reflog(self, plan: str) -> bool:
        return "unlogged" in self._plans[plan]

    def has_taken_in(self, other: Repository, plan: str) -> list[str]:
        """The plan's files in another checkout that are committed there, if this one has that commit."""
        head = other.facts.get("position", {}).get("head", "")
        if plan not in other._plans or not history.is_behind(self.git, head, self.facts["position"]["head"]):
            return []
        files = other._plans[plan]["files"]
        committed = self.git.in_commit(head, files)
        is_gone = not os.path.isdir(other.git.top)
        return [other.full(path) for path, (_, entry) in files.items() if is_gone or entry == committed[path]]

    def is_watching(self, full: str) -> bool:
        path = os.path.relpath(full, self.git.top).replace(os.sep, "/")
        is_ignored = self.git.theirs("check-ignore", "-z", "--stdin", given=f"./{path}\0", allow=128)
        return not (is_ignored or path.startswith(".git/"))

    def needed_ids(self) -> set[str]:
        """Of the contents that the next look may compare with."""
        ids = {row.split()[1] for row in split(self.git.ours("ls-files", "-z", "--stage"))}
        for facts in self._plans.values():
            for files in (facts["files"], *facts["stashed"].values(), *facts["on_branches"].values()):
                ids.update(entry[7:] for pair in files.values() for entry in pair if not entry.startswith(SUBMODULE))
        return ids

    def _stamps(self) -> list[str]:
        own = (os.path.join(self.facts["git_dir"], name) for name in _OF_THE_CHECKOUT)
        return list(map(stamp, [*own, *(os.path.join(self.facts["common"], name) for name in _OF_THE_REPOSITORY)]))


def _head_at(moment: float, moves: list[history.Move], head: str) -> str:
    earlier = [move for move in moves if move.time <= moment]
    if len(earlier) == len(moves):
        return head
    if earlier:
        return str(earlier[-1].commit)
    first = moves[0]  # the checkout is younger than that
    return str(next(iter(first.parents), "") if history.is_written_here(first) else first.commit)


def _first_visits(moves: list[history.Move], seen: set[str]) -> list[history.Move]:
    first: dict[str, history.Move] = {}
    for move in moves:
        if move.commit not in seen:
            first.setdefault(move.commit, move)
    return list(first.values())
