"""Reading a tool call: its paths and its command, and never a file's contents."""

from __future__ import annotations

import os

from tidepool.protocol.toolnames import PATCHES, READS, SHELLS, WRITES, is_plan_file, patch_paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from tidepool.hooks.events import Event


def for_the_gate(event: Event) -> dict[str, Any]:
    if event.tool in PATCHES:
        headers = "\n".join(f"*** Add File: {path}" for path in written(event))
        return {field: headers for field in PATCHES[event.tool] if field in event.input}
    fields = READS.get(event.tool) or WRITES.get(event.tool) or SHELLS.get(event.tool) or ()
    return {field: event.input[field] for field in fields if field in event.input}


def command(event: Event) -> str:
    return next(iter(_texts(event, SHELLS)), "")


def written(event: Event) -> list[str]:
    patched = [path for patch in _texts(event, PATCHES) for path in patch_paths(patch)]
    return [*_texts(event, WRITES), *patched]


def plan_files(event: Event) -> list[str]:
    """The files that the call writes, if all of them are in a client's plans folder."""
    paths = [os.path.normpath(os.path.join(event.cwd, path)) for path in written(event)]
    return paths if all(_is_plan_file(path, event.plans_folder) for path in paths) else []


def _is_plan_file(path: str, plans_folder: str) -> bool:
    if plans_folder and os.path.dirname(path) == os.path.normpath(plans_folder):
        return path.endswith(".md")
    return is_plan_file(path.replace(os.sep, "/"))


def _texts(event: Event, table: dict[str, tuple[str, ...]]) -> list[str]:
    values = (event.input.get(field) for field in table.get(event.tool, ()))
    return [value for value in values if isinstance(value, str)]
