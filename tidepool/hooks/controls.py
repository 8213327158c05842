"""The hook's part in guarding Tidepool's own controls: saying where they are, and standing in for an absent gate."""

from __future__ import annotations

import os
import sys

from tidepool.hooks import credentials, places
from tidepool.protocol import controls, quick_json
from tidepool.protocol.clients import NAMES, describe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from tidepool.hooks.events import Event
    from tidepool.hooks.memory import Memory

MOST_WORDS = 200
_SETTINGS = "client_settings"
_LONGEST_PATH = 255
_SEPARATORS = {ord(mark): " " for mark in "\"'`;&|<>()="}
# The text that a search looks for, or a commit's message.
_MENTION = (
    r"""\b(?:grep|rg|git (?:commit|grep|log)|gh \w+) [^'";|&\n]{0,200}"""
    r"""(?:'[^']*'|"(?:\$\(cat <<')?(?:[^"$`]|\$(?!\())*")"""
)


def own_places(event: Event, conversation: Memory | None = None) -> dict[str, Any]:
    """For the gate's field of that name."""
    given, settings = ([], []) if event.client.only_reads(event.tool) else _client_settings(conversation)
    variables = {name: value for name in (*controls.FOLDER_VARIABLES, *given) if (value := os.environ.get(name))}
    return {
        "home": os.path.expanduser("~"),
        "folders": _both_spellings(own_folders()),
        "settings": settings,
        "sources": _sources(event) if "manage" in event.command else [],
        "variables": variables,
    }


def _client_settings(conversation: Memory | None) -> list[list[str]]:
    """The variables that move any client's settings, and those files. This is slow, so it is done once a turn."""
    if conversation and (known := conversation[_SETTINGS]):
        return list(quick_json.loads(known))
    clients = [describe(name) for name in NAMES]
    files = _both_spellings([file for client in clients for file in client.user_hook_files()])
    found = [[client.user_settings[0] for client in clients], files]
    if conversation:
        conversation[_SETTINGS] = quick_json.dumps(found)
    return found


def start_turn(conversation: Memory) -> None:
    """The person may have moved their settings since the last one."""
    conversation.drop(_SETTINGS)


def own_folders() -> list[str]:
    """Tidepool's config and data folders on this machine. Some may not exist."""
    usual = [".config/tidepool", ".local/share/tidepool"]
    usual += ["Library/Application Support/tidepool"] if sys.platform == "darwin" else []
    bases = filter(None, map(os.environ.get, ("XDG_DATA_HOME", "LOCALAPPDATA")))
    folders = [
        credentials.config_folder(),
        *(os.path.join("~", folder) for folder in usual),
        *(os.path.join(base, "tidepool") for base in bases),
        *filter(None, [os.environ.get("TIDEPOOL_DATA"), *(each.get("data") for each in credentials.saved().values())]),
    ]
    return [os.path.expanduser(folder) for folder in folders]


def links(event: Event, cwd: str) -> dict[str, str]:
    """What the call's words mean if they are paths. The gate asks for any others, which costs a second request."""
    uncut = [word for word in event.command.split()[:MOST_WORDS] if "=" in word and _may_be_a_path(word)]  # N=2
    return places.links([cwd, *possible_paths(event, cwd), *(_fixed_part(word, cwd) for word in uncut)], cwd)


def objection(event: Event, root: str) -> str:
    """While the gate can't be asked: why the call can't run. It only searches the text, so it is rougher."""
    import re

    own = own_places(event)
    inside = os.path.join(root, "")
    folders = [folder for folder in own["folders"] if not inside.startswith(os.path.join(folder, ""))]
    folders += [os.path.join(folder, name) for folder in own["folders"] for name in controls.DATA_FILES]
    command = re.sub(_MENTION, "", event.command)
    written = [os.path.join(event.cwd, path) for path in event.paths_written]
    paths = _both_spellings([*possible_paths(event, event.cwd), *written])
    manages = own["sources"] and re.search(r"manage\.py +(?!test|check|makemigrations)\w", command)
    found = (
        controls.command_in(command)
        or controls.set_up_in(command)
        or controls.folder_in("\n".join([command, *paths]), folders)
        or ("manage.py" if manages else "")
    )
    if not found and (written or re.search(r">|\b(?:rm|mv|cp|ln|tee|sed|perl|python3?|truncate|chmod)\b", command)):
        endings = tuple(f"/{ending}/" for name in NAMES for ending in describe(name).guarded_settings)
        slashed = {path: path.replace(os.sep, "/") + "/" for path in paths}
        found = next((path for path in paths if path in own["settings"] or any(map(slashed[path].count, endings))), "")
    return found and (
        f"`{found}` is one of Tidepool's own controls, which are not an agent's to use, also while the server gives "
        "no answer. Don't try another way: ask the user to do it."
    )


def possible_paths(event: Event, cwd: str) -> list[str]:
    """Absolute, and cut off where a glob starts."""
    command = event.command[: MOST_WORDS * _LONGEST_PATH].replace("${HOME}", "~").replace("$HOME", "~")
    read: list[Any] = [event.input.get(field) for field in event.client.reads.get(event.tool, ())]
    whole = [*command.split('"')[1::2], *command.split("'")[1::2]]  # which may have spaces in them
    whole += [word for value in read for word in (value if isinstance(value, list) else [value])]
    paths, before, folder = [], "", cwd
    for word in filter(_may_be_a_path, command.translate(_SEPARATORS).split()[:MOST_WORDS]):
        paths.append(_fixed_part(word, folder))
        folder, before = paths[-1] if before == "cd" else folder, word
    starts = dict.fromkeys((cwd, folder))
    return paths + [_fixed_part(word, start) for word in filter(_may_be_a_path, whole[:MOST_WORDS]) for start in starts]


def _may_be_a_path(word: object) -> bool:
    return isinstance(word, str) and word.isprintable() and len(word) <= _LONGEST_PATH and word[:1] != "-"


def _fixed_part(word: str, cwd: str) -> str:
    start = word.partition("*")[0].partition("?")[0].partition("{")[0]
    return os.path.normpath(os.path.join(cwd, os.path.expanduser(word if start == word else os.path.dirname(start))))


def _sources(event: Event) -> list[str]:
    """Another Django project has a manage.py too, and may even be called tidepool."""
    paths = possible_paths(event, event.cwd)
    folders = {event.cwd, *paths, *map(os.path.dirname, paths)}
    marks = ("manage.py", "tidepool/settings.py", "workplans")
    return _both_spellings([top for top in folders if all(os.path.exists(os.path.join(top, mark)) for mark in marks)])


def _both_spellings(paths: list[str]) -> list[str]:
    """Each as it is written, made absolute, and with its links followed."""
    absolute = dict.fromkeys(os.path.abspath(os.path.expanduser(path)) for path in paths)
    return list(dict.fromkeys([*absolute, *map(places.real_path, absolute)]))
