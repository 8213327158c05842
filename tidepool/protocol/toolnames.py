"""Which table the gate reads a call by: that of its client, since one name can mean different tools in two."""

from collections.abc import Iterable

from tidepool.protocol.clients import NAMES, Description, describe


class _OwnLoop(Description):
    """The names that docs/own-loop.md offers to an agent that asks the gate by itself."""

    reads = {"read_file": ("path",), "list_directory": ("path",), "search_files": ("path",)}
    writes = {"write_file": ("path",), "edit_file": ("path",), "cron_create": (), "cron_delete": ()}
    shells = {"run_command": ("command",)}


def _merged(tables: Iterable[dict[str, tuple[str, ...]]]) -> dict[str, tuple[str, ...]]:
    merged: dict[str, tuple[str, ...]] = {}
    for table in tables:
        for tool, fields in table.items():
            merged[tool] = tuple(dict.fromkeys((*merged.get(tool, ()), *fields)))
    return merged


_CLIENTS = [_OwnLoop(), *map(describe, NAMES)]

# Path endings of what installs the hook or can switch it off. A folder covers what is under it.
HOOK_SETTINGS = tuple(ending for client in _CLIENTS for ending in client.guarded_settings)


class _AnyClient(Description):
    """For a call that names no client that Tidepool knows."""

    reads = _merged(client.reads for client in _CLIENTS)
    writes = _merged(client.writes for client in _CLIENTS)
    patches = _merged(client.patches for client in _CLIENTS)
    shells = _merged(client.shells for client in _CLIENTS)
    powershell_tools = tuple(tool for client in _CLIENTS for tool in client.powershell_tools)
    # Copilot CLI's `sql` and OpenCode's `execute` are confined. Anyone else's could do anything.
    harmless = tuple(tool for client in _CLIENTS for tool in client.harmless if tool not in ("sql", "execute"))
    writes_unless = {tool: rule for client in _CLIENTS for tool, rule in client.writes_unless.items()}
    plans_folders = tuple(folder for client in _CLIENTS for folder in client.plans_folders)

    def own_tool(self, tool: str) -> str | None:
        return next(filter(None, (client.own_tool(tool) for client in _CLIENTS)), None)


ANY_CLIENT = _AnyClient()
_BY_NAME = {client.name: client for client in _CLIENTS if client.name}


def tools_of(client: str) -> Description:
    return _BY_NAME.get(client, ANY_CLIENT)
