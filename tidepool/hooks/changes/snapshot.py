"""Which files of one repository have changed since the last look. Our index is the snapshot of how they stood."""

from __future__ import annotations

import os
import stat
from itertools import pairwise

from tidepool.hooks.changes.git import (
    SUBMODULE,
    Entries,
    Git,
    encoded,
    is_binary,
    lines,
    raw_changes,
    read,
    split,
    write,
)
from tidepool.hooks.changes.secret_files import SecretFiles
from tidepool.protocol import limits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

Changes = dict[str, tuple[str, str]]  # each file's entry before and after

# One look reads no more than this. Any other file is known by its size and its time alone.
_MOST_FILES_READ = 10_000
_MOST_BYTES_READ = 256 * 1024 * 1024
_ENCRYPTING_FILTERS = ("crypt", "secret", "sops", "vault")


class Snapshot:
    def __init__(self, git: Git, scope: str) -> None:
        """`scope` is the project's folder within the repository, or "." for all of it."""
        self._git, self._facts, self._scope = git, git.facts, scope
        self.secrets = SecretFiles(git.top, git.facts)
        # A file that goes through a filter has one id as it is committed, and another as it lies in the folder.
        self._same_as: dict[str, str] = git.facts.setdefault("same_as", {})
        # Why the contents of an id were not kept.
        self.unkept: dict[str, str] = git.facts.setdefault("unkept", {})
        # When each file that this look examined was last touched, even if it has its old contents again.
        self.touched: dict[str, float] = {}
        self._is_draft = False
        self._gone: set[str] = set()  # git calls a file deleted also if a link has replaced its folder

    def first(self, start: str) -> Changes:
        """How the files differ from the commit `start`."""
        git = self._git
        self._draft_from(os.path.join(self._facts["git_dir"], "index"))
        rows = [(row[0], row[2:8], row.partition("\t")[2]) for row in self._list("--stage", "-v")]
        self._flag("--no-assume-unchanged", [path for tag, _, path in rows if tag.islower()])
        if not os.path.exists(os.path.join(self._facts["git_dir"], "info", "sparse-checkout")):
            self._flag("--no-skip-worktree", [path for tag, _, path in rows if tag in "Ss"])
        tracked = [path for _, _, path in rows]
        self._facts["nested"] = [path for _, mode, path in rows if mode == SUBMODULE]
        self.secrets.learn([*tracked, *self._list("--others", "--ignored", "--exclude-standard", "--directory")])
        filtered = [path for path, name in self._filters(tracked).items() if name != "lfs"]
        self._take_in(git.in_index(filtered) | self._suspects(), git_moved=True)
        compare = ("diff-index", "-z", "--cached", "--no-renames", git.tree(start), "--", self._scope)
        return self._real(raw_changes(git.ours(*compare)))

    def next(self, git_moved: bool, last_look: float) -> Changes:
        suspects = self._suspects()
        if git_moved:
            suspects = self._follow_sparse_checkout(suspects)
        if git_moved or any(os.path.basename(path) == ".gitignore" for path in suspects):
            ignored = ("--cached", "--ignored", "--exclude-standard")
            tracked = set(split(self._git.theirs("ls-files", "-z", *ignored, "--", self._scope)))
            known = set(self._list(*ignored))
            self._facts["ignored"] = sorted(known - tracked)
            suspects |= {path: "" for path in tracked - known if os.path.lexists(self._full(path))}
        changes = self._real(self._take_in(suspects, git_moved))
        # A file that an edit of .gitignore brings to light is not new. The clock that dates files runs a little late.
        return {
            path: (old, new)
            for path, (old, new) in changes.items()
            if old or new.startswith(SUBMODULE) or self._born_at(path) > last_look - 2
        }

    def settled(self, entry: str) -> str:
        """The one entry that stands for these contents, whichever side of a filter they were read on."""
        return entry[:7] + self._same_as.get(entry[7:], entry[7:])

    def changed_at(self, path: str) -> float:
        """For a file that is gone, the latest that it can have gone."""
        try:
            return os.lstat(self._full(path)).st_ctime
        except (OSError, ValueError):
            return self.changed_at(os.path.dirname(path)) if path else 0

    def _born_at(self, path: str) -> float:
        """Moving a folder leaves the times of its files alone, so its own time counts too."""
        parent = os.path.dirname(path)
        return max(self.changed_at(path), self._born_at(parent) if parent else 0)

    def _real(self, changes: Changes) -> Changes:
        pairs = ((path, self.settled(old), self.settled(new)) for path, (old, new) in changes.items())
        return {path: (old, new) for path, old, new in pairs if old != new}

    def _suspects(self) -> Entries:
        """The files that may have changed, each with its entry at the last look."""
        differing, others = self._git.ours_at_once(
            ("diff-files", "-z", "--ignore-submodules=dirty", "--", self._scope),
            ("ls-files", "-z", "--others", "--exclude-standard", "--", self._scope),
        )
        changes = raw_changes(differing)
        self._gone = {path for path, (old, new) in changes.items() if old and not new}
        untracked = [path.removesuffix("/") for path in split(others)]
        return dict.fromkeys(untracked, "") | {path: old for path, (old, _) in changes.items()}

    def _follow_sparse_checkout(self, suspects: Entries) -> Entries:
        """A file that git leaves out of the folder is not deleted: it is whatever the repository's index says."""
        if not os.path.exists(os.path.join(self._facts["git_dir"], "info", "sparse-checkout")):
            return suspects
        rows = split(self._git.theirs("ls-files", "-z", "--stage", "-t", "--", self._scope))
        flagged = {row.partition("\t")[2]: row[2:] for row in rows if row[0] == "S"}
        absent = {path: row for path, row in flagged.items() if not os.path.lexists(self._full(path))}
        self._update("--index-info", given=absent.values())
        self._flag("--skip-worktree", list(absent))
        return {path: old for path, old in suspects.items() if path not in absent}

    def _take_in(self, suspects: Entries, git_moved: bool) -> Changes:
        """Bring the index up to date for these files, and keep the contents that a patch may need."""
        git = self._git
        self.secrets.learn(suspects)
        to_read, stated = self._sort_out(suspects)
        self._update("--index-info", given=[f"{new or '0 ' + git.id_of(b'')}\t{path}" for path, new in stated.items()])
        self._update("--add", "--remove", "--replace", "--info-only", "--stdin", given=to_read)
        now = git.in_index(to_read) | stated
        changed = [path for path in to_read if now[path] and now[path][7:] != suspects[path][7:]]
        filters = self._filters(changed)
        if not all(suspects[path] for path in changed):
            self.secrets.learn_again()
        for path in changed:
            self._keep(path, now[path], is_new=not suspects[path], filter_name=filters.get(path, ""))
        if git_moved:
            self._match_filtered({path: now[path] for path, name in filters.items() if name != "lfs"})
        self.touched = {path: self.changed_at(path) for path in now}
        return {path: (suspects[path], new) for path, new in now.items()}

    def _sort_out(self, suspects: Entries) -> tuple[list[str], Entries]:
        """The files to read, and the new entries of those that need no reading."""
        stated: Entries = {}
        files = []
        for path, old in suspects.items():
            try:
                found = os.lstat(self._full(path))
            except OSError:
                found = None
            if found and stat.S_ISDIR(found.st_mode) and os.path.exists(self._full(f"{path}/.git")):
                stated[path] = self._nested(path)
            elif found and stat.S_IFMT(found.st_mode) in (stat.S_IFREG, stat.S_IFLNK) and path not in self._gone:
                files.append((not old, found.st_size, path, found))
            else:
                stated[path] = ""
        to_read: list[str] = []
        room = _MOST_BYTES_READ
        for _, size, path, found in sorted(files):
            by_its_time = self._git.id_of(b"%d bytes at %d" % (size, found.st_mtime_ns))
            if by_its_time == suspects[path][7:]:
                continue
            readable = stat.S_ISLNK(found.st_mode) or os.access(self._full(path), os.R_OK)
            if readable and size <= room and len(to_read) < _MOST_FILES_READ:
                room -= size
                to_read.append(path)
            else:
                stated[path] = f"100644 {by_its_time}"
        return to_read, {path: new for path, new in stated.items() if new or suspects[path] or path in self._gone}

    def _nested(self, path: str) -> str:
        """The entry of a repository inside this one. A worktree is a checkout of its own, and has none."""
        if b"/worktrees/" in read(self._full(f"{path}/.git")).rpartition(b"/modules/")[2] and not self._is_known(path):
            return ""
        if not self._is_known(path):
            self._facts["nested"].append(path)
        head = self._git.theirs("-C", path, "rev-parse", "--quiet", "--verify", "HEAD", allow=128).strip()
        return head and f"{SUBMODULE} {head}"

    def _is_known(self, path: str) -> bool:
        return path in self._facts["nested"]

    def _keep(self, path: str, entry: str, is_new: bool, filter_name: str) -> None:
        git, full, name = self._git, self._full(path), entry[7:]
        is_link = os.path.islink(full)
        content = encoded(os.readlink(full)) if is_link else read(full, limits.SNAPSHOT_FILE_BYTES + 1)
        is_copy = self.secrets.source_of(content, share=0.5 if is_new else 1)
        if is_copy or any(word in filter_name for word in _ENCRYPTING_FILTERS):
            self.secrets.add(path, content)
        if filter_name == "lfs" and not is_link and not content.startswith(b"version https://git-lfs"):
            self._same_as[name] = git.id_of(_lfs_pointer(full))
            self.unkept[self._same_as[name]] = "binary"
        elif is_binary(content):
            self.unkept[name] = "binary"
        elif path not in self.secrets and len(content) <= limits.SNAPSHOT_FILE_BYTES:
            for form in (content, content.replace(b"\r\n", b"\n")):
                if git.id_of(form) == name:
                    git.keep(form)
                    return
            git.ours("hash-object", "-w", "--", path, allow=128)  # git converts it further, as from UTF-16

    def _filters(self, paths: list[str]) -> dict[str, str]:
        if not paths:
            return {}
        cells = split(self._git.ours("check-attr", "-z", "--stdin", "filter", given=lines(paths, "\0")))
        pairs = zip(cells[::3], cells[2::3], strict=True)
        return {path: name for path, name in pairs if name not in ("unspecified", "unset", "set")}

    def _match_filtered(self, entries: Entries) -> None:
        """No filter is run. But a file that has not changed since git indexed it is what that entry was made from."""
        if not entries:
            return
        listed = self._git.theirs("ls-files", "-z", "--stage", "--debug", "--", self._scope).split("\0")
        for row, details in pairwise(listed):
            cells, _, path = row.split("\n", 5)[-1].partition("\t") if row.startswith(" ") else row.partition("\t")
            if path in entries and os.path.lexists(self._full(path)):
                seconds, nanoseconds = divmod(os.lstat(self._full(path)).st_mtime_ns, 10**9)
                if f"mtime: {seconds}:{nanoseconds}\n" in details:
                    self._same_as[cells.split()[1]] = entries[path][7:]

    def _flag(self, option: str, paths: list[str]) -> None:
        self._update(option, "--stdin", given=paths)

    def _update(self, *options: str, given: Iterable[str]) -> None:
        if rows := lines(given, "\0"):
            if not self._is_draft:
                self._draft_from(self._git.index)
            self._git.ours("update-index", "--no-split-index", "-z", *options, given=rows)

    def _draft_from(self, index: str) -> None:
        """Work on a copy. It counts once the facts that name it are saved, so a look that fails loses nothing."""
        git, self._is_draft = self._git, True
        self._facts["index"] = "index-b" if self._facts.get("index") == "index-a" else "index-a"
        git.index = os.path.join(git.folder, self._facts["index"])
        for leftover in filter(os.path.exists, (git.index, f"{git.index}.lock")):
            os.remove(leftover)
        if os.path.exists(index):  # a repository has no index before its first `git add`
            _copy(index, git.index)
        if (folder := os.path.dirname(index)) != git.folder:
            for name in os.listdir(folder):
                if name.startswith("sharedindex."):
                    _copy(os.path.join(folder, name), os.path.join(git.folder, name))

    def _list(self, *options: str) -> list[str]:
        return split(self._git.ours("ls-files", "-z", *options, "--", self._scope))

    def _full(self, path: str) -> str:
        return os.path.join(self._git.top, path)


def _copy(source: str, target: str) -> None:
    """With its time, by which git knows which entries of an index it can trust."""
    with open(source, "rb") as file:
        write(target, file.read())
        os.utime(target, ns=(os.fstat(file.fileno()).st_mtime_ns,) * 2)


def _lfs_pointer(path: str) -> bytes:
    """What Git LFS commits in a file's place."""
    import hashlib

    with open(path, "rb") as file:
        digest, size = hashlib.file_digest(file, "sha256").hexdigest(), file.tell()
    return f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize {size}\n".encode() if size else b""
