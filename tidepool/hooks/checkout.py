"""Snapshots of a git checkout, kept in an index and an object store of our own: the repository is only read."""

from __future__ import annotations

import os
import shutil
import subprocess
import time
from contextlib import suppress

GIT_SECONDS = 8
_OWN_SETTINGS = ("-c", "core.splitIndex=false", "-c", "core.safecrlf=false", "-c", "core.hooksPath=/dev/null")


class GitFailed(Exception):
    """There is no git or no checkout, or a file went while git was reading it."""


class TooSlow(GitFailed):
    """The checkout is too large to look at between two tool calls."""


class Checkout:
    def __init__(self, root: str, store: str) -> None:
        self._root, self._store = root, store
        self._index = os.path.join(store, "index")
        self._deadline = time.monotonic() + GIT_SECONDS
        self._environment = dict(os.environ)

    def snapshot(self, as_of: float | None = None) -> str:
        """The id of a tree of every file that git does not ignore, without the edits made after `as_of`."""
        objects = os.path.join(self._store, "objects")
        index = self._index if os.path.exists(self._index) and not as_of else self._share_objects(objects)
        # Each process works on a copy, so hooks that run at once don't compete for git's lock.
        draft = f"{self._index}.{os.getpid()}"
        self._environment |= {"GIT_OBJECT_DIRECTORY": objects, "GIT_INDEX_FILE": draft}
        with suppress(FileNotFoundError):  # a repository has no index before its first `git add`
            shutil.copy2(index, draft)
        listed = self._git("ls-files", "-z", "--modified", "--others", "--exclude-standard").split(b"\0")
        # A path that ends in a slash is a repository of its own.
        paths = [path for path in listed if path and not path.endswith(b"/")]
        if as_of:
            paths = [path for path in paths if not as_of < self._modified_at(path) <= time.time()]
        if paths:
            update = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
            self._git(*update, given=b"\0".join(paths) + b"\0")
        tree = self._git("write-tree").decode().strip()
        with suppress(FileNotFoundError):
            os.replace(draft, self._index)
        return tree

    def compare(self, before: str, after: str) -> dict[str, dict[str, int]]:
        """After a `snapshot`: line counts by path, for each file that differs. A binary file has none."""
        rows = self._git("diff-tree", "-r", "-z", "--numstat", "--no-renames", "--relative", before, after)
        cells = (row.decode(errors="replace").split("\t", 2) for row in rows.split(b"\0") if row)
        return {
            path: {} if added == "-" else {"added": int(added), "removed": int(removed)}
            for added, removed, path in cells
        }

    def _share_objects(self, objects: str) -> str:
        """Let our store see the repository's objects. Returns its index, to start from."""
        found = self._git("rev-parse", "--git-path", "index", "--git-path", "objects").splitlines()
        index, theirs = (os.path.join(self._root, os.fsdecode(path)) for path in found)
        os.makedirs(self._store, mode=0o700, exist_ok=True)
        os.makedirs(os.path.join(objects, "info"), exist_ok=True)
        with open(os.path.join(objects, "info", "alternates"), "wb") as alternates:
            alternates.write(os.fsencode(theirs))
        return index

    def _modified_at(self, path: bytes) -> float:
        try:
            return os.lstat(os.path.join(os.fsencode(self._root), path)).st_mtime
        except OSError:
            return 0

    def _git(self, *arguments: str, given: bytes = b"") -> bytes:
        try:
            return subprocess.run(
                ["git", *_OWN_SETTINGS, *arguments],
                cwd=self._root,
                env=self._environment,
                input=given,
                capture_output=True,
                check=True,
                timeout=self._deadline - time.monotonic(),
            ).stdout
        except subprocess.TimeoutExpired as error:
            raise TooSlow from error
        except (OSError, ValueError, subprocess.SubprocessError) as error:
            raise GitFailed from error
