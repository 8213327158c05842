"""Whether a client will really run the hooks: each can distrust a folder, or have its hooks switched off."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from tidepool.connect import launcher
from tidepool.connect.documents import Dialect, JsonDocument, Keys, TomlDocument
from tidepool.connect.errors import SetupError
from tidepool.connect.probes import converse


class Obstacle(NamedTuple):
    cure: str
    # False if the client won't work at all until the person has answered it, so that nothing slips by.
    leaves_writes_ungated: bool = True


def obstacle(client: str, project: Path) -> Obstacle | None:
    check = _CHECKS.get(client)
    try:
        return check(project) if check else None
    except SetupError as error:
        return Obstacle(f"Whether the client will trust this folder and its hooks is unknown. {error}")


def _claude(project: Path) -> Obstacle | None:
    home = os.environ.get("CLAUDE_CONFIG_DIR")
    user = Path(home or Path.home() / ".claude") / "settings.json"
    files = [project / ".claude/settings.local.json", project / ".claude/settings.json", user]
    match _first(files, ("disableAllHooks",)):
        case path, True:
            return Obstacle(f'Claude Code runs no hooks here: remove "disableAllHooks" from {path}.')
    match _first(files, ("disabledMcpjsonServers",)):
        case path, list(names) if "tidepool" in names:
            return Obstacle(f'Remove "tidepool" from "disabledMcpjsonServers" in {path}.')
    state = _lenient(Path(home or Path.home()) / ".claude.json").get(("projects",)) or {}
    folders = (state.get(folder.as_posix(), {}) for folder in (project, *project.parents))
    if any(folder.get("hasTrustDialogAccepted") for folder in folders):
        return None
    return Obstacle("When you start Claude Code here, it will ask you to trust this folder: say yes.", False)


def _codex(project: Path) -> Obstacle | None:
    cure = Obstacle(
        "Codex skips hooks that you do not trust, without a word: start `codex` here, trust this folder, "
        "then trust Tidepool's hooks when it asks, or under /hooks."
    )
    config = TomlDocument(Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex") / "config.toml")
    hooks_file = project / ".codex/hooks.json"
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
    home = Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()) / ".gemini"
    files = [project / ".gemini/settings.json", home / "settings.json"]
    match _first(files, ("hooksConfig", "enabled")):
        case path, False:
            return Obstacle(f'Gemini CLI runs no hooks here: remove "hooksConfig.enabled" from {path}.')
    for path in files:
        if "tidepool" in (_lenient(path).get(("hooksConfig", "disabled")) or []):
            return Obstacle(f'Remove "tidepool" from "hooksConfig.disabled" in {path}.')
    never_asks = _lenient(home / "settings.json").get(("security", "folderTrust", "enabled")) is False
    if never_asks or os.environ.get("GEMINI_CLI_TRUST_WORKSPACE") == "true":
        return None
    rules = _lenient(Path(os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or home / "trustedFolders.json"))
    for rule, level in sorted(rules.data().items(), key=lambda item: -len(item[0])):  # the longest decides
        if project.is_relative_to((Path(rule).parent if level == "TRUST_PARENT" else Path(rule)).resolve()):
            if level != "DO_NOT_TRUST":
                return None
            break
    return Obstacle(
        "Gemini CLI loads hooks only in a folder that you trust: start `gemini` here and trust this folder "
        "when it asks, or under /permissions."
    )


def _first(files: list[Path], keys: Keys) -> tuple[Path, Any] | None:
    """The setting in the first file that has it."""
    values = ((path, _lenient(path).get(keys)) for path in files)
    return next(((path, value) for path, value in values if value is not None), None)


def _lenient(path: Path) -> JsonDocument:
    return JsonDocument(path, Dialect(bom=True, comments=True, trailing_commas=True))


_CHECKS: dict[str, Callable[[Path], Obstacle | None]] = {"claude": _claude, "codex": _codex, "gemini": _gemini}
