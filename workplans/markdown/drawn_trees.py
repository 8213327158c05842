"""Reads the folder trees that plans draw in code blocks."""

import re
from dataclasses import dataclass

from workplans.markdown import vocabulary as words
from workplans.markdown.paths import as_path

_BRANCH = re.compile(r"[├└]─|[|`+]-- |^[\w./-]+/\n +\w", re.MULTILINE)
_ENTRY = re.compile(r"(?P<indent>(?:[\s│├└─|`]|\+?--)*+)(?P<name>\S+)(?P<note>.*)")
_PROJECT_FILES = {"package.json", "pyproject.toml", "go.mod", "Cargo.toml", "LICENSE", ".gitignore"}
_MAX_LINES = 1000


@dataclass(frozen=True)
class Entry:
    path: str
    note: str  # What is written beside it, or beside its folder if that is new.

    @property
    def marked(self) -> bool:
        return bool(words.CREATE.search(self.note) or words.CHANGED.search(self.note))


def drawn_files(code: str) -> list[Entry]:
    if not _BRANCH.search(code):
        return []
    entries = []
    folders: list[tuple[int, str, str]] = []  # indent, path, note
    for line in code.split("\n", _MAX_LINES)[:_MAX_LINES]:
        if not (found := _ENTRY.match(line[:300])):
            continue
        indent, name, note = len(found["indent"]), found["name"], _mark(found["note"])
        while folders and folders[-1][0] >= indent:
            folders.pop()
        _, parent, inherited = folders[-1] if folders else (0, "", "")
        if path := as_path(parent + name):
            entries.append(Entry(path, note + inherited))
        elif len(parent) < 300:
            folder = "" if name in (".", "/", "./") else parent + name.rstrip("/") + "/"
            folders.append((indent, folder, note if words.CREATE.search(note) else inherited))
    return _without_project_folder(entries)


def _mark(note: str) -> str:
    """The start and end of a note, where `# NEW` and `(modified)` stand. The middle describes the file."""
    note = note.strip(" #/←<-")
    return f" {note} " if len(note) < 25 else f" {note[:12]} {note[note.rfind('(') :][-15:]} "


def _without_project_folder(entries: list[Entry]) -> list[Entry]:
    """A tree often starts at the project's own folder, which is no part of its paths."""
    roots = {entry.path.partition("/")[0] for entry in entries}
    if len(roots) == 1 and any(entry.path.partition("/")[2] in _PROJECT_FILES for entry in entries):
        return [Entry(entry.path.partition("/")[2], entry.note) for entry in entries]
    return entries
