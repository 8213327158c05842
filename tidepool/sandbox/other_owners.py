"""An overlay can't change a file of another user or group, so the user's own copy of it is laid on top."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from tidepool.sandbox.view import View

_FIRST_LOOK = 5000  # entries: in a project with none of these files, looking must cost little
_MOST_BYTES = 500_000_000
# Large, and mostly added to, so only their folders are copied.
_STORES = ("/node_modules/", "/.git/objects/", "/site-packages/")


def copy_into(layer: str, view: View) -> bool:
    """Whether there was anything to copy."""
    own = os.geteuid(), os.getegid()
    nearest = islice(_entries(view, in_stores=False), _FIRST_LOOK)
    if all((status.st_uid, status.st_gid) == own for _, status in nearest):
        return False
    import shutil

    folders: set[str] = set()
    room = _MOST_BYTES
    for entry, status in _entries(view, in_stores=True):
        if (status.st_uid, status.st_gid) == own or not (entry.is_symlink() or os.access(entry, os.W_OK)):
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
