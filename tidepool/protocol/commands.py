"""Every `tidepool` command, and which of them an agent may run."""

# Each command's module and summary, so that --help imports none of them.
SECTIONS = {
    "Get started": {
        "serve": ("serve", "Run the server."),
        "demo": ("demo", "Watch a scripted agent work through a plan that you approve."),
        "connect": ("connect", "Set up a coding agent in this folder."),
        "doctor": ("connect", "Check that set-up, and name the cure for what is broken."),
        "disconnect": ("connect", "Undo `connect`."),
    },
    "Plans and todos": {
        "todos": ("todos", "Show the todo list."),
        "plans": ("plans", "List the plans, or show one."),
        "check": ("check", "Check that people accepted all that a branch changes."),
        "submit": ("submit", "Submit a Markdown plan for review."),
        "call": ("call", "Call any tool, and print its JSON answer."),
        "try": ("trying", "Run a command in a sandbox, and throw away all that it changes."),
    },
    "On the server": {
        "user": ("people", "Add people, and make their API tokens."),
        "agent": ("agents", "Add agents, and rotate or revoke their tokens."),
        "allow": ("allow", "Let a project's held agents use a command or a tool."),
        "protect": ("protect", "Say who must approve changes to a path, and let approvals expire."),
        "notify": ("notify", "Send alerts to chat, e-mail or a webhook."),
        "audit": ("audit", "Export or verify the record."),
        "backup": ("backup", "Copy the SQLite database while the server runs."),
        "move": ("backup", "Move a SQLite database into PostgreSQL."),
    },
    "Started by coding agents": {
        "mcp": ("hook_and_mcp", "Offer the tools to an MCP client, on stdio."),
        "hook": ("hook_and_mcp", "Answer one of a coding agent's events."),
    },
}
MODULES = {name: module for commands in SECTIONS.values() for name, (module, _) in commands.items()}

# An agent is refused every command that is not listed here, so a new one is refused until it is.
FOR_AGENTS = ("todos", "plans", "check", "submit", "call", "try", "doctor", "demo", "mcp")
# These change the hook's settings, which an approved plan may allow.
SETTING_UP = ("connect", "disconnect")
FOR_PEOPLE = tuple(name for name in MODULES if name not in FOR_AGENTS + SETTING_UP)

# Starts a line in which `tidepool try` says that its exit status is not the command's verdict.
NOT_TRIED = "tidepool try:"
