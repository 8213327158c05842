"""What each client's tools do. The gate decides by these tables, and so does the hook during an outage."""

# Tool name → the input fields that hold paths or glob patterns.
READS: dict[str, tuple[str, ...]] = {
    # Any agent, and Gemini CLI
    "read_file": ("path", "file_path"),
    "list_directory": ("path", "dir_path"),
    "search_files": ("path",),
    # Claude Code
    "Read": ("file_path",),
    "Glob": ("path", "pattern"),
    "Grep": ("path",),
    "LSP": ("filePath",),
    "WebFetch": (),
    "WebSearch": (),
    "ListMcpResourcesTool": (),
    "ReadMcpResourceTool": (),
    "CronList": (),
    "TaskOutput": (),
    # Codex
    "view_image": ("path",),
    "list_mcp_resources": (),
    "list_mcp_resource_templates": (),
    "read_mcp_resource": (),
    "web_search": (),
    # Gemini CLI, and OpenCode's glob
    "glob": ("path", "dir_path", "pattern"),
    "grep_search": ("dir_path",),
    "read_many_files": ("include",),
    "web_fetch": (),
    "google_web_search": (),
    "list_background_processes": (),
    "read_background_output": (),
    # OpenCode
    "read": ("filePath",),
    "grep": ("path",),
    "lsp": ("filePath",),
    "webfetch": (),
    "websearch": (),
}

# Tool name → the input fields that hold the paths it changes.
WRITES: dict[str, tuple[str, ...]] = {
    # Any agent, and Gemini CLI
    "write_file": ("path", "file_path"),
    "edit_file": ("path",),
    "replace": ("file_path",),
    "cron_create": (),
    "cron_delete": (),
    # Claude Code
    "Write": ("file_path",),
    "Edit": ("file_path",),
    "NotebookEdit": ("notebook_path",),
    "EnterWorktree": (),
    "ExitWorktree": (),
    "CronCreate": (),
    "CronDelete": (),
    # Codex
    "write_stdin": (),
    # OpenCode
    "write": ("filePath",),
    "edit": ("filePath",),
}

# Tool name → the input fields that hold a patch (Codex, OpenCode).
PATCHES: dict[str, tuple[str, ...]] = {"apply_patch": ("command", "patchText")}

# Tool name → the input fields that hold the command.
SHELLS: dict[str, tuple[str, ...]] = {
    "run_command": ("command",),
    "Bash": ("command",),
    "Monitor": ("command",),
    "exec_command": ("cmd", "command"),
    "run_shell_command": ("command",),
    "bash": ("command",),
}

_NATIVE_PLANS = ("EnterPlanMode", "ExitPlanMode", "enter_plan_mode", "exit_plan_mode")
_NATIVE_TODOS = (
    *("TodoWrite", "TaskCreate", "TaskUpdate", "TaskGet", "TaskList"),
    *("update_plan", "write_todos", "todowrite"),
)
_CODEX_SUBAGENTS = (
    *("spawn_agent", "wait_agent", "send_message", "followup_task"),
    *("interrupt_agent", "list_agents", "list_agent_models"),
)
_SUBAGENTS = (
    *("Agent", "Task", "Workflow", "SendMessage", "ListAgents", "TaskStop"),
    *("invoke_agent", "complete_task", "task"),
    *_CODEX_SUBAGENTS,
    *(f"collaboration{name}" for name in _CODEX_SUBAGENTS),
)
_QUESTIONS = (
    *("AskUserQuestion", "ask_user", "question"),
    *("request_user_input", "request_user_input_async", "send_message_to_user_async"),
)
# Not Claude Code's Skill, whose inline commands bypass the hook. It stays unknown, for an admin to judge.
_BOOKKEEPING = (
    *("ToolSearch", "ReportFindings", "ScheduleWakeup", "StructuredOutput"),
    *("tool_search", "get_goal", "create_goal", "update_goal", "curr_time", "sleep", "wait"),
    *("update_topic", "activate_skill", "skill"),
)
HARMLESS: frozenset[str] = frozenset((*_NATIVE_PLANS, *_NATIVE_TODOS, *_SUBAGENTS, *_QUESTIONS, *_BOOKKEEPING))

# Path endings of what installs the hook or can switch it off. A folder covers what is under it.
HOOK_SETTINGS: tuple[str, ...] = (
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".claude.json",
    ".mcp.json",
    ".codex/hooks.json",
    ".codex/config.toml",
    ".gemini/settings.json",
    ".gemini/trustedFolders.json",
    ".gemini/policies",
    ".opencode/plugins",
    "opencode.json",
    "opencode.jsonc",
    ".config/opencode/plugins",
    ".config/tidepool",
)

# `connect` and `doctor` try the gate as this session, which says nothing of whether a real one is gated.
PROBE_SESSION = "tidepool-doctor"

OWN_TOOLS = (
    *("plan_enter", "plan_exit", "plan_status", "plan_approve", "plan_reject"),
    *("plan_step_complete", "plan_modify", "plan_complete", "todo_read", "todo_write"),
)
_OWN_SPELLINGS = {
    prefix + name: name for prefix in ("", "mcp__tidepool__", "mcp_tidepool_", "tidepool_") for name in OWN_TOOLS
}
_PATCH_HEADERS = ("*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:")


def own_tool(name: str) -> str | None:
    """Tidepool's name for this tool, if it is one of Tidepool's in any client's spelling."""
    return _OWN_SPELLINGS.get(name)


def only_reads(name: str) -> bool:
    """Whether the tool leaves the project alone whatever its input."""
    return name in READS or name in HARMLESS or name in _OWN_SPELLINGS


def patch_paths(patch: str) -> list[str]:
    """Every file that a patch adds, changes, deletes or moves to."""
    lines = (line.strip() for line in patch.split("\n"))  # Codex accepts an indented header
    return [line.partition(":")[2].strip() for line in lines if line.startswith(_PATCH_HEADERS)]


def is_plan_file(path: str) -> bool:
    """Whether this normalised, absolute POSIX path is a Markdown file in a client's plans folder."""
    folder, _, name = path.rpartition("/")
    if not name.endswith(".md"):
        return False
    if folder.endswith(("/.claude/plans", "/.opencode/plans", "/.local/share/opencode/plans")):
        return True
    return "/.gemini/tmp/" in folder and folder.endswith("/plans")
