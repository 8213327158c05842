from tidepool.protocol.clients import ARGUMENTS, PROGRAM, VARIABLES, WAITING_MESSAGE, Description


class Client(Description):
    title = "Gemini CLI"
    prompt_command = "gemini -i {prompt}"

    reads = {
        "read_file": ("path", "file_path"),
        "list_directory": ("path", "dir_path"),
        "glob": ("path", "dir_path", "pattern"),
        "grep_search": ("dir_path",),
        "read_many_files": ("include",),
        **dict.fromkeys(("web_fetch", "google_web_search", "list_background_processes", "read_background_output"), ()),
        **dict.fromkeys(("list_mcp_resources", "read_mcp_resource", "get_internal_docs"), ()),
    }
    writes = {"write_file": ("path", "file_path"), "replace": ("file_path",)}
    shells = {"run_shell_command": ("command",)}
    powershell_on_windows = True
    harmless = (
        *("enter_plan_mode", "exit_plan_mode", "write_todos", "invoke_agent", "complete_task"),
        *("ask_user", "update_topic", "activate_skill"),
        *("tracker_create_task", "tracker_update_task", "tracker_get_task", "tracker_list_tasks"),
        *("tracker_add_dependency", "tracker_visualize"),
    )
    hooks_come_first = True
    shell_marker = "GEMINI_CLI"
    question_tool = "ask_user"
    own_prefix = "mcp_tidepool_"
    plans_folders = ("/.gemini/tmp/*/plans",)
    guarded_settings = (".gemini/settings.json", ".gemini/trustedFolders.json", ".gemini/policies")

    dialect = ("comments",)
    hooks_file = ".gemini/settings.json"
    events = {
        "SessionStart": "start",
        "BeforeAgent": "prompt",
        "BeforeTool": "before",
        "AfterTool": "after",
        "Notification": "dialog",
        "AfterAgent": "stop",
        "SessionEnd": "end",
    }
    timeout_units_per_second = 1000
    matchers = {"AfterTool": "^(ask_user|(enter|exit)_plan_mode|mcp_tidepool_plan_.*)$"}
    spooled = {"AfterTool": "^(run_shell_command|write_file|replace)$"}
    # A hook's name is all that it shows while the hook runs.
    hook_options = {
        event: {"name": WAITING_MESSAGE if kind == "stop" else "tidepool"} for event, kind in events.items()
    }
    mcp_files = (".gemini/settings.json",)
    mcp_section = "mcpServers"
    mcp_entry = {
        "command": PROGRAM,
        "args": ARGUMENTS,
        "env": {name: f"${{{name}:-}}" for name in VARIABLES},
        "trust": True,
    }

    probe = {"hook_event_name": "BeforeTool", "tool_name": "mcp_tidepool_plan_status"}
    project_settings = (".gemini/settings.json",)
    user_settings = ("GEMINI_CLI_HOME", "~", ".gemini/settings.json")
    off_switches = {("hooksConfig", "enabled"): False}
    off_lists = (("hooksConfig", "disabled"),)
