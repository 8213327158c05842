"""What a tried command sees, on any system."""

import os
from typing import NamedTuple

from tidepool.hooks import controls, credentials, places, repositories
from tidepool.protocol.controls import OWN_FILES

_SECRETS = ("TOKEN", "SECRET", "PASSWORD")


class Unavailable(Exception):
    """No sandbox works here. The message names the cure."""


class View(NamedTuple):
    project: str
    cwd: str
    home: str
    hidden: list[str]
    """Tidepool's own folders, or their files where a folder can't be hidden whole."""
    environment: dict[str, str]


class Sandbox(NamedTuple):
    words: list[str]
    """The command goes after these."""
    environment: dict[str, str]
    read_only_because: str = ""
    """Empty if the project can be written."""
    filter: bytes = b""
    """A seccomp program, for bubblewrap."""


def from_folder(folder: str) -> View:
    cwd, home = os.path.realpath(folder), places.real_path("~")
    holders = [credentials.locate(cwd)[0], repositories.top_of(cwd)]
    project = min(filter(None, holders), key=len, default=cwd)
    hidden = []
    for own in dict.fromkeys(map(os.path.realpath, controls.own_folders())):
        is_shared = any(places.is_in(needed, own) for needed in (project, home, "/tmp"))
        hidden += [os.path.join(own, name) for name in OWN_FILES] if is_shared else [own]
    hidden = [path for path in hidden if os.path.exists(path)]
    outermost = [path for path in hidden if not any(path != other and places.is_in(path, other) for other in hidden)]
    environment = {
        name: value
        for name, value in os.environ.items()
        if not (name.startswith("TIDEPOOL_") and any(word in name for word in _SECRETS))
    }
    return View(project, cwd, home, outermost, environment)


def with_caches_in(folder: str, environment: dict[str, str]) -> dict[str, str]:
    """For a home folder that can't be written."""
    return environment | {
        name: f"{folder}/{name.lower()}" for name in ("XDG_CACHE_HOME", "npm_config_cache", "GOCACHE")
    }
