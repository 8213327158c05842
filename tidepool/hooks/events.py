"""What the adapters and the core say to each other, in no client's words."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Literal

    Kind = Literal["start", "prompt", "before", "after", "stop"]

# Opens all that the hook tells a model. Some clients hand it back as a prompt, which must not pass for the user's.
PREFIX = "[Tidepool] "


class Event:
    project = ""  # the folder that the client was started in, where `cwd` can leave it
    subagent = ""
    tool = ""
    succeeded: bool | None = None  # after a shell command; None if the client does not know
    output = ""  # of that command; it stays on this machine
    plan: str | None = None  # a native plan being handed over; empty if its text was not found
    todos: list[dict[str, Any]] | None = None  # the native list, whole
    task: dict[str, Any] | None = None  # a change to one item of the native list
    plans_folder = ""  # where this client is set to keep its plans; the gate knows only the usual places
    redirected = False  # `input` is not what the model wrote, and the client must be given it
    hint = ""  # added to a refusal
    wants_briefing = False
    may_go_on = False  # at a stop: the turn may not be over, so unfinished steps are no news

    def __init__(self, kind: Kind, session: str, cwd: str) -> None:
        self.kind = kind
        self.session = session
        self.cwd = cwd
        self.input: dict[str, Any] = {}


class Answer:
    """With nothing set, a silent pass."""

    def __init__(
        self,
        *,
        block: str = "",
        context: str = "",
        notice: str = "",
        input: dict[str, Any] | None = None,
        approved: bool = False,
    ) -> None:
        self.block = block  # for the model: why its call is refused, or why it should not stop yet
        self.context = context  # for the model
        self.notice = notice  # for the person
        self.input = input  # the call's new arguments
        self.approved = approved  # a person approved the native plan, so the client need not ask
