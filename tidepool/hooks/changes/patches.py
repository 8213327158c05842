"""A ledger's files as the server is told of them: renames, line counts, and the patches that may leave the machine."""

from __future__ import annotations

import json
import re

from tidepool.hooks.changes.git import SUBMODULE, Git, is_binary, readable, split
from tidepool.hooks.changes.snapshot import Snapshot
from tidepool.protocol import limits
from tidepool.protocol.secrets import mask_code

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# By path: the name that a renamed file had, the entry without the plan, and the entry now.
Files = dict[str, list[str]]

# Masking more than this at once would outlast the hook's time.
_MOST_BYTES_MASKED = 32 * 1024 * 1024
_LONGEST_IN_JSON = limits.BODY_BYTES * 3 // 4
_HUNK = r"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@"


def with_renames(git: Git, ledger: dict[str, list[str]], facts: dict[str, Any]) -> Files:
    deleted = {path: old for path, (old, new) in ledger.items() if not new}
    added = {path: new for path, (old, new) in ledger.items() if not old}
    if not (deleted and added):
        facts["renames_of"], facts["renames"] = "", {}
    elif facts.get("renames_of") != (question := git.id_of(json.dumps([deleted, added], sort_keys=True).encode())):
        facts["renames_of"], facts["renames"] = question, _renames(git, deleted, added)
    files = {path: ["", old, new] for path, (old, new) in ledger.items()}
    for path, old_path in facts["renames"].items():
        files[path] = [old_path, files.pop(old_path)[1], added[path]]
    return files


def _renames(git: Git, deleted: dict[str, str], added: dict[str, str]) -> dict[str, str]:
    """Each renamed file's old name. Git compares contents, and a file that was not kept is matched by its id."""
    texts = git.texts([*deleted.values(), *added.values()])
    names = sorted([*deleted, *added])
    numbers = {path: number for number, path in enumerate(names)}
    sides = [{numbers[path]: entry[7:] for path, entry in side.items() if texts[entry]} for side in (deleted, added)]
    trees = [_tree(git, side) for side in sides]
    cells = split(git.ours("diff-tree", "-z", "-M", "-l1000", "--diff-filter=R", "--name-status", *trees))
    renames = {names[int(new)]: names[int(old)] for old, new in zip(cells[1::3], cells[2::3], strict=True)}
    unread = {entry[7:]: path for path, entry in deleted.items() if texts[entry] is None}
    return renames | {path: unread.pop(entry[7:]) for path, entry in added.items() if entry[7:] in unread}


def describe(git: Git, snapshot: Snapshot, files: Files, *, sharing: bool) -> dict[str, dict[str, Any]]:
    """By path, the fields of each file on the wire, but for its names."""
    entries = {entry for _, old, new in files.values() for entry in (old, new)}
    texts = git.texts(entry for entry in entries if not entry.startswith(SUBMODULE))
    texts |= {entry: f"Subproject commit {entry[7:]}\n".encode() for entry in entries if entry.startswith(SUBMODULE)}
    described: dict[str, dict[str, Any]] = {}
    comparable = {}
    for path, (old_path, old, new) in files.items():
        status = "renamed" if old_path else "added" if not old else "modified" if new else "deleted"
        file = described[path] = {"status": status, "before": old[7:], "after": new[7:]}
        if old and new and old[:6] != new[:6]:
            file |= {"old_mode": old[:6], "mode": new[:6]}
        elif new and new[:6] != "100644":
            file["mode"] = new[:6]
        before, after, secrets = texts[old], texts[new], snapshot.secrets
        if path in secrets or old_path in secrets or (before and not new and secrets.source_of(before)):
            file["withheld"] = "secret"
        elif before is None or after is None:
            file["withheld"] = snapshot.unkept.get(new[7:]) or snapshot.unkept.get(old[7:]) or "too_large"
        elif is_binary(before) or is_binary(after):
            file["withheld"] = "binary"
        else:
            comparable[path] = (before, after)
    room = _MOST_BYTES_MASKED
    for path, hunks in _compare(git, comparable).items():
        file, (before, after) = described[path], comparable[path]
        file |= {"added": hunks.count(b"\n+"), "removed": hunks.count(b"\n-")}
        if sharing and len(hunks) <= limits.PATCH_BYTES and (size := len(before) + len(after)) <= room:
            room -= size
            if len(json.dumps(patch := _masked(hunks, before, after, path))) <= _LONGEST_IN_JSON:
                file["patch"] = patch
        if "patch" not in file:
            file["withheld"] = "too_large" if sharing else "not_shared"
    return described


def _compare(git: Git, pairs: dict[str, tuple[bytes, bytes]]) -> dict[str, bytes]:
    """Each pair's hunks. Git is given numbers for names, so that no name needs quoting or has attributes."""
    names, hunks = list(pairs), dict.fromkeys(pairs, b"")
    if pairs:
        sides = (dict(enumerate(git.borrow(pair[side]) for pair in pairs.values())) for side in (0, 1))
        output = git.ours_raw("diff-tree", "-p", "--text", "--no-renames", *(_tree(git, side) for side in sides))
        for part in re.split(rb"(?m)^diff --git a/", output)[1:]:
            hunks[names[int(part[: part.index(b" ")])]] = part[part.index(b"\n@@") + 1 :]
    return hunks


def _tree(git: Git, blobs: dict[int, str]) -> str:
    rows = (b"100644 %07d\0%s" % (number, bytes.fromhex(blobs[number])) for number in sorted(blobs))
    return git.keep(b"".join(rows), "tree")


def _masked(hunks: bytes, before: bytes, after: bytes, path: str) -> str:
    """Both files are masked whole, since a hunk may hold only the middle of a key."""
    texts = [readable(content) for content in (before, after)]
    masked = [mask_code(text, path) for text in texts]
    if masked == texts:
        return readable(hunks)
    (old, new), rows, old_line, new_line = (text.split("\n") for text in masked), [], 0, 0
    for row in readable(hunks).split("\n"):
        if found := re.match(_HUNK, row):
            old_line, new_line = int(found[1]) - 1, int(found[2]) - 1
            row = found[0]  # what follows is a line of the file, cut short
        elif row.startswith(("-", " ")):
            # A line that both sides have is masked if either of them shows it to be secret.
            is_same = row[0] == " " and old[old_line] == row[1:]
            row = row[0] + (new[new_line] if is_same else old[old_line])
            old_line, new_line = old_line + 1, new_line + (row[0] == " ")
        elif row.startswith("+"):
            row, new_line = f"+{new[new_line]}", new_line + 1
        rows.append(row)
    return "\n".join(rows)
