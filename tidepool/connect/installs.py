"""Tidepool's entries in the user's settings for a client. All connected repositories share them.

installs.json lists the files that were changed, since a variable such as CODEX_HOME may differ by the time they
are restored, and what the user already had in them.
"""

import json
from pathlib import Path
from typing import Any

from tidepool.connect import edits
from tidepool.connect.documents import JsonDocument, write_whole
from tidepool.connect.settings import Setting, settings_for, user_files
from tidepool.hooks.credentials import config_folder


def prepared(client: str) -> tuple[list[Setting], list[str]]:
    """The settings, added in memory, and what was there before. Raises if a file can't be used."""
    _records()
    settings = settings_for(client, *user_files(client))
    found = edits.already_there(settings)
    edits.add(settings)
    return settings, found


def add(client: str) -> list[Path]:
    """Returns the files that changed. They are read afresh, because a running client rewrites some of them."""
    records, files = _records(), list(user_files(client))
    settings, found = prepared(client)
    if all(record["files"] != files for record in records.setdefault(client, [])):
        records[client].append({"files": files, "found": found})
        _store(records)
    return [document.path for document in edits.documents(settings) if document.save()]


def remove(client: str) -> list[Path]:
    """Returns the files that changed."""
    records = _records()
    changed = []
    for record in records.pop(client, None) or [{"files": user_files(client), "found": []}]:
        settings = settings_for(client, *record["files"])
        if any(map(edits.is_tidepools, settings)):
            changed += edits.take_out(settings, record["found"], Path.home())
    _store(records)
    return changed


def exists(client: str) -> bool:
    return client in _records()


def _records() -> dict[str, list[dict[str, Any]]]:
    return dict(JsonDocument(_path()).data())


def _store(records: dict[str, list[dict[str, Any]]]) -> None:
    if records:
        write_whole(_path(), json.dumps(records, indent=2) + "\n", private=True)
    else:
        _path().unlink(missing_ok=True)


def _path() -> Path:
    return Path(config_folder(), "installs.json")
