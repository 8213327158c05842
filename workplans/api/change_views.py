"""The endpoints for what a plan delivered: its changes, its report, and what was accepted of a branch's files."""

from django.http import HttpResponse
from pydantic import Field
from rest_framework.request import Request
from typing_extensions import TypedDict

from tidepool.protocol.acceptance import Records
from workplans.accounts import access
from workplans.api.paging import Query
from workplans.api.views import Endpoint, documented, json_response
from workplans.delivery import acceptance, diff, findings, posted, report, report_markdown
from workplans.delivery.acceptance import BranchFiles
from workplans.delivery.posted import PostedDiff
from workplans.support.arguments import Number
from workplans.support.database import snapshot


class ChangesQuery(Query):
    step: Number | None = Field(None, description="Only what changed during this step.")
    since_review: bool = Field(False, description="Only what changed since the last Send back.")


class FileObject(TypedDict):
    path: str
    old_path: str | None
    status: str
    added: int | None
    removed: int | None
    planned: bool | None
    steps: list[int]
    patch: str | None
    withheld: str | None
    old_mode: str | None
    mode: str | None


class ChangesObject(TypedDict):
    digest: str
    complete: bool
    missing: list[str]
    posted: bool
    files: list[FileObject]


class FindingObject(TypedDict):
    kind: str
    title: str
    text: str
    step_id: int | None


class ReportObject(TypedDict):
    exceptions: list[FindingObject]
    markdown: str


class ChangesView(Endpoint):
    @documented(
        "get_changes",
        "What has changed since the plan was approved, unplanned files first.",
        tag="plans",
        answer=ChangesObject,
        parameters=ChangesQuery.parameters(),
    )
    def get(self, request: Request, plan_id: str) -> HttpResponse:
        return self._changes(plan_id, ChangesQuery.of(request))

    @documented(
        "send_changes",
        "An agent with no hook sends its whole diff, which replaces the one before.",
        tag="plans",
        takes=PostedDiff,
        answer=ChangesObject,
    )
    def post(self, request: Request, plan_id: str) -> HttpResponse:
        agent, text = self.agent, request._request.body.decode("utf-8-sig", errors="replace")
        posted.receive(agent, plan_id, PostedDiff.read(self.body).diff if text.lstrip().startswith("{") else text)
        return self._changes(plan_id, ChangesQuery.read({}))

    def _changes(self, plan_id: str, query: ChangesQuery) -> HttpResponse:
        with snapshot():
            found = diff.of(access.get_plan(self.actor, plan_id), step=query.step, since_review=query.since_review)
            diff.load(found.files)
        answer: ChangesObject = {
            "digest": found.digest,
            "complete": found.complete,
            "missing": found.missing,
            "posted": found.posted,
            "files": [_file_object(file) for file in found.files],
        }
        return json_response(answer)


class ReportView(Endpoint):
    @documented(
        "get_report",
        "Approved against delivered: the exceptions, and a description for a pull request.",
        tag="plans",
        answer=ReportObject,
    )
    def get(self, request: Request, plan_id: str) -> HttpResponse:
        with snapshot():
            delivery = report.of(access.get_plan(self.actor, plan_id))
            answer: ReportObject = {
                "exceptions": [
                    {"kind": one.kind, "title": one.title, "text": one.text, "step_id": one.step_id}
                    for one in findings.of(delivery)
                ],
                "markdown": report_markdown.write(delivery),
            }
        return json_response(answer)


class CheckView(Endpoint):
    @documented(
        "check_files",
        "What a project's plans did to these files, and whether that was accepted. It changes nothing.",
        tag="plans",
        takes=BranchFiles,
        answer=Records,
    )
    def post(self, request: Request) -> HttpResponse:
        asked = BranchFiles.read(self.body)
        with snapshot():
            return json_response(acceptance.look_up(self.actor, asked))


def _file_object(file: diff.File) -> FileObject:
    return {
        "path": file.path,
        "old_path": file.old_path or None,
        "status": file.status,
        "added": file.added,
        "removed": file.removed,
        "planned": file.planned,
        "steps": file.steps,
        "patch": file.patch,
        "withheld": file.withheld or None,
        "old_mode": file.row.old_mode or None,
        "mode": file.row.mode or None,
    }
