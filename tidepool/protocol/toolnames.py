"""The tools of all clients together. The gate decides by these tables, since a call does not name its client."""

from collections.abc import Iterable

from tidepool.protocol.clients import NAMES, Description, describe


class _OwnLoop(Description):
    """The names that docs/api.md offers to an agent that asks the gate by itself."""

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

READS = _merged(client.reads for client in _CLIENTS)
WRITES = _merged(client.writes for client in _CLIENTS)
PATCHES = _merged(client.patches for client in _CLIENTS)
SHELLS = _merged(client.shells for client in _CLIENTS)
HARMLESS = frozenset(tool for client in _CLIENTS for tool in client.harmless)
# Path endings of what installs the hook or can switch it off. A folder covers what is under it.
HOOK_SETTINGS = (*(ending for client in _CLIENTS for ending in client.guarded_settings), ".config/tidepool")


def own_tool(tool: str) -> str | None:
    """Tidepool's name for this tool, if it is one of Tidepool's in any client's spelling."""
    return next(filter(None, (client.own_tool(tool) for client in _CLIENTS)), None)


def is_plan_file(path: str) -> bool:
    return any(client.is_plan_file(path) for client in _CLIENTS)
