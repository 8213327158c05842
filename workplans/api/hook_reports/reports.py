"""The events that a hook sends."""

from typing import Annotated, Literal

from pydantic import Field

from tidepool.protocol import limits
from workplans.delivery.observed import ChangedFile, CommandResult
from workplans.support.arguments import FilePath, FilePaths, Id, Seconds, ToolArguments
from workplans.todos.items import Drafts

EventName = Literal["state", "start", "prompt", "news", "plan", "todos", "task", "ran", "wrote", "changed"]


class Report(ToolArguments, CommandResult):
    event: EventName
    root: FilePath = Field("", description="What the plan's paths start from.")

    brief: bool = Field(False, description="prompt: answer with a briefing, if a plan or a todo is open.")

    told: Id = Field("", description="news: the `told` of the last news that reached the model.")
    reminding: bool = Field(True, description="news: unfinished steps are news too.")

    wait: Seconds = Field(0, description="news: how long to wait for a person to decide.")
    markdown: str = Field("", description="plan: the client's own plan.")

    todos: Drafts = Field([], description="todos: the client's own list, whole.")
    subagent: Id = Field("", description="todos: whose list it is, if not the main conversation's.")

    id: Annotated[str, Field(max_length=64)] = Field("", description="task: the client's id for one item.")
    content: str = Field("", description="task: its text, if new or changed.")
    status: Literal["pending", "in_progress", "completed", "deleted"] | None = None

    paths: FilePaths = Field([], description="wrote: what a write tool changed.")
    cwd: FilePath = ""

    files: list[ChangedFile] = Field(
        [], max_length=limits.PLAN_FILES, description="changed: what git saw change since the last report."
    )
