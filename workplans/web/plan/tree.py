"""A plan's files as a folder tree, flattened into rows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

MAX_DEPTH = 8  # Deeper folders stay in the file's name.


@dataclass(frozen=True)
class Row:
    depth: int
    name: str
    path: str
    kind: str  # As given for the path; "" for a folder that only holds other rows.
    is_folder: bool


@dataclass
class _Entry:
    path: str = ""
    kind: str = ""
    children: dict[str, "_Entry"] = field(default_factory=dict)


def file_tree(files: Iterable[tuple[str, str]]) -> list[Row]:
    """Rows for (path, kind) pairs, folders first. A path given twice keeps its first kind."""
    root = _Entry()
    for path, kind in files:
        entry = root
        for name in path.removeprefix("./").rstrip("/").split("/", MAX_DEPTH):
            entry = entry.children.setdefault(name, _Entry())
        if not entry.path:
            entry.path, entry.kind = path, kind
    return list(_rows(root, 0, ""))


def _rows(folder: _Entry, depth: int, parent: str) -> Iterator[Row]:
    children = [_collapse(name, entry) for name, entry in folder.children.items()]
    for name, entry in sorted(children, key=lambda child: (not _is_folder(child[1]), child[0].casefold())):
        name += "/" if _is_folder(entry) else ""
        yield Row(depth, name, entry.path or parent + name, entry.kind, _is_folder(entry))
        yield from _rows(entry, depth + 1, parent + name)


def _collapse(name: str, entry: _Entry) -> tuple[str, _Entry]:
    """Join a folder with its only child for as long as that is a folder too."""
    while not entry.path and len(entry.children) == 1:
        [(child_name, child)] = entry.children.items()
        if not _is_folder(child):
            break
        name, entry = f"{name}/{child_name}", child
    return name, entry


def _is_folder(entry: _Entry) -> bool:
    return bool(entry.children) or entry.path.endswith("/") or entry.path in (".", "..")
