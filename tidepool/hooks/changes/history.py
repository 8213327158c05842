"""What git did in a repository between two looks, and what each commit would hold without a plan's work.

A merge, a rebase or a checkout changes files too, and that is not the plan's doing. So a plan's baseline moves with
them: by the difference between the old and the new commit, each taken without the plan's own work.
"""

from __future__ import annotations

import json
import os
import re
from collections import namedtuple

from tidepool.hooks.changes.git import Entries, Git, lines
from tidepool.hooks.changes.merging import carry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from tidepool.hooks.memory import Memory

# One line of the reflog: HEAD went from `previous` to `commit`.
Move = namedtuple("Move", "commit parents time message previous after_reset")
# A commit's files, with the entries in `instead` in place of its own.
View = namedtuple("View", "commit instead")

_MOST_MOVES = 1000
_MOST_STASHES = 20
_MOST_ANCESTORS = 1000
_LOG = ("log", "--no-show-signature", "--no-notes", "--encoding=UTF-8", "--date=unix")
_WRITTEN_HERE = r"(commit( \((initial|amend)\))?|revert|am):"
_COPIED = r"(cherry-pick|rebase|.*? \((cherry-pick|pick|continue|reword|edit|fixup|squash)\)): (?!fast-forward$)"
_MERGED = r".*? \(merge\):|.*: Merge made by"
_BY_HAND = r"commit|.*? \(continue\):"
_SQUASH_OR_PICK = r"\bgit +(merge|pull|cherry-pick) ([^;&|()<>\n]*)"


def read_position(git: Git) -> dict[str, Any]:
    """The commit that is checked out, any that is being merged or picked into it, and the stashes."""
    names = ("HEAD", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD", "refs/stash")
    rows = git.theirs("cat-file", "--batch-check=%(objectname)", given=lines(names)).splitlines()
    head, merging, picking, rebasing, stash = ("" if " " in row else row for row in rows)
    folders = (os.path.join(git.facts["git_dir"], name) for name in ("rebase-merge", "rebase-apply"))
    picking = picking or (rebasing if any(map(os.path.isdir, folders)) else "")
    stashes = {move.commit: move.parents for move in read_moves(git, "refs/stash")[-_MOST_STASHES:]} if stash else {}
    return {"head": head, "merging": merging, "picking": picking, "stashes": stashes}


def read_squashed(git: Git, commands: list[str]) -> dict[str, str]:
    """The commits that `merge --squash` and `cherry-pick -n` brought in, each with the name of that command.

    Git keeps no record of these, so they are read from the commands.
    """
    squashed: dict[str, str] = {}
    for verb, arguments in re.findall(_SQUASH_OR_PICK, "\n".join(commands)):
        words = [word.strip("'\"") for word in arguments.split()]
        names = ["FETCH_HEAD"] if verb == "pull" else [word for word in words if not word.startswith("-")]
        if {"-n", "--no-commit"}.intersection(words) if verb == "cherry-pick" else "--squash" in words:
            listing = ("rev-list", "--ignore-missing", "--no-walk", "--reverse", *names, "--")
            squashed |= dict.fromkeys(git.theirs(*listing, allow=129).split(), verb)
    return squashed


def has_squash_under_way(git: Git) -> bool:
    """Git keeps a message for the commit until that is made, or the changes are thrown away."""
    return any(os.path.exists(os.path.join(git.facts["git_dir"], name)) for name in ("SQUASH_MSG", "MERGE_MSG"))


def read_moves(git: Git, ref: str = "HEAD") -> list[Move]:
    """The oldest first."""
    log = git.theirs(*_LOG, "-g", f"-{_MOST_MOVES}", "--format=%H%x00%P%x00%gd%x00%gs", ref, "--")
    moves: list[Move] = []
    for row in reversed(log.split("\n")[:-1]):
        commit, parents, selector, message = row.split("\0")
        time = int(selector.rpartition("{")[2][:-1])
        previous, after_reset = (moves[-1].commit, moves[-1].message.startswith("reset:")) if moves else ("", False)
        moves.append(Move(commit, parents.split(), time, message, previous, after_reset))
    return moves


def old_commit(git: Git, head: str) -> str:
    """One that every clone has, whatever is rebased later: the first, unless finding that would take long."""
    return git.theirs("rev-list", "--first-parent", f"-{_MOST_ANCESTORS}", head, "--").split()[-1] if head else ""


def is_behind(git: Git, commit: str, head: str) -> bool:
    """Whether `head` is this commit, or follows from it."""
    return bool(commit and head) and git.theirs("merge-base", commit, head, allow=128).strip() == commit


def is_written_here(move: Move) -> bool:
    return bool(re.match(_WRITTEN_HERE, move.message))


class History:
    """A repository's commits as they would be without one plan's work. The plan's checkouts share what is learnt."""

    def __init__(self, git: Git, memory: Memory, settled: Callable[[str], str]) -> None:
        self._git, self._memory, self._settled = git, memory, settled
        self._views: dict[str, View] = {}

    def entries(self, view: View, paths: Iterable[str]) -> Entries:
        found = self._git.in_commit(view.commit, paths)
        return {path: self._settled(view.instead.get(path, entry)) for path, entry in found.items()}

    def differing(self, one: View, other: View) -> set[str]:
        return {*self._git.between(one.commit, other.commit), *one.instead, *other.instead}

    def at(self, position: dict[str, Any]) -> View:
        """What the folder would hold there, a merge or a pick that is under way included."""
        head = position["head"]
        view = self._with(position.get("squashed", {}), self.without_the_plan(head))
        if position["merging"]:
            return self._merged(head, view, position["merging"], self._merge_base(head, position["merging"]))
        if position["picking"]:
            return self._merged(head, view, position["picking"], self._parent(position["picking"]))
        return view

    def without_the_plan(self, commit: str) -> View:
        if known := commit and self._memory[f"commit-{commit}"]:
            return View(commit, json.loads(known))
        if commit not in self._views:
            view = View(commit, {})
            for tip in self._latest_known(commit):
                own = self.without_the_plan(tip)
                real, later = self.entries(View(tip, {}), own.instead), self.entries(view, own.instead)
                for path, entry in own.instead.items():
                    view.instead[path] = carry(self._git, real[path], later[path], onto=entry)
            self._views[commit] = view
        return self._views[commit]

    def follow(self, move: Move, uncommitted: Callable[[Entries], Entries], squashed: dict[str, str]) -> None:
        """Learn about a commit that was made in this checkout.

        `uncommitted` adds others' edits that it took along, and `squashed` are the commits that it may hold.
        """
        parent = move.parents[0] if move.parents else ""
        by_hand = bool(re.match(_BY_HAND, move.message))
        if is_written_here(move):
            view = self.without_the_plan(move.previous if "(amend)" in move.message else parent)
            is_source = any(is_behind(self._git, move.commit, commit) for commit in squashed)
            if squashed and not is_source and self._holds(move.commit, view, fuller := self._with(squashed, view)):
                view = fuller
        elif not (by_hand or self.known()):
            return  # git made it alone, from commits that hold none of the plan's work
        elif len(move.parents) > 1 and re.match(_MERGED, move.message):
            view = self.without_the_plan(parent)
            for other in move.parents[1:]:
                view = self._merged(parent, view, other, self._merge_base(parent, other))
        elif not re.match(_COPIED, move.message):
            return
        elif move.previous and parent != move.previous:  # folded into the commit before it
            view = self.without_the_plan(move.previous)
        elif original := self._original(move):
            view = self._merged(parent, self.without_the_plan(parent), original, self._parent(original))
        elif by_hand:
            view = self.without_the_plan(parent)
        else:
            return
        self.note(move.commit, view, uncommitted if is_written_here(move) else None)

    def note(self, commit: str, view: View, uncommitted: Callable[[Entries], Entries] | None) -> None:
        """Without the plan's work, `commit` would hold what `view` does."""
        committed = self._git.between(view.commit, commit)
        entries = self.entries(view, {*committed, *view.instead})
        if uncommitted:
            entries |= uncommitted({path: entries[path] for path in committed})
        real = self.entries(View(commit, {}), entries)
        instead = {path: entry for path, entry in entries.items() if entry != real[path]}
        self._memory[f"commit-{commit}"] = json.dumps(instead)
        self._views.clear()

    def branches_elsewhere(self, head: str) -> dict[str, View]:
        """The local branches that end in the plan's work and are not part of `head`."""
        if not (head and (known := self.known())):
            return {}
        listing = ("for-each-ref", f"--no-merged={head}", "--format=%(objectname) %(refname:short)", "refs/heads")
        tips = (row.split(" ", 1) for row in self._git.theirs(*listing).splitlines())
        return {name: self.without_the_plan(tip) for tip, name in tips if tip in known}

    def _with(self, squashed: dict[str, str], view: View) -> View:
        for commit, verb in squashed.items() if view.commit else ():
            start = self._parent(commit) if verb == "cherry-pick" else self._merge_base(view.commit, commit)
            view = self._merged(view.commit, view, commit, start)
        return view

    def _holds(self, commit: str, view: View, fuller: View) -> bool:
        """Whether the commit changes each file that `fuller` does. If not, it came before the squash."""
        before, after = self.entries(view, fuller.instead), self.entries(fuller, fuller.instead)
        return {path for path in after if before[path] != after[path]} <= set(self._git.between(view.commit, commit))

    def _merged(self, head: str, ours: View, other: str, ancestor: str) -> View:
        old, new = self.without_the_plan(ancestor), self.without_the_plan(other)
        paths = self.differing(old, new)
        before, after, onto = (self.entries(view, paths) for view in (old, new, ours))
        merged = {path: carry(self._git, before[path], after[path], onto[path], marking=True) for path in paths}
        return View(head, ours.instead | merged)

    def known(self) -> list[str]:
        """The commits that were made under the plan."""
        return [fact.removeprefix("commit-") for fact in self._memory.facts("commit-")]

    def _latest_known(self, commit: str) -> list[str]:
        """Of the commits with the plan's work that lead up to this one, those that no other of them follows."""
        if not (commit and (known := self.known())):
            return []
        rows = self._git.theirs("cat-file", "--batch-check=%(objectname)", given=lines(known)).splitlines()
        here = {row for row in rows if " " not in row}
        apart = self._git.theirs("rev-list", "--stdin", given=lines([*here, f"^{commit}"])).split()
        behind = sorted(here.difference(apart))
        return self._git.theirs("merge-base", "--independent", *behind).split() if behind else []

    def _original(self, move: Move) -> str:
        """The commit that this one was picked from. A copy keeps its author and the time when it was written."""
        form = "--format=%H %at %ae%x00%s"
        author, _, subject = self._git.theirs(*_LOG, "-1", form, move.commit, "--").partition(" ")[2].partition("\0")
        everywhere = ("--ignore-missing", "--all", "--reflog", "FETCH_HEAD", f"^{move.commit}")
        log = self._git.theirs(*_LOG, form, f"--since=@{int(author.split()[0]) - 1} +0000", *everywhere, "--")
        rows = (row.partition(" ") for row in log.split("\n"))
        found = {commit: rest for commit, _, rest in rows if rest.startswith(f"{author}\0")}
        if len(found) > 1:
            paths, known = self._paths_of(move.commit), self.known()
            alike = [commit for commit, rest in found.items() if f"{rest}\n".endswith(f"\0{subject}")] or list(found)
            return max(alike, key=lambda commit: (self._paths_of(commit) == paths, commit in known))
        return next(iter(found), "")

    def _paths_of(self, commit: str) -> set[str]:
        return set(self._git.between(self._parent(commit), commit))

    def _parent(self, commit: str) -> str:
        return self._git.theirs("rev-parse", "--quiet", "--verify", f"{commit}^", allow=1).strip()

    def _merge_base(self, one: str, other: str) -> str:
        return self._git.theirs("merge-base", one, other, allow=1).strip()
