"""The files that a plan lists: which are real paths, which reach too far, and their folder tree."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from workplans.models import PlanFile
from workplans.plans.content import Content, listed_files, named_files
from workplans.support.paths import Workspace, is_absolute, normalised

MAX_DEPTH = 8  # Deeper folders stay in the file's name.


def described_tests(content: Content) -> list[str]:
    return [test for test in content["tests_to_write"] if PlanFile.SENTENCE_MARK in test.strip()]


def named(content: Content) -> dict[str, str]:
    """Each path with its kind, without the tests that are described in a sentence."""
    sentences = {normalised(test.strip()) for test in described_tests(content)}
    return {path: kind.value for path, kind in named_files(content).items() if path not in sentences}


def as_listed(content: Content, kinds: dict[str, str]) -> list[tuple[str, str]]:
    """What `named` gave, but spelled as in the plan, so that a folder keeps its trailing slash."""
    return [(path, kinds[plain]) for path in listed_files(content) if (plain := normalised(path)) in kinds]


def sweeping(paths: Iterable[str], root: str) -> list[str]:
    """The paths that cover the whole project, or lie outside it."""
    at_root = Workspace(root)

    def reaches_far(path: str) -> bool:
        place = at_root.locate_named(path)
        outside = place.partition("/")[0] in ("..", "~") or bool(root and is_absolute(place))
        return outside or place == "." or not place.strip("*/")

    return [path for path in paths if reaches_far(path)]


@dataclass(frozen=True)
class TreeRow:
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


def file_tree(files: Iterable[tuple[str, str]]) -> list[TreeRow]:
    """Rows for (path, kind) pairs, folders first. A path given twice keeps its first kind."""
    root = _Entry()
    for path, kind in files:
        entry = root
        for name in path.removeprefix("./").rstrip("/").split("/", MAX_DEPTH):
            entry = entry.children.setdefault(name, _Entry())
        if not entry.path:
            entry.path, entry.kind = path, kind
    return list(_rows(root, 0, ""))


def _rows(folder: _Entry, depth: int, parent: str) -> Iterator[TreeRow]:
    children = [_collapse(name, entry) for name, entry in folder.children.items()]
    for name, entry in sorted(children, key=lambda child: (not _is_folder(child[1]), child[0].casefold())):
        name += "/" if _is_folder(entry) else ""
        yield TreeRow(depth, name, entry.path or parent + name, entry.kind, _is_folder(entry))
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
