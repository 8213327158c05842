"""Finding the plans whose changes, one after the other, lead from a file in the base to that file in the branch.

Until a rebase, the ids say so alone. After one, the branch's edits are made in the version that a plan started from,
and must give exactly the version that it ended with.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import pairwise, product
from typing import NamedTuple

from tidepool.check.branch import Branch, Changes
from tidepool.check.records import Change
from tidepool.check.texts import Texts

# For one file: how many plans, and how many versions in the branch and in the base, a search tries.
_MOST_STARTS = 20
_MOST_OWN_VERSIONS = 20
_MOST_EARLIER_VERSIONS = 10
_FILES_READ_AT_ONCE = 500

Proof = tuple[Change, ...]


class Version(NamedTuple):
    path: str
    mode: str = ""
    content: str = ""  # git's id, and empty for no file

    @classmethod
    def of(cls, path: str, entry: str) -> "Version":
        return cls(path, entry[:6], entry[7:])


def find(
    branch: Branch, files: Changes, wanted: set[str], changes: list[Change], texts: dict[str, bytes]
) -> dict[str, Proof]:
    """For the `wanted` files that these changes account for. Each way is tried only where cheaper ones fail."""
    groups = [group for group in _by_file(changes) if not wanted.isdisjoint(_paths(group))]
    unchanged = branch.unchanged({path for group in groups for path in _paths(group)} - files.keys())
    entries = files | {path: (entry, entry) for path, entry in unchanged.items()}
    searches = [_Search(branch, group, entries, texts) for group in groups]
    proofs: dict[str, Proof] = {}
    ways = (_Search.across_rebases, _Search.through_commits, _Search.with_lost_versions, _Search.in_one_folder)
    for widen in (None, *ways):
        searches = [search for search in searches if (wanted & search.paths) - proofs.keys()]
        for first in range(0, len(searches), _FILES_READ_AT_ONCE):
            some = searches[first : first + _FILES_READ_AT_ONCE]
            read = branch.texts(name for search in some for name in widen(search)) if widen else {}
            for search in some:
                proofs = search.run(read) | proofs
    return {path: proof for path, proof in proofs.items() if path in wanted}


def _paths(changes: Iterable[Change]) -> set[str]:
    return {path for change in changes for path in (change.source, change.path)}


def _by_file(changes: list[Change]) -> list[list[Change]]:
    """A file's changes, under all the names that it has had."""
    names = {path: {path} for path in _paths(changes)}
    for change in changes:
        if names[change.source] is not names[change.path]:
            joined = names[change.source] | names[change.path]
            names |= dict.fromkeys(joined, joined)
    groups = defaultdict(list)
    for change in changes:
        if change.is_known:
            groups[id(names[change.path])].append(change)
    return list(groups.values())


class _Search:
    """For one file."""

    def __init__(self, branch: Branch, changes: list[Change], entries: Changes, texts: dict[str, bytes]) -> None:
        self._branch, self._changes, self._sent_texts, self.paths = branch, changes, texts, _paths(changes)
        self._base, self._head = (
            {path: Version.of(path, entries[path][side]) for path in self.paths} for side in (0, 1)
        )
        edits = [change for change in reversed(changes) if change.before and change.after not in ("", change.before)]
        self._starts = list(dict.fromkeys((change.source, change.before) for change in edits))[:_MOST_STARTS]
        self._goals: set[tuple[str, str]] = set()  # the paths and contents that a rebased change may lead to
        self._earlier: list[str] = []
        self._needed: set[str] = set()
        self._texts = Texts(branch.id_of, {})

    # Each of these four widens the search, and returns the contents that it now needs.

    def across_rebases(self) -> set[str]:
        self._goals |= {(path, head.content) for path, head in self._head.items() if head.content}
        return self._need(version.content for version in self._base.values())

    def through_commits(self) -> set[str]:
        """For plans with a rebase between them, or that ran side by side."""
        if len(self._changes) > 1:
            for path in self.paths:
                self._goals |= {(path, each) for each in self._branch.own_versions.get(path, [])[:_MOST_OWN_VERSIONS]}
        return self._need(())

    def with_lost_versions(self) -> set[str]:
        """A plan may have started from a commit that has itself been rebased since, and is in no clone."""
        if self._lost():
            for path in self.paths:
                self._earlier += self._branch.earlier_versions.get(path, [])[:_MOST_EARLIER_VERSIONS]
        return self._need(self._earlier)

    def in_one_folder(self) -> set[str]:
        """Plans that share a folder each start from the base with the others' edits, which no commit has."""
        for path in self.paths:
            if len(self._changes) > 1 and (lost := self._lost()):
                parts = self._texts.keep_parts(self._base[path].content, self._head[path].content, lost)
                self._goals |= {(path, part) for part in parts}
        return set()

    def _need(self, contents: Iterable[str]) -> set[str]:
        if self._starts:
            self._needed |= {*contents, *(content for _, content in (*self._starts, *self._goals))}
        return self._needed

    def _lost(self) -> set[str]:
        return {content for _, content in self._starts if content not in self._texts}

    def run(self, read: dict[str, bytes]) -> dict[str, Proof]:
        for texts in (read, self._sent_texts):
            self._texts.add({name: texts[name] for name in self._needed if name in texts})
        self._recover()
        exactly = cache(lambda start: self._reach(start, self._exact_steps))

        def steps(version: Version) -> Iterator[tuple[Version, Proof]]:
            yield from self._exact_steps(version)
            for path, content in self._starts:
                if path == version.path and content != version.content:
                    yield from self._rebased_steps(version, content, exactly(version._replace(content=content)))

        reached = {path: self._reach(base, steps) for path, base in self._base.items()}
        return {path: proof for path in self.paths if (proof := self._proof(path, reached))}

    def _recover(self) -> None:
        """Make a change of the base or of the branch in an earlier version. The id shows whether that is a lost one."""
        own = product((base.content for base in self._base.values()), (content for _, content in self._goals))
        landed = ((old, new) for new, old in pairwise(self._earlier))
        for (old, new), onto in product([*own, *landed], self._earlier):
            if (lost := self._lost()) and self._texts.carried(old, new, onto) in lost:
                self._texts.keep_carried(old, new, onto)

    def _reach(
        self, start: Version, steps: Callable[[Version], Iterator[tuple[Version, Proof]]]
    ) -> dict[Version, Proof]:
        reached: dict[Version, Proof] = {start: ()}
        waiting = [start]
        for version in waiting:
            for result, proof in steps(version):
                if result not in reached:
                    reached[result] = reached[version] + proof
                    waiting.append(result)
        return reached

    def _exact_steps(self, version: Version) -> Iterator[tuple[Version, Proof]]:
        for change in reversed(self._changes):
            keeps_content = bool(version.content) and change.before == change.after
            if change.source == version.path and (change.before == version.content or keeps_content):
                content = version.content if keeps_content else change.after
                yield Version(change.path, content and (change.mode or version.mode), content), (change,)
                if change.path != change.source:
                    yield Version(change.source), (change,)

    def _rebased_steps(
        self, version: Version, start: str, ends: dict[Version, Proof]
    ) -> Iterator[tuple[Version, Proof]]:
        """`ends` are what the plans made of `start`."""
        for path, goal in self._goals:
            carried = goal != version.content and self._texts.carried(version.content, goal, onto=start)
            for end, proof in ends.items() if carried and carried != start else ():
                if (end.path, end.content) == (path, carried):
                    self._texts.keep_carried(version.content, goal, onto=start)
                    # Lines that were accepted once, and are there already, may not be added a second time.
                    if not self._texts.holds(version.content, start, end.content):
                        yield end._replace(content=goal), proof
                        if path != version.path:
                            yield Version(version.path), proof

    def _proof(self, path: str, reached: dict[str, dict[Version, Proof]]) -> Proof:
        """A rename counts only as a whole. Half of one would be a copy or a deletion, which nobody saw."""
        head, others = self._head[path], sorted(self.paths - {path})
        if head.content and (proof := reached[path].get(head)):
            return proof
        if not head.content:
            for name in (path, *others):
                end = self._head[name]
                if (proof := reached[path].get(end)) and (end.content or not proof[-1].after):
                    return proof
        elif Version(path) in reached[path]:
            for other in others:
                is_copy = self._base[other].content and self._base[other] == self._head[other]
                if not is_copy and (proof := reached[other].get(head)):
                    return reached[path][Version(path)] + proof
        return ()
