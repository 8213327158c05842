"""The events that a hook sends."""

from typing import Annotated, Literal

from pydantic import Field

from tidepool.protocol import limits
from workplans.delivery.changes import Delta
from workplans.delivery.observed import CommandResult
from workplans.gate.breaches import Disturbed
from workplans.sessions.dialogs import Dialog, DialogId
from workplans.sessions.origins import Origin
from workplans.support.arguments import FilePath, FilePaths, Id, Seconds
from workplans.todos.items import Drafts

EventName = Literal[
    "state",
    "start",
    "prompt",
    "news",
    "wake",
    "plan",
    "todos",
    "task",
    "ran",
    "wrote",
    "changed",
    "disturbed",
    "protected",
    "dialog",
    "answers",
    "went_on",
    "end",
]


class Report(Origin, CommandResult, Delta):
    event: EventName

    brief: bool = Field(False, description="prompt: answer with a briefing, if a plan or a todo is open.")

    told: Id = Field("", description="news, wake: the `told` of the last such answer that was passed on.")
    reminding: bool = Field(True, description="news: unfinished steps are news too.")
    asking: bool = Field(False, description="news: the model has stopped to ask the user something.")
    handed: Id = Field("", description="The id and revision of a plan that the client handed over, as `ID 1`.")

    prompt: Annotated[str, Field(max_length=limits.PROMPT_CHARACTERS)] = Field(
        "", description="state: the user's prompt that led to the session's plan."
    )
    prompt_seconds_ago: Seconds = Field(0, description="state: when. One that came after the plan is not kept.")

    dialog: Dialog | None = Field(None, description="dialog: what the client shows in its terminal.")
    dialogs: list[DialogId] = Field(
        [], max_length=100, description="answers: the one to answer. went_on: those that are no longer shown."
    )

    wait: Seconds = Field(0, description="news, wake, answers: how long to wait for a person.")
    markdown: str = Field(
        "", description="plan: the client's own plan. prompt: a plan that the client was told to implement."
    )

    todos: Drafts = Field([], description="todos: the client's own list, whole.")
    subagent: Id = Field("", description="todos: whose list it is, if not the main conversation's.")

    id: Annotated[str, Field(max_length=64)] = Field("", description="task: the client's id for one item.")
    content: str = Field("", description="task: its text, if new or changed.")
    status: Literal["pending", "in_progress", "completed", "deleted"] | None = None

    paths: FilePaths = Field([], description="wrote, protected: what a call changed. state: files to find the plan of.")
    folder: FilePath = Field("", description="changed: the checkout, if not the session's own.")
    snapshots: list[Id] = Field(
        [], max_length=limits.SNAPSHOT_PLANS, description="Plans that the hook has snapshots of."
    )

    verdict: Literal["passed", "refused"] | None = Field(None, description="ran, wrote: what the gate had said.")
    ended: Id = Field("", description="The gate's `call` whose work has all been reported with this.")
    is_away: bool = Field(False, description="ran: the folder did not hold the result in review, so no check counts.")
    all_ended: bool = Field(False, description="The work of every call so far has been reported.")
    plan_id: Id = Field("", description="disturbed: the plan from `watch`.")
    disturbed: list[Disturbed] = Field(
        [], max_length=limits.PLAN_FILES, description="disturbed: its files that changed, each with how long ago."
    )
