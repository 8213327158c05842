"""Whether a path leads into Tidepool's data or config folders. Paths are compared in lower case, as macOS does."""

import posixpath
import re
import socket
from fnmatch import fnmatchcase

from django.conf import settings

from tidepool.protocol import controls
from workplans.gate.calls import Call
from workplans.shell.values import HOLE, NAME, is_known
from workplans.support.paths import fixed_part, is_absolute, normalised

_HOME = re.compile(r"(?:[A-Z]:|/mnt/[a-z]|/var)?/(?:home|users)/[^/]+|(?:/var)?/root(?=/|$)", re.IGNORECASE)
_SOME_HOME = "/home/~"
# After a folder that is only known when the command runs, these show that it is a home.
_IN_A_HOME = re.compile(rf"{HOLE.pattern}+(?=/(?:\.config|\.local|Library|AppData)(?:/|$))", re.IGNORECASE)
_USUAL_ENDING = re.compile(f"/(?:{'|'.join(map(re.escape, controls.USUAL_FOLDERS))})(?:/|$)")
_WILDCARD = re.compile(rf"[*?\[{NAME}]")
_LONGEST_PATH = 1024
_MOST_RESOLVED = 500


class OwnFolders:
    def __init__(self, call: Call) -> None:
        self._call = call
        guessed = _HOME.match(call.workspace.absolute("."))
        self._home = normalised(call.own_places.home or (guessed[0] if guessed else _SOME_HOME))
        self._project = f"{call.checkout.lower().rstrip('/')}/" if call.checkout else "\0"
        self._usual = {f"{self._home.lower()}/{usual}" for usual in controls.USUAL_FOLDERS}
        data = str(settings.TIDEPOOL_DATA).lower()
        said = {normalised(path).lower() for path in call.own_places.folders}
        # On another machine, the server's path may be an unrelated folder.
        known = said | {data} if call.machine in ("", socket.gethostname()) else said
        whole = {folder for folder in known if not self._project.startswith(f"{folder.rstrip('/')}/")}
        files = {posixpath.join(folder, name) for folder in (said | {data}) - whole for name in controls.DATA_FILES}
        self.places = self._usual | whole | files

    def absolute(self, path: str) -> str:
        if home := _IN_A_HOME.match(path):
            path = "~" + path[home.end() :]
        if path.startswith("~"):
            user, slash, rest = path[1:].partition("/")
            path = {"": self._home, "+": ".", "root": "/root"}.get(user, f"/home/{user}") + slash + rest
        return self._call.workspace.absolute(path)

    def first_reached(self, paths: list[tuple[str, float]], *, searching: bool = True) -> str | None:
        """Of these paths, each with how many levels under it are gone through, one that reaches a folder."""
        depths = [(self.absolute(path), depth) for path, depth in paths if len(path) <= _LONGEST_PATH]
        if found := next((path for path, depth in depths if self.reaches(path, depth, searching)), None):
            return found
        here = self._call.workspace.absolute(".")
        starts = [(fixed_part(HOLE.sub("*", path)), path, depth) for path, depth in depths[:_MOST_RESOLVED]]
        starts = [each for each in starts if each[0] not in ("", here) and not each[0].startswith(_SOME_HOME)]
        for real, (start, path, depth) in zip(self._call.real_paths(each[0] for each in starts), starts, strict=True):
            if real != start and self.reaches(real + path[len(start) :], depth, searching):
                return path
        return None

    def reaches(self, path: str, depth: float, searching: bool) -> bool:
        path = path.lower()
        in_project = f"{path}/".startswith(self._project) or not is_absolute(path)
        if _USUAL_ENDING.search(path) and not (in_project and is_known(path)):
            return True
        if path.rpartition("/")[2] in controls.OWN_FILES:  # as in a loop over `~/.local/share/*/secret-key`
            path = HOLE.sub("*", path)
        places = self.places
        if not in_project:
            home = _HOME.match(path)
            places = places | {f"{home[0] if home else _SOME_HOME}/{usual}" for usual in controls.USUAL_FOLDERS}
        if not (depth or _WILDCARD.search(path)):
            return any(f"{path}/".startswith(f"{place}/") for place in places)
        parts = path.rstrip("/").split("/")
        for place in places:
            if not (in_project and place.startswith(self._project) and place not in self._usual):
                found = _leads_to(parts, depth, place)
            elif f"{path}/".startswith(f"{place}/"):
                found = True
            else:  # The project has the folder in it, and must still be searchable.
                files = (f"{place}/{name}" for name in controls.OWN_FILES)
                found = "**" not in parts and any(_leads_to(parts, 0 if searching else depth, file) for file in files)
            if found:
                return True
        return False


def _leads_to(parts: list[str], depth: float, place: str) -> bool:
    """Whether a path or a glob is in the place, or is above it and gone through that far."""
    names = place.split("/")
    for part, name in zip(parts, names, strict=False):
        if part == "**":
            return True
        hidden = name.startswith(".") and not part.startswith(".")  # a shell's `*` leaves those out
        if part != name and (hidden or not is_known(part) or not fnmatchcase(name, part)):
            return False
    return len(parts) + depth > len(names) or len(parts) >= len(names)
