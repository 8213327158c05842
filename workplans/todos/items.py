"""A todo as it is sent, and as it is answered."""

from typing import Annotated, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from tidepool.protocol import limits
from workplans.support.arguments import Id, Text, ToolArguments, Unpacked, one_of

Status = Literal["pending", "in_progress", "completed"]
Priority = Literal["high", "medium", "low"]
Timestamp = Annotated[str, Field(max_length=64, coerce_numbers_to_str=True)]


class Draft(TypedDict):
    id: NotRequired[Id | None]
    content: Text
    status: Annotated[Status, one_of({"done": "completed", "complete": "completed", "inprogress": "in_progress"})]
    priority: NotRequired[Annotated[Priority, one_of(default="medium")]]
    created_at: NotRequired[Timestamp | None]
    updated_at: NotRequired[Timestamp | None]


Drafts = Annotated[list[Annotated[Draft, Unpacked]], Field(max_length=limits.TODOS), Unpacked]


class ReadArguments(ToolArguments):
    # For a person's terminal: it doesn't count as the agent being alive, or as its having seen the list.
    peek: bool = Field(False, json_schema_extra={"hidden": True})


class WriteArguments(ToolArguments):
    todos: Drafts = Field(description="The whole list, in order.")


class Todo(TypedDict):
    id: str
    content: str
    status: Status
    priority: Priority
    created_at: str
    updated_at: str
    dropped: bool
    # Only on an item that is not the caller's own.
    session: NotRequired[str | None]
    owner: NotRequired[str]


class TodoAnswer(TypedDict):
    todos: list[Todo]
    warnings: list[str]
