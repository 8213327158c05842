"""The server's answer to `tidepool check`: what plans did to some files. Paths are from the repository's top."""

from typing_extensions import TypedDict


class PlanRecord(TypedDict):
    id: str
    url: str
    goal: str
    status: str
    review: str | None
    by: list[str]  # who accepted its result, or else who approved it
    at: str
    repositories: list[str]  # an old commit of each one that it worked in, as far as hooks have said
    names: list[str]  # those of the paths that it names


class HunkRecord(TypedDict):
    start: int  # how many lines come before it
    old: str
    new: str


class ChangeRecord(TypedDict):
    plan: str
    state: str  # accepted, approved, unplanned, protected or stopped
    unmet: str  # for a protected file, whose approval a rule asks for, if the plan did not have it
    repository: str
    path: str
    old_path: str
    status: str  # empty if the content is not known
    before: str
    after: str
    old_mode: str
    mode: str
    hunks: list[HunkRecord] | None  # of a diff that the agent sent, where they count and the ids don't


class Records(TypedDict):
    project: str
    protected: list[str] | None  # None if the project protects nothing
    plans: list[PlanRecord]
    changes: list[ChangeRecord]
