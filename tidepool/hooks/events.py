"""An event and its answer, in the same form for every client. The adapters translate to and from it."""

from __future__ import annotations

import os

from tidepool.hooks.places import real_path
from tidepool.protocol.clients import Description, patch_paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from tidepool.protocol.clients import Fields, Kind

# Starts every message to a model. Some clients send such a message back as a prompt, and this tells it from the user's.
PREFIX = "[Tidepool] "
WINDOWS = os.name == "nt"


class Dialog:
    """What a client asks in its terminal. A question is its text, its options, and whether several can be chosen."""

    def __init__(
        self, kind: str, questions: list[tuple[str, list[str], bool]], *, id: str = "", answerable: bool = False
    ) -> None:
        self.kind = kind
        self.questions = questions
        self.id = id  # the client's own, if it has one
        self.answerable = answerable


class Event:
    project = ""  # the folder that the client was started in, for clients whose `cwd` can change
    subagent = ""
    tool = ""
    in_posix_shell = False  # the client is set to use one, even on Windows
    succeeded: bool | None = None  # after a shell command; None if the client does not know
    may_not_have_run = False  # the client reports a failure that may have come before the command or the edit started
    output = ""  # of that command; it stays on this machine
    plan: str | None = None  # a native plan being handed over; empty if its text was not found
    plan_file = ""  # where the client keeps that plan, if it says
    plan_returned: str | None = None  # after a hand-over that went through: the text in its result, if it has any
    todos: list[dict[str, Any]] | None = None  # the native list, whole
    task: dict[str, Any] | None = None  # a change to one item of the native list
    plans_folder = ""  # where this client is set to keep its plans; the gate knows only the usual places
    redirected = False  # `input` is not what the model wrote, and the client must be given it
    hint = ""  # added to a refusal
    wants_briefing = False
    is_idle = False  # at a start: no turn follows, so the model has not yet been shown the briefing
    may_go_on = False  # at a stop: the turn may not be over, so don't remind it of unfinished steps
    plan_mode = False  # the client's own plan mode is on, for sure
    call_id = ""  # the same before and after a tool call, in clients that give one
    batch = ""  # before a tool call: the same for calls that were sent together, if the client runs those in any order
    batch_since = 0.0  # if the client gives no `batch`: calls that have started since then were sent with this one
    ended_at = 0.0  # after a tool call that is reported in the background: when it ended
    overtakes_reports = False  # earlier calls should have been reported first, and could not be
    noted_at = 0.0  # after a tool call under a plan: when its end was noted for the next look
    prompt = ""  # what the person typed
    last_words = ""  # at a stop: the model's message

    can_be_woken = False  # a person is at a terminal, and the client lets a hook start a turn
    has_waiter = False  # another hook waits in the background, from the end of the turn at the latest
    stays = False  # at a stop: the client doesn't wait for this hook, and starts a turn with its answer
    was_interrupted = False  # at a stop: by the person, so only something new may start a turn
    shows_link_early = False  # the client shows nothing of a hook's while that waits
    asks_again = False  # after an approved hand-over, the client is sure to ask the person too

    dialog: Dialog | None = None  # is being shown; before a tool call, it will be if the call passes
    awaits_answers = False  # the dialog is usable while this hook runs, and the first answer wins
    ends_dialog = ""  # its id
    answers: list[str] | None = None  # after the client's question tool: its result, for each question

    terminal = ""  # tells one running copy of the client from another, such as its process id
    took_over = False  # the client says that this conversation replaces the last one in its terminal
    continues = ""  # the conversation that it replaces or was forked from, if the client names it
    may_be_first = False  # it is a fork, which can also be made by starting the client anew
    began_at = 0.0  # when it took over, in a client that says so only at the first prompt
    makes_way = False  # at an end: for a clear or a fork, so the terminal stays open
    implements = ""  # at a prompt: the text of a plan that the client tells a new conversation to carry out

    def __init__(self, client: Description, kind: Kind, session: str, cwd: str) -> None:
        self.client = client
        self.kind = kind
        self.session = session
        self.cwd = cwd
        self.input: dict[str, Any] = {}
        self.checkouts: list[str] = []  # with `noted_at`: those that the call may have changed
        # Asked during a wait, for a client that leaves its hook running when the person interrupts.
        self.is_interrupted: Callable[[], bool] = lambda: False
        # Shows the person a line while the hook goes on, in a client that can.
        self.show: Callable[[str], None] = lambda line: None

    def run_in(self, folder: str) -> None:
        """For a shell tool that is given a folder, which may be empty."""
        if folder:
            self.project, self.cwd = self.cwd, os.path.join(self.cwd, folder)

    @property
    def own_tool(self) -> str:
        """Tidepool's name for the tool, if it is one of Tidepool's."""
        return self.client.own_tool(self.tool) or ""

    @property
    def command(self) -> str:
        return next(iter(self._texts(self.client.shells)), "")

    @property
    def in_powershell(self) -> bool:
        client = self.client
        if self.tool in client.powershell_tools:
            return True
        by_default = WINDOWS and client.powershell_on_windows and not self.in_posix_shell
        return by_default and self.tool in client.shells

    @property
    def paths_written(self) -> list[str]:
        patched = [path for patch in self._texts(self.client.patches) for path in patch_paths(patch)]
        return [*self._texts(self.client.writes), *patched]

    @property
    def plan_files(self) -> list[str]:
        """The files that the call writes, if all are really in the plans folder: a link may lead out of it."""
        paths = [real_path(path, self.cwd) for path in self.paths_written]
        return paths if all(map(self.is_plan_file, paths)) else []

    @property
    def paths_read(self) -> list[str]:
        return self._texts(self.client.reads)

    def input_for_the_gate(self) -> dict[str, Any]:
        """The call's paths and command. A file's contents never leave this machine."""
        client, tool = self.client, self.tool
        if tool in client.patches:
            headers = "\n".join(f"*** Add File: {path}" for path in self.paths_written)
            return {field: headers for field in client.patches[tool] if field in self.input}
        fields = client.reads.get(tool) or client.writes.get(tool) or client.shells.get(tool) or ()
        if tool in client.writes_unless:
            fields = (*fields, client.writes_unless[tool][0])
        return {field: self.input[field] for field in fields if field in self.input}

    def is_plan_file(self, path: str) -> bool:
        if self.plans_folder and os.path.dirname(path) == real_path(self.plans_folder):
            return path.endswith(".md")
        return self.client.is_plan_file(path.replace(os.sep, "/"))

    def _texts(self, table: Fields) -> list[str]:
        values = (self.input.get(field) for field in table.get(self.tool, ()))
        return [value for value in values if isinstance(value, str)]


class Answer:
    """With nothing set, the call goes ahead and nobody is told anything."""

    once_printed: Callable[[str], None] | None = None  # called with the output that the client was given

    def __init__(
        self,
        *,
        block: str = "",
        context: str = "",
        notice: str = "",
        input: dict[str, Any] | None = None,
        approved: bool = False,
        plan: str = "",
        answers: list[list[str]] | None = None,
    ) -> None:
        self.block = block  # for the model: why its call is refused, or why it should not stop yet
        self.context = context  # for the model
        self.notice = notice  # for the person
        self.input = input  # the call's new arguments
        self.approved = approved  # a person approved the native plan, so the client need not ask
        self.plan = plan  # the approved text, to stand in place of what the hand-over returned
        self.answers = answers  # from the inbox, for each question of the dialog
