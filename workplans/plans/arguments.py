"""The arguments of the plan tools, and of people's decisions."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainValidator, WithJsonSchema, model_validator

from tidepool.protocol import limits
from workplans.support.arguments import (
    Arguments,
    FilePath,
    FilePaths,
    Id,
    Listed,
    NotBoolean,
    Number,
    Seconds,
    Text,
    ToolArguments,
    Unpacked,
    one_of,
)


def _string_or_flat_object(value: Any) -> Any:
    flat = isinstance(value, dict) and not any(isinstance(part, dict | list) for part in value.values())
    if not (flat or isinstance(value, str)):
        raise ValueError("Must be a string, or an object with no lists or objects in it.")
    return value


Remark = Annotated[Any, PlainValidator(_string_or_flat_object), WithJsonSchema({"type": "string"})]
Remarks = Annotated[list[Remark], Field(fail_fast=True), Listed]
StepIds = Annotated[list[Number], Field(max_length=limits.STEPS, fail_fast=True), Listed]


class StepDraft(Arguments):
    id: Number | None = Field(None, description="Default: 1, 2, 3…")
    description: Text
    files: FilePaths = Field([], description="Paths, folders or globs, from the project's root.")
    depends_on: StepIds = Field([], description="Ids of the steps that must come first.")
    dependencies: StepIds = Field([], json_schema_extra={"hidden": True})
    verification: str = Field("", description="A command that shows the step worked.")

    @model_validator(mode="after")
    def _one_name_for_dependencies(self) -> Self:
        if self.dependencies and self.depends_on and set(self.dependencies) != set(self.depends_on):
            raise ValueError("`depends_on` and `dependencies` disagree. Send only `depends_on`.")
        self.depends_on = list(dict.fromkeys(self.depends_on or self.dependencies))
        return self


class PlanDraft(Arguments):
    summary: Text = Field(description="What will change and why, in a sentence or two.")
    approach: Text = Field(description="How, and why this way.")
    steps: Annotated[list[StepDraft], Field(min_length=1, max_length=limits.STEPS), Unpacked]
    alternatives_considered: Remarks = []
    risks: Remarks = []
    files_to_create: FilePaths = []
    files_to_modify: FilePaths = []
    tests_to_write: FilePaths = []
    estimated_complexity: (
        Annotated[Literal["small", "medium", "large"], one_of({"low": "small", "high": "large"})] | None
    ) = None


class PlanArguments(ToolArguments):
    plan_id: Id = Field("", description="Only to rejoin a plan from an earlier session.")


class EnterArguments(PlanArguments):
    goal: Text = Field(description="What you are setting out to do, in one line.")
    scope: Annotated[str, Field(max_length=limits.SCOPE_CHARACTERS)] | None = Field(
        None, description="Comma-separated paths or globs to read within: src/auth/, *.md"
    )
    # From the command line, which has no hook to say where it runs.
    root: FilePath = Field("", json_schema_extra={"hidden": True})
    machine: Id = Field("", json_schema_extra={"hidden": True})


class WholePlan(Arguments):
    plan: PlanDraft | None = None
    markdown: str = Field("", description="The plan as Markdown, instead of `plan`.")


class ExitArguments(WholePlan, PlanArguments):
    pass


class EditArguments(WholePlan):
    revision: Number = Field(description="The one that was edited.")


class AskArguments(PlanArguments):
    question: Text
    options: Annotated[list[Text], Field(max_length=limits.OPTIONS), Listed] = Field(
        [], description="Answers that can be picked with a click."
    )


class ReplyArguments(PlanArguments):
    comment_id: Annotated[int, Field(ge=0, lt=2**63), NotBoolean]
    text: Text


class Receipt(Arguments):
    receipt: Annotated[list[Id], Field(max_length=limits.PLAN_FILES), Listed] = Field(
        description="From an answer that the model has now been shown."
    )


class StatusArguments(PlanArguments):
    wait: Seconds = Field(0, description=f"Seconds to wait for a decision, at most {limits.WAIT_SECONDS}.")
    full: bool = Field(False, description="Also return the plan's whole text.")
    # For a program that looks on the agent's behalf: nothing is collected or joined.
    peek: bool = Field(False, json_schema_extra={"hidden": True})


class CollectArguments(PlanArguments):
    revision: Number | None = Field(None, description="Relay only: the revision that the person saw.")
    user_said: str = Field("", description="Relay only: the person's exact words.")
    step_id: Number | None = Field(None, description="Relay only: decide this step's modification.")


class StepCompleteArguments(PlanArguments):
    step_id: Number
    verification_result: Text = Field(description="What you ran, and what it showed.")


class ModifyArguments(PlanArguments):
    step_id: Number
    reason: Text = Field(description="What you found that makes the change necessary.")
    new_description: Text
    new_files: FilePaths | None = Field(None, description="Replaces the step's files.")
    new_verification: str | None = None


class CompleteArguments(PlanArguments):
    summary: Text = Field(description="What was delivered.")
    deviations: Annotated[list[Remark], Field(max_length=limits.STEPS), Listed] = Field(
        [], description="Each way in which the work differs from the approved plan."
    )


class HandOverArguments(Arguments):
    agent: Id = Field(description="The name of another agent of the plan's project.")


class CommentText(Arguments):
    text: Text


class CommentDraft(CommentText):
    ask: bool = Field(False, description="Wake the agent, still held, to reply.")
    step_id: Number | None = None
    quote: str = Field("", description="The passage that the comment is about.")
    occurrence: Number = Field(0, description="Which of the places that `quote` matches, from 0.")
    revision: Number | None = Field(None, description="The revision that was read. Default: the current one.")
    path: FilePath = Field("", description="A file among the plan's changes.")
    line: Annotated[Number, Field(ge=1)] | None = Field(None, description="A line of it. Its text becomes the quote.")
    side: Annotated[Literal["new", "old"], one_of()] | None = Field(
        None, description="`old` for a removed line, which has the number that it had at approval."
    )


class DecisionArguments(Arguments):
    decision: Annotated[
        Literal["approve", "request_changes", "reject", "pause", "resume", "cancel", "accept", "send_back"], one_of()
    ]
    revision: Number | None = Field(None, description="To approve, request changes or reject: the one that was read.")
    digest: Id = Field("", description="To accept or send back: that of the changes that were read.")
    note: str = ""
    comments: Annotated[list[CommentDraft], Field(max_length=limits.STEPS), Listed] = Field(
        [], description="Added along with the decision, or not at all."
    )


class ModificationDecisionArguments(Arguments):
    decision: Annotated[Literal["approve", "reject"], one_of()]
    note: str = ""
    comments: Annotated[list[CommentDraft], Field(max_length=limits.STEPS), Listed] = []
