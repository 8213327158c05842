from tidepool.protocol.clients import ARGUMENTS, PROGRAM, VARIABLES, WAITING_MESSAGE, Description

# The hook gets a tool's namespace and its name with nothing between them, such as `clocksleep`.
_NAMESPACES = {
    "collaboration": (
        *("spawn_agent", "wait_agent", "send_message", "followup_task"),
        *("interrupt_agent", "list_agents", "list_agent_models"),
    ),
    "multi_agent_v1": ("spawn_agent", "wait_agent", "send_input", "resume_agent", "close_agent"),
    "clock": ("curr_time", "sleep"),
    "web": ("run",),
    "skills": ("list", "read"),
    # Codex keeps these three outside the project.
    "memories": ("list", "read", "search", "add_ad_hoc_note"),
    "history": ("list_windows", "list_items", "read_item", "search_contents"),
    "notes": ("list_files_by_prefix", "read_file", "search_contents", "append_to_file", "write_file"),
}


class Client(Description):
    title = "Codex"
    prompt_command = "codex {prompt}"

    reads = {
        "view_image": ("path",),
        **dict.fromkeys(("list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource", "web_search"), ()),
    }
    writes = {"write_stdin": ()}
    patches = {"apply_patch": ("command",)}
    shells = {"Bash": ("command",), "exec_command": ("cmd", "command")}
    powershell_on_windows = True
    harmless = (
        *(namespace + name for namespace, names in _NAMESPACES.items() for name in names),
        *_NAMESPACES["collaboration"],
        *("get_context_remaining", "new_context", "wait_for_environment", "list_available_plugins_to_install"),
        *("request_user_input", "request_user_input_async", "send_message_to_user_async"),
        *("update_plan", "tool_search", "get_goal", "create_goal", "update_goal", "curr_time", "sleep", "wait"),
    )
    session_variable = "CODEX_THREAD_ID"
    question_tool = "request_user_input"
    own_prefix = "mcp__tidepool__"
    guarded_settings = (".codex/hooks.json", ".codex/config.toml")

    hooks_file = "hooks.json"
    events = {
        "SessionStart": "start",
        "UserPromptSubmit": "prompt",
        "PreToolUse": "before",
        "PostToolUse": "after",
        "PermissionRequest": "dialog",
        "Interrupt": "went_on",
        "Stop": "stop",
        "SessionEnd": "end",
    }
    matchers = {"PostToolUse": "^(request_user_input|mcp__tidepool__plan_.*)$"}
    spooled = {"PostToolUse": "^(Bash|apply_patch)$"}
    waiter_events = {"Stop": {}}
    waiter_options = {"async": True}
    hook_options = {
        "PreToolUse": {"onFailure": "block"},
        "Stop": {"statusMessage": WAITING_MESSAGE},
        **{event: {"timeout": 3} for event in ("Interrupt", "SessionEnd")},  # with more, Codex warns at every start
    }
    powershell_field = "commandWindows"
    mcp_files = ("config.toml",)
    mcp_section = "mcp_servers"
    mcp_entry = {
        "command": PROGRAM,
        "args": ARGUMENTS,
        "env_vars": list(VARIABLES),
        "default_tools_approval_mode": "approve",
        "omit_tools_from": ["deferred"],
    }

    probe = {"hook_event_name": "PreToolUse", "tool_name": "mcp__tidepool__plan_status"}
    user_settings = ("CODEX_HOME", "~/.codex", "config.toml")
