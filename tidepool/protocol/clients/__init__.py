"""All that Tidepool knows of each coding agent, as plain data. Each file in this folder describes one."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Literal

    Kind = Literal["start", "prompt", "before", "after", "dialog", "went_on", "stop", "end"]
    Fields = dict[str, tuple[str, ...]]

NAMES = tuple(sorted(file[:-3] for file in os.listdir(__path__[0]) if file.endswith(".py") and file[0].isalpha()))

OWN_TOOLS = (
    *("plan_enter", "plan_exit", "plan_status", "plan_approve", "plan_reject"),
    *("plan_step_complete", "plan_modify", "plan_complete", "plan_ask", "plan_reply", "todo_read", "todo_write"),
)
CLOSING_TOOLS = ("plan_step_complete", "plan_complete")
# `connect` and `doctor` try the gate as this session, so it does not prove that a real session is gated.
PROBE_SESSION = "tidepool-doctor"
# The hook inherits these from the client. The MCP server must too, so that both act as the same agent.
VARIABLES = ("TIDEPOOL_URL", "TIDEPOOL_TOKEN")
WAITING_MESSAGE = "Tidepool: waiting, if a person has to decide"
END_TURN = "Don't poll: when nothing else is left that you may do, end your turn, and you will be woken."
# In an MCP entry, `connect` replaces these with the command that starts Tidepool's server, or with a part of it.
COMMAND, PROGRAM, ARGUMENTS = "<command>", "<program>", "<arguments>"
# Where a shell tool is given a folder to run in.
FOLDER_FIELDS = ("workdir", "dir_path")

_PATCH_HEADERS = ("*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:")


class Description:
    name = ""  # its file's, set by `describe`
    title = ""
    prompt_command = ""  # starts it in a terminal; {prompt} stands for a first prompt, quoted for the shell

    # Its tools, each with the input fields that hold:
    reads: Fields = {}  # paths or glob patterns
    writes: Fields = {}  # the paths that it changes
    patches: Fields = {}  # a patch
    shells: Fields = {}  # a command
    powershell_tools: tuple[str, ...] = ()  # those of `shells` that always take PowerShell
    powershell_on_windows = False  # all of them do there, though its events don't say so
    harmless: tuple[str, ...] = ()  # tools that touch no file of the project
    # Tools listed as reading or harmless that write unless this field has one of these values. None is for no value.
    writes_unless: dict[str, tuple[str, tuple[str | None, ...]]] = {}
    hooks_come_first = False  # calls that it runs in parallel start only when the hooks before all of them have ended
    edits_in_parallel = False  # otherwise an edit runs alone
    question_tool = ""  # asks the user in the terminal
    own_prefix = ""  # what it puts before the names of Tidepool's tools
    hides_mcp_instructions = False  # from the model, so that the briefing has to give them
    plans_folders: tuple[str, ...] = ()  # path endings, where one * can stand for any folders
    guarded_settings: tuple[str, ...] = ()  # path endings of what installs the hook or can switch it off
    session_variable = ""  # holds the conversation's id, or a subagent's, in the commands that it runs
    shell_marker = ""  # if there is no such variable: one that at least shows that this client ran the command

    # What `connect` writes, with paths from the user's folder.
    user_settings = ("", "", "")  # the variable that moves the user's folder, its usual place, and the file in it
    dialect: tuple[str, ...] = ()  # which of "bom", "comments" and "trailing_commas" it accepts in JSON
    hooks_file = ""  # with no `events`, this is a plugin: a copy of tidepool/hooks/clients/NAME.js
    events: dict[str, Kind] = {}  # a "before", "dialog" or "stop" hook gets a time-out long enough to wait for a person
    # A waiter runs in the background and wakes the model, so that the hook at a stop can leave the prompt usable.
    waiter_events: dict[str, dict[str, str]] = {}  # those that start one, each with any matcher or condition
    waiter_options: dict[str, Any] = {}
    timeout_units_per_second = 1
    matchers: dict[str, str] = {}  # by event, the tools that the hook runs for; otherwise all
    # By event, the tools that edit files or run commands. Their results need no answer, and are reported by a worker.
    spooled: dict[str, str] = {}
    hook_options: dict[str, dict[str, Any]] = {}  # by event
    powershell_field = ""  # where a hook has a second command, for Windows
    list_items: dict[tuple[str, ...], str] = {}  # added to these lists in the hooks file
    mcp_files: tuple[str, ...] = ()  # the first that exists, or else the last
    mcp_section = ""
    mcp_entry: dict[str, Any] = {}

    # What `doctor` checks.
    probe: dict[str, Any] = {}  # the hook's input before a call of Tidepool's plan_status
    project_settings: tuple[str, ...] = ()  # the first wins, and all win over the user's
    off_switches: dict[tuple[str, ...], bool] = {}  # settings, and the value with which no hook runs
    off_lists: tuple[tuple[str, ...], ...] = ()  # lists that must not hold "tidepool"

    def own_tool(self, tool: str) -> str | None:
        """Tidepool's name for this tool, if it is one of Tidepool's."""
        name = tool.removeprefix(self.own_prefix)
        return name if name in OWN_TOOLS else None

    def only_reads(self, tool: str, input: dict[str, Any] | None = None) -> bool:
        """Whether the call leaves the project alone. With no `input`, whether every call of the tool does."""
        if tool in self.writes_unless:
            field, values = self.writes_unless[tool]
            return input is not None and input.get(field) in values
        return tool in self.reads or tool in self.harmless or bool(self.own_tool(tool))

    def is_plan_file(self, path: str) -> bool:
        """Whether this normalised, absolute POSIX path is a Markdown file in one of its plans folders."""
        folder = path.rpartition("/")[0]
        patterns = (pattern.rpartition("*") for pattern in self.plans_folders)
        return path.endswith(".md") and any(start in folder and folder.endswith(end) for start, _, end in patterns)

    def user_folder(self) -> str:
        variable, usual_folder, _ = self.user_settings
        return os.path.abspath(os.environ.get(variable) or os.path.expanduser(usual_folder))

    def user_settings_file(self) -> str:
        return os.path.join(self.user_folder(), self.user_settings[2])

    def user_mcp_file(self) -> str:
        paths = [os.path.join(self.user_folder(), file) for file in self.mcp_files]
        return next(filter(os.path.exists, paths), paths[-1])

    def user_hook_files(self) -> list[str]:
        """What `connect` writes, and `guarded_settings`, in the user's folder wherever that has been moved to."""
        folder = os.path.dirname(self.user_settings_file())
        guarded = [os.path.join(folder, ending.rpartition("/")[2]) for ending in self.guarded_settings]
        return [os.path.join(self.user_folder(), self.hooks_file), self.user_mcp_file(), *guarded]

    def settings_files(self, project: str | os.PathLike[str]) -> list[str]:
        """Those that it reads in this project. The first wins."""
        return [*(os.path.join(project, file) for file in self.project_settings), self.user_settings_file()]


def describe(name: str) -> Description:
    """Imports only this client's file, since the hook starts before every tool call."""
    description: Description = __import__(f"{__name__}.{name}", fromlist=["Client"]).Client()
    description.name = name
    return description


def patch_paths(patch: str) -> list[str]:
    """Every file that a patch adds, changes, deletes or moves to."""
    lines = (line.strip() for line in patch.split("\n"))  # Codex accepts an indented header
    return [line.partition(":")[2].strip() for line in lines if line.startswith(_PATCH_HEADERS)]
