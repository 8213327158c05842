"""Finding and removing what the `connect` of version 0.1.0 wrote in a project."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from tidepool.connect import edits, installs
from tidepool.connect.documents import Document
from tidepool.connect.projects import Project
from tidepool.connect.settings import Setting, document_of, user_files
from tidepool.hooks.twins import PROJECT_HOOKS
from tidepool.protocol.clients import describe

# The file of hooks, then those that may name the MCP server.
FILES = {
    "claude": (PROJECT_HOOKS["claude"], ".mcp.json"),
    "codex": (PROJECT_HOOKS["codex"], ".codex/config.toml"),
    "gemini": (PROJECT_HOOKS["gemini"], ".gemini/settings.json"),
    "opencode": (".opencode/plugins/tidepool.js", "opencode.jsonc", "opencode.json"),
}
_CLAUDES_LIST_ITEMS = {("permissions", "allow"): "mcp__tidepool", ("enabledMcpjsonServers",): "tidepool"}


def leftovers(project: Project, client: str, connections: dict[str, dict[str, Any]]) -> dict[Path, list[Setting]]:
    """By folder. Raises if a file that holds some can't be used."""
    if client not in FILES:
        return {}
    on_the_way = (folder for folder in (project.folder, *project.folder.parents) if folder.is_relative_to(project.top))
    folders = dict.fromkeys([*on_the_way, *map(Path, project.keys_in(connections)), *_committed(project, client)])
    return {folder: settings for folder in folders if (settings := _settings(client, folder))}


def remove(project: Project, client: str, connections: dict[str, dict[str, Any]]) -> Iterator[str]:
    """Yields what it has done. Also takes the client out of the project's entries in `connections`."""
    found = {key: connections[key].get("clients", {}).pop(client, []) for key in project.keys_in(connections)}
    for folder, settings in leftovers(project, client, connections).items():
        # What was committed from one checkout is the same in the others.
        the_users = found.get(str(folder)) or found.get(str(Path(project.key, os.path.relpath(folder, project.top))))
        for path in edits.take_out(settings, the_users or [], folder):
            yield f"{'Restored' if path.exists() else 'Removed'} {path}, which an earlier `connect` wrote."


def _committed(project: Project, client: str) -> list[Path]:
    """Subfolders whose settings are in git, perhaps from a teammate."""
    command = ["git", "ls-files", "-z", "--", *(f"*/{file}" for file in FILES[client])]
    with suppress(OSError):
        listed = os.fsdecode(subprocess.run(command, cwd=project.top, capture_output=True).stdout).split("\0")
        return [
            project.top / path.removesuffix(file) for path in listed for file in FILES[client] if path.endswith(file)
        ]
    return []


def _settings(name: str, folder: Path) -> list[Setting]:
    client = describe(name)
    hooks_file, *mcp_files = (folder / file for file in FILES[name])
    # In the home folder, a project's settings are the user's own.
    in_use = [Path(file).resolve() for file in user_files(name)] if installs.exists(name) else []
    documents = {
        path: Document(path) if path.suffix == ".js" else document_of(client, path)
        for path in (hooks_file, *mcp_files)
        if path.resolve() not in in_use and _mentions_tidepool(path)
    }
    settings = [
        Setting(documents[path], (client.mcp_section, "tidepool"), None) for path in mcp_files if path in documents
    ]
    if hooks := documents.get(hooks_file):
        in_lists = [Setting(hooks, ("hooks", event), None, in_list=True) for event in client.events]
        settings += in_lists or [Setting(hooks, (), None)]
    settings = list(filter(edits.is_tidepools, settings))
    if settings and hooks and name == "claude":
        settings += [Setting(hooks, keys, item, in_list=True) for keys, item in _CLAUDES_LIST_ITEMS.items()]
    return settings


def _mentions_tidepool(path: Path) -> bool:
    try:
        return b"tidepool" in path.read_bytes()
    except OSError:
        return False
