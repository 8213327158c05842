"""Tidepool's own controls are never the agent's: its server-side commands, its folders and the hook's settings."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from tidepool.protocol import controls, statuses
from tidepool.protocol.clients import describe
from tidepool.protocol.toolnames import HOOK_SETTINGS
from workplans.gate import executing
from workplans.gate.calls import Call, Kind
from workplans.gate.own_commands import Line, Use
from workplans.gate.own_folders import OwnFolders
from workplans.plans import coverage, wording
from workplans.sessions.standing import Standing
from workplans.shell.effects import Run, locate
from workplans.shell.operands import operands_of
from workplans.shell.values import HOLE, is_known, quote
from workplans.support.paths import Patterns, Workspace, is_glob, normalised
from workplans.support.text import shortened

_ALL_LEVELS = float("inf")
_SEARCH_TOOL = re.compile(r"grep|search|many|^rg$", re.IGNORECASE)
_HIDDEN_FOLDER = re.compile(f"{HOLE.pattern}/(?:tidepool|{'|'.join(controls.DATA_FILES)})")
_CODE_THAT_WRITES = re.compile(r"""write|dump\(|unlink|remove|rename|rmtree|rmSync|["'][wa]b?\+?["']""")
_OWN_SOURCE = str(Path(__file__).parents[2])


def objection(standing: Standing, call: Call) -> str | None:
    """Why the call can't run in any mode, or None."""
    if call.kind in (Kind.HARMLESS, Kind.UNKNOWN):
        return None
    folders = OwnFolders(call)
    lines = [Line(text, effects) for text, effects in zip(call.commands, call.effects, strict=True)]
    uses = [use for line in lines for use in line.uses() if _is_tidepools(use, call, folders)]
    if use := next((use for use in uses if use.sets_up is None), None):
        return (
            f"{quote(use.shown)} is one of Tidepool's own controls, which are only for people. "
            "Don't try another way: ask the user to run it."
        )
    if path := _folder_reached(call, lines, folders):
        return (
            f"`{shortened(HOLE.sub('…', path))}` reaches Tidepool's own data or config folder, which no agent "
            "may read or change. If you meant other files, name a folder that doesn't hold it. If not, ask the user."
        )
    if (uses or lines or call.paths_written) and (shown := _Settings(standing, call, folders).unnamed(uses, lines)):
        plan = standing.plan
        way = wording.next_action(plan) if plan else "Call plan_enter, and name the file in your plan."
        way = executing.how_to_ask(plan) if plan and plan.status == statuses.EXECUTING else way
        return (
            f"{quote(shown)} sets up Tidepool's hook, and no approved plan names those settings. "
            f"Ask the user to make the change, or get it approved. {way}"
        )
    return None


def _is_tidepools(use: Use, call: Call, folders: OwnFolders) -> bool:
    if use.manage_py_in is None:
        return True
    sources = {normalised(path) for path in (*call.own_places.sources, _OWN_SOURCE)}
    if not is_known(use.manage_py_in):
        return bool(call.own_places.sources)
    return folders.absolute(call.in_shell(use.manage_py_in)) in sources


def _folder_reached(call: Call, lines: list[Line], folders: OwnFolders) -> str | None:
    if call.kind is Kind.READ:
        depth = _ALL_LEVELS if _SEARCH_TOOL.search(call.tool) else 0
        return folders.first_reached([(path, depth) for path in call.paths_read])
    if call.kind is Kind.WRITE:
        return folders.first_reached([(path, 0) for path in call.paths_written])
    searched: list[tuple[str, float]] = [(call.in_shell("."), 0)] if call.in_shell("") else []
    taken: list[tuple[str, float]] = []
    unlinked = {path for path, follows in call.paths_removed.items() if not follows}
    for line in _with_inner(lines):
        runs = [effect for effect in line.effects if isinstance(effect, Run)]
        texts = line.unread + [word for run in runs for word in run.context.unknown if "$(" not in word]
        for folder, word, depth, takes in operands_of(line.effects):
            path = call.in_shell(locate(folder, word) if is_known(word[0]) else word)
            if path not in unlinked:
                (taken if takes and depth else searched).append((path, depth))
            if _HIDDEN_FOLDER.search(path) or "appdata" in word.lower():
                texts.append(line.text)
        for text in dict.fromkeys(texts):
            if found := controls.folder_in(text, sorted(folders.places)):
                return found
    # `rm` and `mv` refuse `.`, and `git checkout -- .` touches only the files that git tracks.
    removed = (folders.absolute(call.meanings[path]) for path in call.paths_removed if path != ".")
    return (
        folders.first_reached(searched)
        or folders.first_reached(taken, searching=False)
        or next((path for path in removed if folders.reaches(path, _ALL_LEVELS, searching=False)), None)
    )


def _with_inner(lines: list[Line]) -> Iterator[Line]:
    for line in lines:
        yield line
        yield from _with_inner(line.inner_lines)


class _Settings:
    """The files that install the hook or can switch it off."""

    def __init__(self, standing: Standing, call: Call, folders: OwnFolders) -> None:
        self._standing, self._call, self._folders = standing, call, folders
        self._real = [normalised(path).lower() for path in call.own_places.settings]

    def unnamed(self, uses: list[Use], lines: list[Line]) -> str | None:
        """A change that the call makes to them, and that no approved plan allows."""
        call = self._call
        spellings = {path: {self._folders.absolute(path), real} for path, real in call.meanings.items()}
        changed = {
            path: spelled
            for path, spelled in spellings.items()
            if any(self._holds(each, removed=path in call.paths_removed) for each in spelled)
        }
        for code in (text for line in lines for text in line.unread if _CODE_THAT_WRITES.search(text)):
            uses = uses + [Use(name, sets_up="") for name in (*HOOK_SETTINGS, *self._real) if name in code]
        if not (changed or uses):
            return None
        named = self._named()
        moved = any(not _ends_in(name, HOOK_SETTINGS) for name in named)  # its name doesn't say whose it is
        for use in uses:
            endings = describe(use.sets_up).guarded_settings if use.sets_up else HOOK_SETTINGS
            if not (moved or any(_ends_in(name, endings) for name in named)):
                return use.shown
        allowed = Patterns(named + call.real_paths(named))
        return next((path for path, spelled in changed.items() if not any(map(allowed.covers, spelled))), None)

    def _named(self) -> list[str]:
        """A catch-all such as `.`, `~` or `*.json` doesn't show a reviewer that the hook is at stake."""
        call = self._call
        plans = [plan for plan in self._standing.plans if plan.status == statuses.EXECUTING]
        names = (Workspace(call.checkout).absolute(name) for plan in plans for name in coverage.names(plan))
        return [path for path in map(self._folders.absolute, names) if self._holds(path)]

    def _holds(self, path: str, *, removed: bool = False) -> bool:
        path = path.lower()  # macOS and Windows ignore case
        is_project = path == self._call.checkout.lower()
        return _ends_in(path, HOOK_SETTINGS) or any(
            f"{path}/".startswith(f"{real}/")
            or (is_glob(path) and Patterns([path]).covers(real))
            or (removed and not is_project and real.startswith(f"{path}/"))
            for real in self._real
        )


def _ends_in(path: str, endings: tuple[str, ...]) -> bool:
    """Whether it is such a file, is in such a folder, or is the folder that holds one. It may be a glob."""
    path, endings = f"/{path.lower()}", tuple(ending.lower() for ending in endings)
    while is_glob(name := path.rpartition("/")[2]):
        if not name.startswith("*") and any(fnmatchcase(ending.partition("/")[0], name) for ending in endings):
            return True
        path = path.rpartition("/")[0]
    folders = tuple(f"/{ending.rpartition('/')[0]}" for ending in endings if "/" in ending)
    return path.endswith(folders) or any(f"/{ending}/" in f"{path}/" for ending in endings)
