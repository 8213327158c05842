"""Running git on a checkout without writing to its repository, and without depending on how its user set git up.

Files are read through a git folder of our own, with its own index and objects. It has no filters, diff drivers,
hooks or remotes, and borrows only the settings that say what a file's contents are.
"""

from __future__ import annotations

import os
import subprocess
import threading
import time
import zlib

from tidepool.protocol import limits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

# An entry is a file's mode and the id of its contents, as in "100644 5e1c…". It is empty where there is no file.
Entries = dict[str, str]
SUBMODULE = "160000"

_BORROWED = r"^core\.(autocrlf|eol|filemode|symlinks|ignorecase|precomposeunicode|(excludes|attributes)file)$"
_FINDING_SETTINGS = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH")
_ALWAYS = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "LC_ALL": "C"}
# More paths than this may not fit on a command line, so git is asked for all of them.
_MOST_ARGUMENTS = 100


class GitFailed(Exception):
    pass


class TooSlow(GitFailed):
    pass


class Git:
    def __init__(self, top: str, folder: str, objects: list[str], facts: dict[str, Any], deadline: float) -> None:
        """`folder` is our git folder, and the first of `objects` our store. `facts` is kept between events."""
        self.top, self.folder, self.facts = top, folder, facts
        self.index = os.path.join(folder, facts.get("index", "none"))
        self._objects, self._deadline = objects, deadline
        self._blobs: dict[str, bytes | None] = {}

    def learn_settings(self) -> None:
        found = self.theirs("rev-parse", "--git-dir", "--git-common-dir", "--show-object-format").splitlines()
        git_dir, common = (os.path.normpath(os.path.join(self.top, path)) for path in found[:2])
        settings = self.theirs("config", "-z", "--get-regexp", _BORROWED, allow=1)
        self.facts |= {"git_dir": git_dir, "common": common, "hash": found[2]}
        self.facts["settings"] = [setting.replace("\n", "=", 1) for setting in split(settings)]
        for name in ("refs", "info"):
            os.makedirs(os.path.join(self.folder, name), exist_ok=True)
        extension = "repositoryformatversion=1\n[extensions]\nobjectformat=sha256\n" if found[2] == "sha256" else ""
        write(os.path.join(self.folder, "HEAD"), b"ref: refs/heads/none\n")
        write(os.path.join(self.folder, "config"), f"[core]\nsparseCheckout=true\nsafecrlf=false\n{extension}".encode())
        for name in ("info/exclude", "info/attributes"):
            write(os.path.join(self.folder, name), read(os.path.join(common, name)))

    def theirs(self, *arguments: str, given: str = "", allow: int = 0) -> str:
        """Read the repository's own history or index. `allow` is the highest exit status that is no failure."""
        kept = {name: os.environ[name] for name in _FINDING_SETTINGS if name in os.environ}
        return decoded(self._run(["-c", "core.fsmonitor=", *arguments], kept, encoded(given), allow))

    def ours(self, *arguments: str, given: str = "", allow: int = 0) -> str:
        return decoded(self.ours_raw(*arguments, given=given, allow=allow))

    def ours_at_once(self, *commands: tuple[str, ...]) -> list[str]:
        results: dict[tuple[str, ...], str | GitFailed] = {}

        def run(command: tuple[str, ...]) -> None:
            try:
                results[command] = self.ours(*command)
            except GitFailed as failure:
                results[command] = failure

        threads = [threading.Thread(target=run, args=[command]) for command in commands]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        if failures := [result for result in results.values() if isinstance(result, GitFailed)]:
            raise failures[0]
        return [str(results[command]) for command in commands]

    def ours_raw(self, *arguments: str, given: str = "", allow: int = 0) -> bytes:
        borrowed = [*self._objects[1:], os.path.join(self.facts["common"], "objects")]
        quoted = ('"' + path.replace("\\", "\\\\").replace('"', '\\"') + '"' for path in borrowed)
        variables = {
            "GIT_DIR": self.folder,
            "GIT_WORK_TREE": self.top,
            "GIT_INDEX_FILE": self.index,
            "GIT_OBJECT_DIRECTORY": self._objects[0],
            "GIT_ALTERNATE_OBJECT_DIRECTORIES": os.pathsep.join(quoted),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        settings = [word for setting in self.facts["settings"] for word in ("-c", setting)]
        return self._run([*settings, *arguments], variables, encoded(given), allow)

    def in_index(self, paths: Iterable[str]) -> Entries:
        return self._listed(["ls-files", "-z", "--stage"], set(paths), id_column=1)

    def in_commit(self, commit: str, paths: Iterable[str]) -> Entries:
        if not commit:
            return dict.fromkeys(paths, "")
        return self._listed(["ls-tree", "-z", "-r", commit], set(paths), id_column=2)

    def between(self, old: str, new: str) -> dict[str, tuple[str, str]]:
        """Both entries of each file that differs between two commits. An empty name is the time before any."""
        if old == new:
            return {}
        return raw_changes(self.ours("diff-tree", "-z", "-r", "--no-renames", self.tree(old), self.tree(new)))

    def tree(self, commit: str) -> str:
        return commit or self.id_of(b"", "tree")

    def texts(self, entries: Iterable[str]) -> dict[str, bytes | None]:
        """The contents of each entry, or None where they are too large or were not kept."""
        ids = {entry: entry[7:] for entry in entries}
        if wanted := {each for each in ids.values() if each and each not in self._blobs}:
            self._blobs |= dict.fromkeys(wanted)
            rows = map(str.split, self.ours("cat-file", "--batch-check", given=lines(wanted)).splitlines())
            small = [row[0] for row in rows if row[1] == "blob" and int(row[2]) <= limits.SNAPSHOT_FILE_BYTES]
            output, start = self.ours_raw("cat-file", "--batch", given=lines(small)), 0
            for each in small:
                body = output.index(b"\n", start) + 1
                end = body + int(output[start:body].split()[2])
                self._blobs[each], start = output[body:end], end + 1
        return {entry: self._blobs[each] if each else b"" for entry, each in ids.items()}

    def id_of(self, content: bytes, kind: str = "blob") -> str:
        import hashlib  # slow to import, and most looks find no change

        return hashlib.new(str(self.facts["hash"]), _as_object(content, kind)).hexdigest()

    def borrow(self, content: bytes) -> str:
        """The id by which git can read these contents. They are stored only if they were not read from it."""
        name = self.id_of(content)
        return name if self._blobs.get(name) is not None else self.keep(content)

    def keep(self, content: bytes, kind: str = "blob") -> str:
        """Store an object. Git would instead touch the repository's copy, if that has one."""
        name = self.id_of(content, kind)
        path = os.path.join(self._objects[0], name[:2], name[2:])
        if not os.path.exists(path):
            os.makedirs(os.path.dirname(path), exist_ok=True)
            packed = zlib.compress(_as_object(content, kind), 1)
            write(path, packed)
            self.facts["stored_bytes"] = self.facts.get("stored_bytes", 0) + max(len(packed), 4096)
        self._blobs[name] = content
        return name

    def _listed(self, command: list[str], paths: set[str], id_column: int) -> Entries:
        found = dict.fromkeys(paths, "")
        if paths:
            for row in split(self.ours(*command, "--", *(paths if len(paths) <= _MOST_ARGUMENTS else ()))):
                cells, _, path = row.partition("\t")
                if path in paths:
                    found[path] = f"{cells[:6]} {cells.split()[id_column]}"
        return found

    def _run(self, arguments: list[str], variables: dict[str, str], given: bytes, allow: int) -> bytes:
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        literal = [] if "check-ignore" in arguments else ["--literal-pathspecs"]  # that command refuses the option
        try:
            ran = subprocess.run(
                ["git", *literal, *arguments],
                cwd=self.top,
                env=inherited | _ALWAYS | variables,
                input=given,
                capture_output=True,
                timeout=self._deadline - time.monotonic(),
            )
        except subprocess.TimeoutExpired as error:
            raise TooSlow from error
        except OSError as error:
            raise GitFailed(f"git could not be started: {error.strerror}") from error
        if not 0 <= ran.returncode <= allow:
            raise GitFailed(ran.stderr.decode(errors="replace").strip().partition("\n")[0][:200])
        return ran.stdout


def _as_object(content: bytes, kind: str) -> bytes:
    return b"%s %d\0%s" % (kind.encode(), len(content), content)


def raw_changes(output: str) -> dict[str, tuple[str, str]]:
    """Read git's raw diff format, with -z and no renames."""
    cells, changes = split(output), {}
    for row, path in zip(cells[::2], cells[1::2], strict=True):
        old_mode, new_mode, old_id, new_id, _ = row[1:].split()
        changes[path] = (
            f"{old_mode} {old_id}" if int(old_mode) else "",
            f"{new_mode} {new_id}" if int(new_mode) else "",
        )
    return changes


def is_binary(content: bytes) -> bool:
    return b"\0" in content


def split(output: str) -> list[str]:
    return output.split("\0")[:-1]


def lines(items: Iterable[str], end: str = "\n") -> str:
    return "".join(item + end for item in items)


def decoded(raw: bytes) -> str:
    return raw.decode(errors="surrogateescape")


def readable(raw: bytes) -> str:
    """A byte that is not UTF-8 is written as \\xe9, so that two different ones never look the same."""
    return raw.decode(errors="backslashreplace")


def readable_name(path: str) -> str:
    """Such a byte is written as %E9 in a name, and so is a backslash, which the server reads as a slash."""
    return "".join(
        f"%{ord(each) & 0xFF:02X}" if each == "\\" or "\udc80" <= each <= "\udcff" else each for each in path
    )


def encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def read(path: str, most: int = -1) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(most)
    except OSError:
        return b""


def write(path: str, content: bytes) -> None:
    with open(draft := f"{path}.draft", "wb") as file:
        file.write(content)
    os.replace(draft, path)
