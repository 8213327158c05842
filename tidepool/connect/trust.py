"""Whether a client will really run the hooks: each can distrust a folder, or have its hooks switched off."""

import os
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from tidepool.connect import launcher, managed
from tidepool.connect.documents import JsonDocument, Keys, TomlDocument
from tidepool.connect.probes import converse
from tidepool.connect.projects import Project
from tidepool.protocol.clients import Description, describe
from tidepool.protocol.failures import ClientError


class Obstacle(NamedTuple):
    cure: str
    # False if the client won't work at all until the person has answered it, so that nothing slips by.
    leaves_writes_ungated: bool = True


def obstacle(client: str, project: Path, hooks_file: Path | None = None) -> Obstacle | None:
    """For a client that starts in `project`. The hooks are in the user's settings, unless `hooks_file` is given."""
    check = partial(_codex, hooks_file=hooks_file) if client == "codex" else _CHECKS.get(client)
    try:
        if setting := managed.switched_off(client):
            return Obstacle(
                f"{describe(client).title} runs none of your hooks: ask your administrator about {setting}."
            )
        return _switched_off(describe(client), project) or (check(project) if check else None)
    except ClientError as error:
        return Obstacle(f"Whether the client will trust this folder and its hooks is unknown. {error}")


def _switched_off(client: Description, project: Path) -> Obstacle | None:
    files = client.settings_files(project)
    for keys, off in client.off_switches.items():
        path, value = next(_values(files, keys), ("", None))
        if value is off:
            return Obstacle(f'{client.title} runs no hooks here: remove "{".".join(keys)}" from {path}.')
    for keys in client.off_lists:
        for path, names in _values(files, keys):
            if isinstance(names, list) and "tidepool" in names:
                return Obstacle(f'Remove "tidepool" from "{".".join(keys)}" in {path}.')
    return None


def _claude(project: Path) -> Obstacle | None:
    state = _lenient(Path(describe("claude").user_mcp_file())).get(("projects",)) or {}
    repository = Path(Project.holding(project).key)  # its trust covers its worktrees
    folders = (state.get(folder.as_posix(), {}) for folder in (project, *project.parents, repository))
    if any(folder.get("hasTrustDialogAccepted") for folder in folders):
        return None
    return Obstacle("When you start Claude Code here, it will ask you to trust this folder: say yes.", False)


def _codex(project: Path, hooks_file: Path | None) -> Obstacle | None:
    cure = Obstacle(
        "Codex skips hooks that you do not trust, without a word: start `codex` here, trust this folder, "
        "then trust Tidepool's hooks when it asks, or under /hooks."
    )
    client = describe("codex")
    config = TomlDocument(Path(client.user_settings_file()))
    if config.get(("features", "hooks")) is False:
        return Obstacle(f'Codex runs no hooks: remove "features.hooks" from {config.path}.')
    hooks_file = hooks_file or Path(client.user_folder(), client.hooks_file)
    states = config.get(("hooks", "state")) or {}
    gate_states = [state for key, state in states.items() if key.startswith(f"{hooks_file}:pre_tool_use:")]
    if not any(state.get("trusted_hash") and state.get("enabled", True) for state in gate_states):
        return cure
    # Trust is tied to a hash of each hook, which only Codex can check.
    if codex := shutil.which("codex"):
        hooks = [hook for hook in codex_hooks(codex, project) if launcher.LOCATION in hook.get("command", "")]
        trusted = hooks and all(hook["enabled"] and hook["trustStatus"] == "trusted" for hook in hooks)
        return None if trusted else cure
    return Obstacle("`codex` is not on PATH, so whether it still trusts the hooks was not checked.", False)


def codex_hooks(codex: str, project: Path) -> list[dict[str, Any]]:
    listing = converse(
        [codex, "app-server"],
        project,
        [
            {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "tidepool", "version": "1"}}},
            {"method": "initialized"},
            {"id": 2, "method": "hooks/list", "params": {"cwds": [str(project)]}},
        ],
    )
    return [hook for folder in listing.get("data", []) for hook in folder["hooks"]]


def _gemini(project: Path) -> Obstacle | None:
    settings = Path(describe("gemini").user_settings_file())
    never_asks = _lenient(settings).get(("security", "folderTrust", "enabled")) is False
    if never_asks or os.environ.get("GEMINI_CLI_TRUST_WORKSPACE") == "true":
        return None
    rules = _lenient(Path(os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or settings.parent / "trustedFolders.json"))
    for rule, level in sorted(rules.data().items(), key=lambda item: -len(item[0])):  # the longest decides
        if project.is_relative_to((Path(rule).parent if level == "TRUST_PARENT" else Path(rule)).resolve()):
            if level != "DO_NOT_TRUST":
                return None
            break
    return Obstacle(
        "Gemini CLI loads hooks only in a folder that you trust: start `gemini` here and trust this folder "
        "when it asks, or under /permissions."
    )


def _values(files: list[str], keys: Keys) -> Iterator[tuple[str, Any]]:
    """Each file that has the setting, with its value there."""
    return ((path, value) for path in files if (value := _lenient(Path(path)).get(keys)) is not None)


def _lenient(path: Path) -> JsonDocument:
    return JsonDocument(path, ("bom", "comments", "trailing_commas"))


# Each client keeps the folders that it trusts in a way of its own.
_CHECKS: dict[str, Callable[[Path], Obstacle | None]] = {"claude": _claude, "gemini": _gemini}
