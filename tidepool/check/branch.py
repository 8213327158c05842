"""What a branch changes, read from its commits alone, whatever git's settings and the files in the folder are."""

import os
import re
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from tempfile import TemporaryDirectory

from tidepool.hooks import repositories
from tidepool.hooks.changes.git import SUBMODULE, Entries, Git, GitFailed, encoded, is_binary, lines, raw_changes, split
from tidepool.protocol.failures import ClientError

Changes = dict[str, tuple[str, str]]  # each file's entry in the base and in the branch

ORDINARY = "100"  # starts the mode of a file that is no link or submodule

_GIT_SECONDS = 3600
_MOST_COMMITS = 1000
_MOST_BASE_COMMITS = 300
_NO_FILTER = ("unspecified", "unset", "set", "lfs")  # the hook knows a file in LFS by what is committed
_RAW = ("--raw", "-z", "-r", "--no-abbrev", "--ignore-submodules=none")
_LOG = ("log", "--format=", "-m", *_RAW)


@contextmanager
def opened(folder: str, base: str) -> Iterator["Branch"]:
    if not (top := repositories.top_of(os.path.realpath(folder))):
        raise ClientError("This folder is not in a git checkout. Run the check in a clone of the repository.")
    with TemporaryDirectory(prefix="tidepool-check-") as scratch:
        try:
            yield Branch(top, scratch, base)
        except GitFailed as error:
            raise ClientError(f"Git could not read the repository: {error}") from error


class Branch:
    def __init__(self, top: str, scratch: str, base: str) -> None:
        self._stores = [os.path.join(scratch, "objects")]
        os.mkdir(self._stores[0])
        self._git = Git(top, scratch, self._stores, {}, time.monotonic() + _GIT_SECONDS)
        self._git.learn_settings()
        if os.path.exists(os.path.join(self._git.facts["common"], "shallow")):
            raise ClientError(
                "This clone is shallow, and the check needs its history. "
                "Run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`."
            )
        self.head = self._commit("HEAD", "Nothing is committed here yet.")
        unknown = f"This clone has no branch, tag or commit named {base!r}. Fetch it, or name it as in origin/main."
        self.start = self._fork_point(base, self._commit(base, unknown))
        self.changes = self._between(self.start, self.head)

    def _commit(self, name: str, problem: str) -> str:
        asking = ("--no-replace-objects", "rev-parse", "--quiet", "--verify", "--end-of-options", f"{name}^{{commit}}")
        found = self._git.theirs(*asking, allow=128).strip()
        if not re.fullmatch("[0-9a-f]+", found):
            raise ClientError(problem)
        return found

    def _fork_point(self, name: str, base: str) -> str:
        found = self._git.ours("merge-base", "--all", base, self.head, allow=1).split()
        if not found:
            raise ClientError(f"HEAD and {name} have no commit in common. Name the branch that this one came from.")
        if len(found) > 1:  # against any one of them, a change could hide
            raise ClientError(f"HEAD and {name} have several merge bases. Merge {name} into the branch, or rebase it.")
        return found[0]

    def _between(self, old: str, new: str) -> Changes:
        return raw_changes(self._git.ours("diff-tree", *_RAW, "--no-renames", old, new))

    def inside_submodule(self, path: str) -> Changes:
        """The files that differ between a submodule's two commits. Empty unless it is checked out with both."""
        entries, folder = self.changes[path], os.path.join(self._git.top, path)
        if not (all(entry.startswith(SUBMODULE) for entry in entries) and repositories.git_folder(folder)):
            return {}
        self._stores.append(os.path.join(repositories.shared_git_folder(folder), "objects"))
        old, new = (entry[7:] for entry in entries)
        if len(self.find([old, new], "commit")) < 2:
            return {}
        return {f"{path}/{name}": pair for name, pair in self._between(old, new).items()}

    def through_filters(self, paths: Iterable[str]) -> Changes:
        """Those that pass through a filter, as they would lie in the folder. That is how a reviewer saw them."""
        paths = [path for path in paths if path in self.changes]
        cells = split(self._git.ours("check-attr", "-z", "--stdin", "filter", given=lines(paths, "\0")))
        filtered = (path for path, name in zip(cells[::3], cells[2::3], strict=True) if name not in _NO_FILTER)

        def in_folder(path: str, entry: str) -> str:
            if not entry.startswith(ORDINARY):
                return entry
            text = self._git.theirs("--no-replace-objects", "cat-file", "--filters", f"--path={path}", entry[7:])
            return entry[:7] + self.id_of(encoded(text))

        return {
            path: (in_folder(path, self.changes[path][0]), in_folder(path, self.changes[path][1])) for path in filtered
        }

    def unchanged(self, paths: Iterable[str]) -> Entries:
        return self._git.in_commit(self.start, paths)

    def find(self, names: Iterable[str], kind: str) -> dict[str, str]:
        """The whole id of each of these objects that the clone has. An id may be given cut short."""
        names = [name for name in set(names) if re.fullmatch("[0-9a-f]{4,64}", name)]
        rows = self._git.ours("cat-file", "--batch-check", given=lines(names)).splitlines() if names else []
        return {name: row.split()[0] for name, row in zip(names, rows, strict=True) if row.split()[1] == kind}

    def texts(self, ids: Iterable[str]) -> dict[str, bytes]:
        """Without those that are missing, binary or too large."""
        found = self._git.texts(f"100644 {each}" for each in ids if each)
        return {entry[7:]: text for entry, text in found.items() if text is not None and not is_binary(text)}

    def id_of(self, text: bytes) -> str:
        return self._git.id_of(text)

    @cached_property
    def own_versions(self) -> dict[str, list[str]]:
        """The contents that each file has had in the branch's commits, newest first."""
        return self._versions(f"-{_MOST_COMMITS}", f"{self.start}..{self.head}")

    @cached_property
    def earlier_versions(self) -> dict[str, list[str]]:
        """The same for the latest commits of the base."""
        return self._versions(f"-{_MOST_BASE_COMMITS}", "--first-parent", self.start)

    def _versions(self, *commits: str) -> dict[str, list[str]]:
        cells = split(self._git.ours(*_LOG, "--no-renames", *commits, "--"))
        versions: defaultdict[str, dict[str, None]] = defaultdict(dict)
        for row, path in zip(cells[::2], cells[1::2], strict=True):
            versions[path] |= dict.fromkeys(each for each in reversed(row.split()[2:4]) if each.strip("0"))
        return {path: list(ids) for path, ids in versions.items()}

    def renamed_in_base(self) -> dict[str, str]:
        """The files that the base's latest commits renamed: each former name, with the name now."""
        # Given to `log`, the limit would count only the commits that rename something.
        commits = self._git.ours("rev-list", f"-{_MOST_BASE_COMMITS}", "--first-parent", self.start, "--")
        renames = ("-M", "--diff-filter=R", "--first-parent", "--no-walk=unsorted", "--stdin", "--")
        cells = split(self._git.ours(*_LOG, *renames, given=commits))
        now: dict[str, str] = {}
        for old, new in zip(cells[1::3], cells[2::3], strict=True):
            now.setdefault(old, now.get(new, new))
        taken_again = self.unchanged(now)
        return {old: new for old, new in now.items() if not taken_again[old]}
