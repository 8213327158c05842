from tidepool.protocol.clients import ARGUMENTS, PROGRAM, Description

_SHELLS = ("bash", "powershell")
# Those tools of its built-in GitHub server that its own read-only subagents are given.
_GITHUB_READS = (
    *("get_file_contents", "search_code", "get_commit", "issue_read"),
    *("list_copilot_spaces", "get_copilot_space"),
)
_LSP_QUESTIONS = (
    *("goToDefinition", "goToImplementation", "findReferences", "hover"),
    *("documentSymbol", "workspaceSymbol", "incomingCalls", "outgoingCalls"),
)


class Client(Description):
    title = "Copilot CLI"
    prompt_command = "copilot -i {prompt}"

    reads = {
        "view": ("path",),
        "glob": ("paths", "path", "pattern"),
        "grep": ("paths", "path"),
        "rg": ("paths", "path"),
        "lsp": ("file",),
        **dict.fromkeys(("web_fetch", "web_search", *(f"github-mcp-server-{name}" for name in _GITHUB_READS)), ()),
    }
    writes = {
        **dict.fromkeys(("create", "edit", "str_replace_editor"), ("path",)),
        **dict.fromkeys((f"write_{shell}" for shell in _SHELLS), ()),  # these type into a running program
    }
    patches = {"apply_patch": ("input", "patch")}
    shells = dict.fromkeys(_SHELLS, ("command",))
    powershell_tools = ("powershell",)
    harmless = (
        *(f"{verb}_{shell}" for verb in ("read", "list", "stop") for shell in _SHELLS),
        *("task", "read_agent", "write_agent", "list_agents", "read_inbox", "send_inbox", "task_complete"),
        *(
            "ask_user",
            "exit_plan_mode",
            "skill",
            "tool_search_tool",
            "report_intent",
            "update_todo",
            "fetch_copilot_cli_documentation",
        ),
        *("sql", "session_store_sql"),  # its own databases, where it refuses ATTACH and VACUUM INTO
        *("store_memory", "read_memories", "vote_memory", "get_context_remaining", "new_context", "session_history"),
    )
    writes_unless = {"lsp": ("operation", _LSP_QUESTIONS)}  # it can also rename
    hooks_come_first = edits_in_parallel = True
    session_variable = "COPILOT_AGENT_SESSION_ID"
    shell_marker = "COPILOT_CLI"  # in a subagent's commands, the variable holds an id that no hook is told
    question_tool = "ask_user"
    own_prefix = "tidepool-"
    hides_mcp_instructions = True
    guarded_settings = (
        *(".copilot/hooks", ".copilot/settings.json", ".copilot/config.json", ".copilot/mcp-config.json"),
        *(".github/copilot/settings.json", ".github/copilot/settings.local.json"),
    )

    user_settings = ("COPILOT_HOME", "~/.copilot", "settings.json")
    hooks_file = "hooks/tidepool.json"
    events = {
        "sessionStart": "start",
        "userPromptSubmitted": "prompt",
        "preToolUse": "before",
        "postToolUse": "after",
        "postToolUseFailure": "after",
        "notification": "dialog",
        "agentStop": "stop",
        "sessionEnd": "end",
    }
    matchers = {"postToolUse": "^(sql|exit_plan_mode|ask_user|tidepool-plan_.*)$"}
    spooled = dict.fromkeys(
        ("postToolUse", "postToolUseFailure"), "^(bash|powershell|create|edit|str_replace_editor|apply_patch)$"
    )
    mcp_files = ("mcp-config.json",)
    mcp_section = "mcpServers"
    mcp_entry = {"type": "stdio", "command": PROGRAM, "args": ARGUMENTS, "tools": ["*"], "deferTools": "never"}

    probe = {"toolName": "tidepool-plan_status", "toolArgs": {}}
    project_settings = (
        *(".github/copilot/settings.local.json", ".github/copilot/settings.json"),
        *(".claude/settings.local.json", ".claude/settings.json"),
    )
    off_switches = {("disableAllHooks",): True}
    off_lists = (("disabledMcpServers",),)
