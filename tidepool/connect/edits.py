"""Putting Tidepool's settings among the user's, and taking out exactly those."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from tidepool.connect import launcher
from tidepool.connect.documents import Document, Keys
from tidepool.connect.settings import Setting

# In a command, in the plugin, and in the MCP entry on Windows.
_SIGNS = (launcher.LOCATION, "Written by `tidepool connect", "'-E', '-P', '-m', 'tidepool', 'mcp'")


def is_in_place(setting: Setting) -> bool:
    """It still is if the user has added options of their own to it."""
    if setting.in_list:
        return any(_contains(item, setting.value) for item in _items(setting))
    return _contains(setting.document.get(setting.keys), setting.value)


def is_tidepools(setting: Setting) -> bool:
    """Whether some version of `connect` wrote what is in this place, and not the user by hand."""
    there = str(setting.document.get(setting.keys))
    return any(sign in there for sign in _SIGNS)


def add(settings: list[Setting]) -> None:
    """Several can share a list, so all that is out of date goes before any is added."""
    for setting in [each for each in settings if each.in_list and not is_in_place(each)]:
        _remove_items(setting)
    for setting in settings:
        if is_in_place(setting):
            continue
        if setting.in_list:
            setting.document.append(setting.keys, setting.value)
        else:
            setting.document.put(setting.keys, setting.value)


def take_out(settings: list[Setting], found: Collection[str], top: Path) -> list[Path]:
    """Remove the settings from the disk, with the files and the folders below `top` that held nothing else."""
    texts = {document: document.text for document in documents(settings)}
    for setting in settings:
        _remove(setting, found)
    changed = [document for document, text in texts.items() if document.text != text]
    for document in changed:
        if _is_leftover(document, found) and not document.path.is_symlink():
            document.delete()
            _remove_empty_folders(document.path.parent, top)
        else:
            document.save()
    return [document.path for document in changed]


def _remove_empty_folders(folder: Path, top: Path) -> None:
    with suppress(OSError):
        while top in folder.parents:
            folder.rmdir()
            folder = folder.parent


def _remove(setting: Setting, found: Collection[str]) -> None:
    """Also removes the lists and objects that this leaves empty, unless they were `found` before connecting."""
    document, keys = setting.document, setting.keys
    was_the_users = isinstance(setting.value, str) and _mark(document, (*keys, setting.value)) in found
    if setting.in_list and not was_the_users:
        _remove_items(setting)
    elif not setting.in_list and document.get(keys) is not None:
        document.remove(keys)
    for depth in range(len(keys), 0, -1):
        if document.get(keys[:depth]) in ({}, []) and _mark(document, keys[:depth]) not in found:
            document.remove(keys[:depth])


def _is_leftover(document: Document, found: Collection[str]) -> bool:
    """Whether `connect` created the file, and the user has added nothing to it."""
    data = document.data() or {}
    # OpenCode adds $schema to its settings by itself.
    bare = not document.text.strip("{} \t\r\n") or (isinstance(data, dict) and list(data) == ["$schema"])
    return bare and _mark(document, ()) not in found


def already_there(settings: Iterable[Setting]) -> list[str]:
    """The user's own files, keys and list items, which `disconnect` could otherwise mistake for Tidepool's."""
    settings = list(settings)
    if all(map(is_in_place, settings)):
        return []  # they came with the user's dotfiles, from another machine
    found = set()
    for setting in settings:
        document, keys = setting.document, setting.keys
        if document.path.exists() and keys:
            depths = (depth for depth in range(len(keys) + 1) if document.get(keys[:depth]) is not None)
            found |= {_mark(document, keys[:depth]) for depth in depths}
        if setting.in_list and isinstance(setting.value, str) and is_in_place(setting):
            found.add(_mark(document, (*keys, setting.value)))
    return sorted(found)


def documents(settings: Iterable[Setting]) -> list[Document]:
    return list(dict.fromkeys(setting.document for setting in settings))


def _mark(document: Document, keys: Keys) -> str:
    return " ".join([document.path.name, *keys])


def _contains(found: Any, wanted: Any) -> bool:
    if isinstance(found, dict) and isinstance(wanted, dict):
        narrowed = "matcher" in found and "matcher" not in wanted
        return not narrowed and all(_contains(found.get(key), value) for key, value in wanted.items())
    if isinstance(found, list) and isinstance(wanted, list):
        return len(found) >= len(wanted) and all(map(_contains, found, wanted))
    if isinstance(found, str) and isinstance(wanted, str):
        return found.splitlines() == wanted.splitlines()  # git may have given the plugin CRLF
    return bool(found == wanted)


def _items(setting: Setting) -> list[Any]:
    items = setting.document.get(setting.keys)
    if items is not None and not isinstance(items, list):
        raise setting.document.unusable(f"{'.'.join(setting.keys)} should be a list")
    return items or []


def _remove_items(setting: Setting) -> None:
    for place, item in reversed(list(enumerate(_items(setting)))):
        hooks = item.get("hooks") if isinstance(item, dict) else None
        hooks = hooks if isinstance(hooks, list) else []
        ours = [index for index, hook in enumerate(hooks) if launcher.LOCATION in str(hook)]
        if item == setting.value or (ours and len(ours) == len(hooks)):
            setting.document.remove((*setting.keys, place))
        else:
            for index in reversed(ours):
                setting.document.remove((*setting.keys, place, "hooks", index))
