"""Where Tidepool's own controls usually are, and a rough search for them in text that can't be parsed."""

from __future__ import annotations

from tidepool.protocol import commands

# From the home folder, in lower case: the config folder, then the data folder on Linux, macOS and Windows.
USUAL_FOLDERS = (
    *(".config/tidepool", ".local/share/tidepool"),
    *("library/application support/tidepool", "appdata/local/tidepool"),
)
# The variables that move them, each with its usual value, from the home folder.
FOLDER_VARIABLES = {
    "XDG_CONFIG_HOME": ".config",
    "XDG_DATA_HOME": ".local/share",
    "LOCALAPPDATA": "AppData/Local",
    "TIDEPOOL_CONFIG": ".config/tidepool",
    "TIDEPOOL_DATA": ".local/share/tidepool",
}
# What is guarded in a data folder that can't be guarded whole, such as one that holds the project.
DATA_FILES = ("secret-key", "tidepool.sqlite3", "tidepool.sqlite3-wal", "tidepool.sqlite3-shm")
OWN_FILES = (*DATA_FILES, "connections.json", "demo.json", "launch")

_COMMAND = r"\btidepool(?:\.\w+){{0,2}}[\s,)`\]]+(?:--\s+)?({})(?![\w./-]|(?: \w+)? (?:--help|-h)\b)"
_CODE = (
    r"(?:\bimport\s+(?:[\w.]+(?: as \w+)?, ?){0,9}|(?:__import__|import_module|run_module)\()(?:tidepool|workplans)\b"
    r"|\bfrom\s+(?:tidepool|workplans)[\w.]*\s+import\b|\btidepool\.(?:settings|asgi)\b"
)
_BY_VARIABLE = r"[$%]\{?(?:env:)?(?:tidepool_(?:data|config)\b|(?:xdg_\w+_home|localappdata)\b\S{0,80}?/tidepool\b)"
_SETTING_UP = r"\bmcp (?:remove|rm|add|disable)\b.{0,80}?\btidepool\b"
_NO_QUOTES = {ord(mark): None for mark in "\"'"}


def command_in(text: str) -> str:
    """A command of Tidepool's that is only for people, or code that imports Tidepool. Empty if there is none."""
    if name := _search(_COMMAND.format("|".join([*commands.FOR_PEOPLE, r"[$%]\w+"])), _unquoted(text), 1):
        return f"tidepool {name}"
    return _search(_CODE, _unquoted(text))


def set_up_in(text: str) -> str:
    """A command that changes the hook's settings."""
    return _search(f"{_COMMAND.format('|'.join(commands.SETTING_UP))}|{_SETTING_UP}", _unquoted(text))


def folder_in(text: str, others: list[str]) -> str:
    """A usual folder of Tidepool's, a variable for one, or one of these other paths."""
    import re

    text = text.translate(_NO_QUOTES).replace("\\ ", " ").replace("\\\\", "/").replace("\\", "/").lower()
    named = "|".join(re.escape(path.replace("\\", "/").lower()) for path in (*USUAL_FOLDERS, *others) if path)
    return _search(rf"(?:{named})(?![\w.-])|{_BY_VARIABLE}", text)


def _unquoted(text: str) -> str:
    return text.replace("\\\n", "").translate(_NO_QUOTES).replace("\\n", "\n").replace("\\", "").lower()


def _search(pattern: str, text: str, group: int = 0) -> str:
    import re

    found = re.search(pattern, text)
    return found[group] if found else ""
