"""One plan's changes in one repository: each file as it would be without the plan, and as it is."""

from __future__ import annotations

from tidepool.hooks.changes.git import SUBMODULE, Entries, Git
from tidepool.hooks.changes.history import History, Move, View, is_behind, is_written_here
from tidepool.hooks.changes.merging import carry
from tidepool.hooks.changes.snapshot import Changes, Snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Look:
    """What happened in a repository since the last look."""

    def __init__(self, changes: Changes, before: dict[str, Any], after: dict[str, Any], moves: list[Move]) -> None:
        self.changes, self.before, self.after, self.moves = changes, before, after, moves
        self.unlogged = False  # HEAD moved, and the reflog does not say how
        self.squashed: dict[str, str] = {}  # what `merge --squash` and `cherry-pick -n` have left to be committed


class Ledger:
    def __init__(self, git: Git, snapshot: Snapshot, history: History, facts: dict[str, Any]) -> None:
        self._git, self._snapshot, self._history, self._facts = git, snapshot, history, facts
        self._files: dict[str, list[str]] = facts.setdefault("files", {})
        # For each stash, the changes in it that are not the plan's.
        self._stashed: dict[str, dict[str, list[str]]] = facts.setdefault("stashed", {})

    def take(self, look: Look, own: set[str], commands: list[str]) -> None:
        """`own` are the changed files that the plan answers for, and `commands` those that ran meanwhile."""
        if has_learnt := self._facts.get("commits_known") != len(self._history.known()):
            self._take_in_other_checkouts(look)
        now = {path: new for path, (_, new) in look.changes.items()}
        earlier = {path: self._files.get(path, [old])[0] for path, (old, _) in look.changes.items()}
        base = earlier | {
            path: carry(self._git, old, new, onto=earlier[path])
            for path, (old, new) in look.changes.items()
            if path not in own
        }
        submodules = [path for path in own if now[path].startswith(SUBMODULE)]
        stash_ran = "stash" in " ".join(commands)
        if has_learnt or look.moves or look.before != look.after or submodules or stash_ran:
            self._follow_commits(look, base, bool(commands))
            old, new = self._history.at(look.before), self._history.at(look.after)
            self._facts["view"] = self._history.without_the_plan(look.after["head"])
            self._facts["commits_known"] = len(self._history.known())
            by_git = self._follow_git(look, old, new, earlier, now, stash_ran)
            base |= {path: entry for path, entry in by_git.items() if path in own or path not in look.changes}
            base |= self._moved_by_others(look, new, by_git, own, now)
            # `git submodule update` only catches up with a commit that is already checked out.
            clean = self._history.entries(new, submodules)
            base |= {path: entry for path, entry in clean.items() if entry == now[path]}
            self._note_work_elsewhere(look)
            self._note_brought_in(look, old, new)
        for path, entry in base.items():
            self._put(path, entry, now[path])

    def _put(self, path: str, base: str, now: str) -> None:
        self._files[path] = [base, now]
        if base == now:
            del self._files[path]

    def _take_in_other_checkouts(self, look: Look) -> None:
        """The commit that was checked out here may hold work that the plan did in another checkout."""
        old = View(*self._facts.get("view", (look.before["head"], {})))
        new = self._history.without_the_plan(old.commit)
        paths = {*old.instead, *new.instead}
        before, after = self._history.entries(old, paths), self._history.entries(new, paths)
        for path, entry in self._working(paths).items():
            stood = look.changes[path][0] if path in look.changes else entry
            base = self._files.get(path, [stood])[0]
            self._put(path, carry(self._git, before[path], after[path], onto=base), stood)

    def _follow_commits(self, look: Look, base: Entries, in_a_call: bool) -> None:
        history, head = self._history, look.after["head"]
        was = history.without_the_plan(look.before["head"])

        def with_others_edits(committed: Entries) -> Entries:
            bases = {path: self._files[path][0] for path in committed if path in self._files} | base
            bases |= self._working(set(committed) - set(bases))
            clean = history.entries(was, committed)
            return {path: carry(self._git, clean[path], bases[path], onto=entry) for path, entry in committed.items()}

        for move in look.moves:
            if move is look.moves[0] and self._is_squash(move, look.before["head"]):
                history.note(move.commit, was, with_others_edits)
            # What a person commits on another branch between two calls has never been in this plan's files.
            elif in_a_call or not is_written_here(move) or is_behind(self._git, move.commit, head):
                history.follow(move, with_others_edits, look.squashed)
        if look.unlogged:
            history.note(head, was, with_others_edits)
            self._facts["unlogged"] = True

    def _is_squash(self, move: Move, old_head: str) -> bool:
        """A commit that follows a reset to an earlier one takes the place of those between."""
        return bool(move.after_reset and is_written_here(move) and is_behind(self._git, move.previous, old_head))

    def _follow_git(self, look: Look, old: View, new: View, earlier: Entries, now: Entries, stash_ran: bool) -> Entries:
        """The baseline of each file that a stash or a move of HEAD touched. Adds those that it needs to `now`."""
        git, history = self._git, self._history
        paths = history.differing(old, new) & {*earlier, *self._files, *new.instead}
        before, after, committed = (history.entries(view, paths) for view in (old, new, View(new.commit, {})))
        moved = {path for path in paths if before[path] != after[path]}
        # A file that lies untouched moves only if it already is what the new commit holds, unlike after `reset --soft`.
        untouched = {path: entry for path, entry in self._working(moved - set(now)).items() if entry == committed[path]}
        now |= untouched
        base = earlier | {path: self._files.get(path, [entry])[0] for path, entry in untouched.items()}
        touched = (moved & set(base)) | {path for path in earlier if path in old.instead or path in new.instead} & paths

        stashes, known = look.after["stashes"], look.before["stashes"]
        for stash in [stash for stash in stashes if stash not in known]:
            held = self._in_stash(stash, stashes[stash])
            clean = history.entries(old, held)
            bases = self._working(set(held) - set(base)) | {path: pair[0] for path, pair in self._files.items()} | base
            self._stashed[stash] = {path: [clean[path], bases[path]] for path in held}
            if any(bases[path] != entry for path, (_, entry) in held.items()):
                self._facts.setdefault("own_stashes", []).append(stash)
            base |= {path: clean[path] for path in held if path in earlier}
            touched |= set(held) & set(earlier)
        for path in moved & set(base):
            base[path] = (
                carry(git, before[path], after[path], onto=base[path]) if base[path] != before[path] else after[path]
            )
        for stash, parents in known.items():
            if stash_ran or stash not in stashes:
                held = self._in_stash(stash, parents)
                for path in [path for path in held if path in earlier]:
                    if self._was_applied(held[path], look.changes[path], dropped=stash not in stashes):
                        start, end = self._stashed.get(stash, held).get(path, held[path])
                        base[path] = carry(git, start, end, onto=base[path])
                        touched.add(path)
        for stash in set(self._stashed) - set(stashes):
            del self._stashed[stash]
        return {path: base[path] for path in touched}

    def _moved_by_others(self, look: Look, new: View, by_git: Entries, own: set[str], now: Entries) -> Entries:
        """When another conversation checks out or stashes, the plan's work goes and comes back with it."""
        theirs = [path for path in by_git if path in look.changes and path not in own]
        stashed = {path for held in self._stashed.values() for path in held}
        stashing = look.before["stashes"] != look.after["stashes"]
        committed = self._history.entries(View(look.after["head"], {}), theirs)
        clean = self._history.entries(new, theirs)
        return {
            path: clean[path] if now[path] == committed[path] else by_git[path]
            for path in theirs
            if now[path] == committed[path] or stashing or path in stashed
        }

    def _was_applied(self, stashed: tuple[str, str], change: tuple[str, str], dropped: bool) -> bool:
        before, after = (carry(self._git, *stashed, onto=entry) == entry for entry in change)
        return change[1] == stashed[1] or (after and (dropped or not before))

    def _in_stash(self, stash: str, parents: list[str]) -> Changes:
        held = self._git.between(parents[0], stash) | (self._git.between("", parents[2]) if parents[2:] else {})
        return {path: (self._snapshot.settled(old), self._snapshot.settled(new)) for path, (old, new) in held.items()}

    def _working(self, paths: set[str]) -> Entries:
        return {path: self._snapshot.settled(entry) for path, entry in self._git.in_index(paths).items()}

    def _note_brought_in(self, look: Look, old: View, new: View) -> None:
        """Keep one number for all that git has changed on others' behalf. Going back restores the earlier number."""
        paths = self._history.differing(old, new).intersection(look.changes)
        for entry in (*self._history.entries(old, paths).items(), *self._history.entries(new, paths).items()):
            mark = int(self._git.id_of(ascii(entry).encode()), 16)
            self._facts["brought_in"] = self._facts.get("brought_in", 0) ^ mark

    def _note_work_elsewhere(self, look: Look) -> None:
        branches = {}
        for name, view in self._history.branches_elsewhere(look.after["head"]).items():
            committed = self._history.entries(View(view.commit, {}), view.instead)
            branches[name] = {path: [entry, committed[path]] for path, entry in view.instead.items()}
        stashes = [stash for stash in self._facts.get("own_stashes", ()) if stash in self._stashed]
        self._facts["on_branches"] = {name: files for name, files in branches.items() if files}
        self._facts["in_stashes"] = sorted({path for stash in stashes for path in self._stashed[stash]})
