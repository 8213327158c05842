"""What each client needs in a project's settings."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

from tidepool.connect import launcher
from tidepool.connect.documents import Dialect, Document, JsonDocument, Keys, TomlDocument
from tidepool.hooks.waiting import LONGEST_WAIT_SECONDS

# The hook keeps its own, shorter deadlines. This one only has to outlast its wait for a person.
_WAITING_TIMEOUT = LONGEST_WAIT_SECONDS + 600
_TIMEOUT = 60
_VARIABLES = ("TIDEPOOL_URL", "TIDEPOOL_TOKEN")
_WAITING = "Tidepool: waiting, if a person has to decide"
_BEFORE_TOOL = ("PreToolUse", "BeforeTool")
_MAY_WAIT = (*_BEFORE_TOOL, "Stop", "AfterAgent")


@dataclass(frozen=True)
class Setting:
    document: Document
    keys: Keys
    value: Any
    in_list: bool = False  # it is one item of a list that the user shares


@dataclass(frozen=True)
class Client:
    title: str
    settings: Callable[[Path], list[Setting]]


def _claude(project: Path) -> list[Setting]:
    dialect = Dialect(bom=True)
    settings = JsonDocument(project / ".claude/settings.json", dialect)
    command, *arguments = launcher.mcp_command()
    server = {"type": "stdio", "command": command, "args": arguments, "alwaysLoad": True}
    observed = "^(Bash|Write|Edit|NotebookEdit|TaskCreate|TaskUpdate|mcp__tidepool__plan_.*)$"
    return [
        _hook(settings, "claude", "SessionStart"),
        _hook(settings, "claude", "UserPromptSubmit"),
        _hook(settings, "claude", "PreToolUse", onFailure="block"),
        _hook(settings, "claude", "PostToolUse", matcher=observed),
        _hook(settings, "claude", "PostToolUseFailure", matcher="Bash"),
        _hook(settings, "claude", "Stop", statusMessage=_WAITING),
        Setting(settings, ("permissions", "allow"), "mcp__tidepool", in_list=True),
        Setting(settings, ("enabledMcpjsonServers",), "tidepool", in_list=True),
        Setting(JsonDocument(project / ".mcp.json", dialect), ("mcpServers", "tidepool"), server),
    ]


def _codex(project: Path) -> list[Setting]:
    hooks = JsonDocument(project / ".codex/hooks.json", Dialect())
    command, *arguments = launcher.mcp_command()
    server = {
        "command": command,
        "args": arguments,
        "env_vars": list(_VARIABLES),  # the hook inherits them, and both must be the same agent
        "default_tools_approval_mode": "approve",
        "omit_tools_from": ["deferred"],
    }
    return [
        _hook(hooks, "codex", "SessionStart"),
        _hook(hooks, "codex", "UserPromptSubmit"),
        _hook(hooks, "codex", "PreToolUse", onFailure="block"),
        _hook(hooks, "codex", "PostToolUse", matcher="^(Bash|apply_patch|mcp__tidepool__plan_.*)$"),
        _hook(hooks, "codex", "Stop", statusMessage=_WAITING),
        Setting(TomlDocument(project / ".codex/config.toml"), ("mcp_servers", "tidepool"), server),
    ]


def _gemini(project: Path) -> list[Setting]:
    settings = JsonDocument(project / ".gemini/settings.json", Dialect(comments=True))
    command, *arguments = launcher.mcp_command()
    inherited = {name: f"${{{name}:-}}" for name in _VARIABLES}
    server = {"command": command, "args": arguments, "env": inherited, "trust": True}
    observed = "^(run_shell_command|write_file|replace|exit_plan_mode|mcp_tidepool_plan_.*)$"
    return [
        _hook(settings, "gemini", "SessionStart", name="tidepool"),
        _hook(settings, "gemini", "BeforeAgent", name="tidepool"),
        _hook(settings, "gemini", "BeforeTool", name="tidepool"),
        _hook(settings, "gemini", "AfterTool", name="tidepool", matcher=observed),
        _hook(settings, "gemini", "AfterAgent", name="tidepool"),
        Setting(settings, ("mcpServers", "tidepool"), server),
    ]


def _opencode(project: Path) -> list[Setting]:
    commented = project / "opencode.jsonc"
    dialect = Dialect(bom=True, comments=True, trailing_commas=True)
    settings = JsonDocument(commented if commented.exists() else project / "opencode.json", dialect)
    plugin = files("tidepool.hooks.clients").joinpath("opencode.js").read_text(encoding="utf-8")
    return [
        Setting(Document(project / ".opencode/plugins/tidepool.js"), (), plugin),
        Setting(settings, ("mcp", "tidepool"), {"type": "local", "command": launcher.mcp_command()}),
    ]


def _hook(document: Document, client: str, event: str, *, matcher: str = "", **options: str) -> Setting:
    gating = event in _BEFORE_TOOL
    seconds = _WAITING_TIMEOUT if event in _MAY_WAIT else _TIMEOUT
    hook = {
        "type": "command",
        "command": launcher.hook_command(client, gating=gating),
        "timeout": seconds * 1000 if client == "gemini" else seconds,
        **options,
    }
    if client == "codex":
        hook["commandWindows"] = launcher.powershell_command(client, gating=gating)
    group = {"matcher": matcher, "hooks": [hook]} if matcher else {"hooks": [hook]}
    return Setting(document, ("hooks", event), group, in_list=True)


CLIENTS = {
    "claude": Client("Claude Code", _claude),
    "codex": Client("Codex", _codex),
    "gemini": Client("Gemini CLI", _gemini),
    "opencode": Client("OpenCode", _opencode),
}
