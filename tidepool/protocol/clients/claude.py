import os

from tidepool.protocol.clients import ARGUMENTS, PROGRAM, WAITING_MESSAGE, Description

_RESOURCE_TOOLS = ("ListMcpResources", "ReadMcpResource", "ReadMcpResourceDir")


class Client(Description):
    title = "Claude Code"
    prompt_command = "claude {prompt}"

    reads = {
        "Read": ("file_path",),
        "Glob": ("path", "pattern"),
        "Grep": ("path",),
        "LSP": ("filePath",),
        **dict.fromkeys(("WebFetch", "WebSearch", "CronList", "TaskOutput", "ReadNotifications"), ()),
        **dict.fromkeys((*_RESOURCE_TOOLS, *(f"{name}Tool" for name in _RESOURCE_TOOLS)), ()),
    }
    writes = {
        "Write": ("file_path",),
        "Edit": ("file_path",),
        "NotebookEdit": ("notebook_path",),
        **dict.fromkeys(("EnterWorktree", "ExitWorktree", "CronCreate", "CronDelete"), ()),
    }
    shells = {"Bash": ("command",), "Monitor": ("command",), "PowerShell": ("command",)}
    powershell_tools = ("PowerShell",)
    # Not Skill, whose inline commands bypass the hook. It stays unknown, for an admin to judge.
    harmless = (
        *("EnterPlanMode", "ExitPlanMode", "TodoWrite", "TaskCreate", "TaskUpdate", "TaskGet", "TaskList"),
        *("Agent", "Task", "Workflow", "SendMessage", "ListAgents", "TaskStop"),
        *("AskUserQuestion", "ToolSearch", "ReportFindings", "ScheduleWakeup", "StructuredOutput"),
        *("SendUserMessage", "PushNotification", "ProposeGoal", "RefreshMcpTools", "WaitForMcpServers"),
    )
    # An isolated subagent gets a new worktree and branch, or runs on a machine that has no hook.
    writes_unless = dict.fromkeys(("Agent", "Task", "Workflow"), ("isolation", (None,)))
    session_variable = "CLAUDE_CODE_SESSION_ID"
    question_tool = "AskUserQuestion"
    own_prefix = "mcp__tidepool__"
    plans_folders = ("/.claude/plans",)
    guarded_settings = (".claude/settings.json", ".claude/settings.local.json", ".claude.json", ".mcp.json")

    dialect = ("bom",)
    hooks_file = "settings.json"
    events = {
        "SessionStart": "start",
        "UserPromptSubmit": "prompt",
        "PreToolUse": "before",
        "PostToolUse": "after",
        "PostToolUseFailure": "after",
        "PermissionRequest": "dialog",
        "Notification": "went_on",
        "Stop": "stop",
        "SessionEnd": "end",
    }
    matchers = {
        "PostToolUse": "^(ExitPlanMode|AskUserQuestion|TaskCreate|TaskUpdate|mcp__tidepool__plan_.*)$",
        "Notification": "idle_prompt",
    }
    spooled = {"PostToolUse": "^(Bash|PowerShell|Write|Edit|NotebookEdit)$", "PostToolUseFailure": "Bash|PowerShell"}
    # A turn that is interrupted has no Stop, so a waiter also starts wherever a wait can begin.
    waiter_events = {
        "Stop": {},
        "PreToolUse": {"if": "ExitPlanMode"},
        "PostToolUse": {"matcher": "^mcp__tidepool__plan_.*$"},
        "SessionStart": {},
    }
    waiter_options = {"asyncRewake": True, "rewakeSummary": "Tidepool: a person has responded"}
    hook_options = {"PreToolUse": {"onFailure": "block"}, "Stop": {"statusMessage": WAITING_MESSAGE}}
    list_items = {("permissions", "allow"): "mcp__tidepool"}
    mcp_files = (".config.json", ".claude.json")
    mcp_section = "mcpServers"
    mcp_entry = {"type": "stdio", "command": PROGRAM, "args": ARGUMENTS, "alwaysLoad": True}

    probe = {"hook_event_name": "PreToolUse", "tool_name": "mcp__tidepool__plan_status"}
    project_settings = (".claude/settings.local.json", ".claude/settings.json")
    user_settings = ("CLAUDE_CONFIG_DIR", "~/.claude", "settings.json")
    off_switches = {("disableAllHooks",): True}

    def user_mcp_file(self) -> str:
        """.claude.json is beside the usual folder, but inside one that CLAUDE_CONFIG_DIR names."""
        path = super().user_mcp_file()
        is_beside = path.endswith(".claude.json") and not os.environ.get("CLAUDE_CONFIG_DIR")
        return os.path.expanduser("~/.claude.json") if is_beside else path
