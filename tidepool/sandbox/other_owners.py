"""An overlay can't change a file of another user or group, so the user's own copy of it is laid on top."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from tidepool.hooks.places import is_in
from tidepool.sandbox.view import View

_FIRST_LOOK = 5000  # entries: in a project with none of these files, looking must cost little
_MOST_BYTES = 500_000_000
# Large, and mostly added to, so only their folders are copied.
_STORES = ("/node_modules/", "/.git/objects/", "/site-packages/")


def copy_into(layer: str, view: View) -> bool:
    """Whether there was anything to copy."""
    if is_in(layer, view.project):  # such as / or /tmp, and one layer can't be inside another
        return False
    nearest = islice(_entries(view, in_stores=False), _FIRST_LOOK)
    if not any(_needs_a_copy(*each) for each in nearest):
        return False
    import shutil

    folders: set[str] = set()
    room = _MOST_BYTES
    for entry, status in _entries(view, in_stores=True):
        if not _needs_a_copy(entry, status):
            continue
        path = os.path.relpath(entry, view.project)
        folder = path if entry.is_dir(follow_symlinks=False) else os.path.dirname(path)
        with suppress(OSError):  # the file then stays read-only
            os.makedirs(os.path.join(layer, folder), exist_ok=True)
            if folder != path and status.st_size <= room and (entry.is_file() or entry.is_symlink()):
                shutil.copy2(entry, os.path.join(layer, path), follow_symlinks=False)
                room -= status.st_size
        while folder and folder not in folders:
            folders.add(folder)
            folder = os.path.dirname(folder)
    for folder in folders:
        with suppress(OSError):
            mode = os.stat(os.path.join(view.project, folder)).st_mode
            os.chmod(os.path.join(layer, folder), mode & 0o777 | 0o700)
    return os.path.isdir(layer)


def _needs_a_copy(entry: os.DirEntry[str], status: os.stat_result) -> bool:
    if (status.st_uid, status.st_gid) == (os.geteuid(), os.getegid()):
        return False
    return os.access(os.path.dirname(entry.path) if entry.is_symlink() else entry.path, os.W_OK)


def _entries(view: View, *, in_stores: bool) -> Iterator[tuple[os.DirEntry[str], os.stat_result]]:
    """The nearest to the top first."""
    folders = deque([view.project])
    while folders:
        folder = folders.popleft()
        is_store = any(store in f"{folder[len(view.project) :]}/" for store in _STORES)
        if is_store and not in_stores:
            continue
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if entry.path in view.hidden:
                    continue
                if is_folder := entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
                if is_folder or not is_store:
                    yield entry, entry.stat(follow_symlinks=False)
