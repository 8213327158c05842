"""The settings with which a machine's administrator switches off a client's user-level hooks."""

import os
import sys
from pathlib import Path

from tidepool.connect.documents import JsonDocument, Keys, TomlDocument

_FOLDERS = {
    "linux": {
        "claude": "/etc/claude-code",
        "codex": "/etc/codex",
        "copilot": "/etc/github-copilot",
        "gemini": "/etc/gemini-cli",
    },
    "darwin": {
        "claude": "/Library/Application Support/ClaudeCode",
        "codex": "/etc/codex",
        "copilot": "/Library/Application Support/GitHubCopilot",
        "gemini": "/Library/Application Support/GeminiCli",
    },
    "win32": {
        "claude": "C:/Program Files/ClaudeCode",
        "codex": "C:/ProgramData/OpenAI/Codex",
        "copilot": "C:/Program Files/GitHubCopilot",
        "gemini": "C:/ProgramData/gemini-cli",
    },
}
FOLDERS = _FOLDERS.get(sys.platform, _FOLDERS["linux"])
# Each setting, and the value with which the user's hooks don't run.
_SWITCHES: dict[str, dict[Keys, bool]] = {
    "claude": {("disableAllHooks",): True, ("allowManagedHooksOnly",): True, ("strictPluginOnlyCustomization",): True},
    "codex": {("allow_managed_hooks_only",): True, ("features", "hooks"): False},
    "copilot": {("allowManagedHooksOnly",): True},
    "gemini": {("hooksConfig", "enabled"): False},
}


def switched_off(client: str) -> str:
    """The setting and its file. Empty if there is none."""
    documents = [
        TomlDocument(path) if path.suffix == ".toml" else JsonDocument(path, ("bom", "comments"))
        for path in _files(client)
    ]
    for keys, off in _SWITCHES.get(client, {}).items():
        for document in documents:
            value = document.get(keys)
            if value is off or (isinstance(value, list) and "hooks" in value):
                return f'"{".".join(keys)}" in {document.path}'
            if value is not None:
                break
    return ""


def _files(client: str) -> list[Path]:
    """The first wins."""
    folder = Path(FOLDERS.get(client, ""))
    return {
        "claude": [
            *sorted(folder.glob("managed-settings.d/[!.]*.json"), reverse=True),
            folder / "managed-settings.json",
        ],
        "codex": [folder / "requirements.toml", folder / "managed_config.toml"],
        "copilot": [folder / "managed-settings.json"],
        "gemini": [Path(os.environ.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or folder / "settings.json")],
    }.get(client, [])
