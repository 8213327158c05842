from tidepool.protocol.clients import COMMAND, PROBE_SESSION, Description


class Client(Description):
    title = "OpenCode"
    prompt_command = "opencode --prompt {prompt}"

    reads = {
        "read": ("filePath",),
        "glob": ("path", "pattern"),
        "grep": ("path",),
        "lsp": ("filePath",),
        **dict.fromkeys(("webfetch", "websearch"), ()),
        **dict.fromkeys(("list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource"), ()),
    }
    writes = {"write": ("filePath",), "edit": ("filePath",)}
    patches = {"apply_patch": ("patchText",)}
    shells = {"bash": ("command",)}
    # `invalid` tells the model of a malformed call. `execute` only calls MCP tools, and the hook sees each of them.
    powershell_on_windows = True
    harmless = ("todowrite", "task", "question", "skill", "invalid", "execute")
    session_variable = "TIDEPOOL_SESSION"  # set by Tidepool's plugin
    question_tool = "question"
    own_prefix = "tidepool_"
    plans_folders = ("/.opencode/plans", "/.local/share/opencode/plans")
    guarded_settings = (".opencode/plugins", "opencode.json", "opencode.jsonc", ".config/opencode/plugins")

    dialect = ("bom", "comments", "trailing_commas")
    user_settings = ("XDG_CONFIG_HOME", "~/.config", "opencode/opencode.json")
    hooks_file = "opencode/plugins/tidepool.js"
    mcp_files = ("opencode/opencode.jsonc", "opencode/opencode.json")
    mcp_section = "mcp"
    mcp_entry = {"type": "local", "command": COMMAND}

    probe = {"input": {"tool": "tidepool_plan_status", "sessionID": PROBE_SESSION}}
