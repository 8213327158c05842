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
        settings = [Setting(hooks, ("hooks", event), _hook(name, event), in_list=True) for event in client.events]
        settings += [Setting(hooks, keys, item, in_list=True) for keys, item in client.list_items.items()]
    else:
        hooks = Document(Path(hooks_file))
        settings = [Setting(hooks, (), files("tidepool.hooks.clients").joinpath(f"{name}.js").read_text("utf-8"))]
    servers = hooks if mcp_file == hooks_file else document_of(client, Path(mcp_file))
    return [*settings, Setting(servers, (client.mcp_section, "tidepool"), _mcp_entry(client))]


def document_of(client: Description, path: Path) -> Document:
    return TomlDocument(path) if path.suffix == ".toml" else JsonDocument(path, client.dialect)


def _hook(name: str, event: str) -> dict[str, Any]:
    client = describe(name)
    gating = client.events[event] == "before"
    seconds = _WAITING_TIMEOUT if client.events[event] in ("before", "stop") else _TIMEOUT
    hook = {
        "type": "command",
        "command": launcher.hook_command(name, gating=gating),
        "timeout": seconds * client.timeout_units_per_second,
        **client.hook_options.get(event, {}),
    }
    if client.powershell_field:
        hook[client.powershell_field] = launcher.powershell_command(name, gating=gating)
    return {"matcher": client.matchers[event], "hooks": [hook]} if event in client.matchers else {"hooks": [hook]}


def _mcp_entry(client: Description) -> dict[str, Any]:
    command = launcher.mcp_command()
    parts = {COMMAND: command, PROGRAM: command[0], ARGUMENTS: command[1:]}
    return {key: parts.get(str(value), value) for key, value in client.mcp_entry.items()}
