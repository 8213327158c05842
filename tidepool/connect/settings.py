"""Turns a client's description into the settings that `connect` writes."""

from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

from tidepool.connect import launcher
from tidepool.connect.documents import Document, JsonDocument, Keys, TomlDocument
from tidepool.protocol import limits
from tidepool.protocol.clients import ARGUMENTS, COMMAND, PROGRAM, Description, describe

# The hook keeps its own, shorter deadlines. The client's only has to outlast the hook's wait for a person.
_WAITING_TIMEOUT = limits.HOOK_WAIT_SECONDS + 600
_TIMEOUT = 60


@dataclass(frozen=True)
class Setting:
    document: Document
    keys: Keys
    value: Any
    in_list: bool = False  # it is one item of a list that the user shares


def user_files(name: str) -> tuple[str, str]:
    """Where this user's client reads its hooks, and its MCP servers."""
    client = describe(name)
    return str(Path(client.user_folder(), client.hooks_file)), client.user_mcp_file()


def settings_for(name: str, hooks_file: str, mcp_file: str) -> list[Setting]:
    client = describe(name)
    if client.events:
        hooks = document_of(client, Path(hooks_file))
        settings = [
            Setting(hooks, ("hooks", event), entry, in_list=True)
            for event in client.events
            for entry in _entries(client, event)
        ]
        settings += [Setting(hooks, keys, item, in_list=True) for keys, item in client.list_items.items()]
    else:
        hooks = Document(Path(hooks_file))
        settings = [Setting(hooks, (), files("tidepool.hooks.clients").joinpath(f"{name}.js").read_text("utf-8"))]
    servers = hooks if mcp_file == hooks_file else document_of(client, Path(mcp_file))
    return [*settings, Setting(servers, (client.mcp_section, "tidepool"), _mcp_entry(client))]


def document_of(client: Description, path: Path) -> Document:
    return TomlDocument(path) if path.suffix == ".toml" else JsonDocument(path, client.dialect)


def _entries(client: Description, event: str) -> list[dict[str, Any]]:
    """The main hook, and any waiter beside it. Windows has no waiter and no worker, so there it does their work."""
    kind = client.events[event]
    waiters = {} if launcher.WINDOWS else client.waiter_events
    role = "with-waiter" if kind in ("before", "stop") and event in waiters else ""
    by_matcher = {}
    if event in client.spooled:
        by_matcher[client.spooled[event]] = [_main_hook(client, event, "" if launcher.WINDOWS else "spool")]
    if event in client.matchers or event not in client.spooled:
        by_matcher[client.matchers.get(event, "")] = [_main_hook(client, event, role)]
    if event in waiters:
        waiter = _hook(client, True, False, "waiter") | client.waiter_options | waiters[event]
        by_matcher.setdefault(waiter.pop("matcher", ""), []).append(waiter)
    return [({"matcher": matcher} if matcher else {}) | {"hooks": hooks} for matcher, hooks in by_matcher.items()]


def _main_hook(client: Description, event: str, role: str) -> dict[str, Any]:
    kind = client.events[event]
    hook = _hook(client, kind in ("before", "dialog", "stop"), kind == "before", role)
    if client.powershell_field:
        hook[client.powershell_field] = launcher.powershell_command(client.name, gating=kind == "before")
    return hook | client.hook_options.get(event, {})


def _hook(client: Description, waits: bool, gating: bool, role: str) -> dict[str, Any]:
    return {
        "type": "command",
        "command": launcher.hook_command(client.name, gating=gating, role=role),
        "timeout": (_WAITING_TIMEOUT if waits else _TIMEOUT) * client.timeout_units_per_second,
    }


def _mcp_entry(client: Description) -> dict[str, Any]:
    command = launcher.mcp_command()
    parts = {COMMAND: command, PROGRAM: command[0], ARGUMENTS: command[1:]}
    return {key: parts.get(str(value), value) for key, value in client.mcp_entry.items()}
