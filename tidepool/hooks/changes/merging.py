"""Applying one change of a file to another version of it."""

from __future__ import annotations

import os

from tidepool.hooks.changes.git import Git, is_binary, write


def carry(git: Git, old: str, new: str, onto: str, *, marking: bool = False) -> str:
    """The entry `onto`, with the change from `old` to `new` made in it.

    With `marking`, a conflict is left marked as git leaves it, so that however it is resolved shows as a change.
    """
    if old == new or onto == new:
        return onto
    if onto == old:
        return new
    if not (onto and new) or not (old or marking):
        return onto and new
    mode = onto[:7] if old[:7] == new[:7] else new[:7]
    if old[7:] == new[7:] or onto[7:] == old[7:]:
        return mode + (onto[7:] if old[7:] == new[7:] else new[7:])
    texts = git.texts([onto, old, new])
    ours, ancestor, theirs = texts[onto], texts[old], texts[new]
    if ours is None or ancestor is None or theirs is None or any(map(is_binary, (ours, ancestor, theirs))):
        return onto
    merged = _merge(git, ours, ancestor, theirs)
    if not marking and merged.count(b"<<<<<<< ours") > (ours + theirs).count(b"<<<<<<< ours"):
        merged = _by_line(*(text.splitlines(keepends=True) for text in (ours, ancestor, theirs)))
    return mode + git.keep(merged)


def _merge(git: Git, *versions: bytes) -> bytes:
    files = [os.path.join(git.folder, name) for name in ("ours", "ancestor", "theirs")]
    try:
        for file, content in zip(files, versions, strict=True):
            write(file, content)
        return git.ours_raw("merge-file", "-p", "-L", "ours", "-L", "ancestor", "-L", "theirs", *files, allow=127)
    finally:
        for file in filter(os.path.exists, files):
            os.remove(file)


def _by_line(onto: list[bytes], old: list[bytes], new: list[bytes]) -> bytes:
    """Git calls changes to neighbouring lines a conflict. Here a line stays unless a side removed it."""
    removed: set[int] = set()
    inserted: dict[int, list[bytes]] = {}
    from difflib import SequenceMatcher

    for side in (onto, new):
        for tag, start, end, first, last in SequenceMatcher(None, old, side).get_opcodes():
            if tag != "equal":
                removed.update(range(start, end))
                if inserted.get(start) != side[first:last]:
                    inserted.setdefault(start, []).extend(side[first:last])
    kept = ([] if number in removed else old[number : number + 1] for number in range(len(old) + 1))
    return b"".join(line for number, own in enumerate(kept) for line in (*inserted.get(number, ()), *own))
