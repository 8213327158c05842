"""What the hook saw an agent do under an approved plan: commands, writes, and changes in the checkout."""

from collections.abc import Iterable

from pydantic import Field

from tidepool.protocol.toolnames import ANY_CLIENT
from workplans.delivery import checks
from workplans.events.actors import AgentActor
from workplans.events.log import record
from workplans.models import FileChange, Plan, PlanStep
from workplans.plans import coverage
from workplans.sessions.origins import Origin
from workplans.shell import why_not_read_only
from workplans.support.arguments import Arguments, FilePath, Number
from workplans.support.database import writing
from workplans.support.paths import Workspace
from workplans.support.text import mask_secrets

_NO_RESULT = (
    "That run is no evidence for its step, because its exit status was hidden. Before plan_step_complete, run the "
    "step's verification on its own: in the foreground, with no pipe or other command after it."
)


class ChangedFile(Arguments):
    path: FilePath = Field(description="From the root.")
    added: Number | None = None
    removed: Number | None = None
    restored: bool = Field(False, description="It is again as it was at approval.")


class CommandResult(Arguments):
    command: str = Field("", description="ran: a shell command that has run.")
    succeeded: bool | None = None
    output_says_passed: bool | None = Field(None, description="ran: by a test runner's closing lines, if it has any.")
    checkout_watched: bool = Field(False, description="ran, wrote: `changed` events cover this folder.")


def note_watched(plan: Plan) -> None:
    if not plan.checkout_watched:
        with writing(plan.agent_id):
            Plan.objects.filter(pk=plan.pk).update(checkout_watched=True)


def note_command(actor: AgentActor, plan: Plan, report: CommandResult) -> str | None:
    """Only a step's verification is stored. Returns any advice for the model."""
    if len(report.command) <= checks.LONGEST_COMMAND:
        command = mask_secrets(report.command)
        wanted = set(plan.steps.filter(status=PlanStep.Status.PENDING).values_list("verification", flat=True))
        succeeded = report.succeeded
        if succeeded and checks.is_trimmed(command):  # the exit status is then `tail`'s
            succeeded = report.output_says_passed
            if succeeded is None and any(checks.is_verbatim(check, command) for check in wanted):
                succeeded = True
        if shown := [result for check in wanted for result in checks.outcomes(check, command, True).values()]:
            with writing(plan.agent_id):
                plan.command_runs.create(command=command, succeeded=succeeded)
                record(actor, "command.observed", plan, command=command, succeeded=succeeded)
            return _NO_RESULT if None in shown or (report.succeeded and succeeded is None) else None
    # With no git to say what changed, a command that could have written is taken to have.
    if not report.checkout_watched and _has_fresh_runs(plan) and why_not_read_only(report.command):
        with writing(plan.agent_id):
            _outdate_runs(plan)
    return None


def note_write(actor: AgentActor, plan: Plan, paths: set[str]) -> None:
    if not _has_fresh_runs(plan) and paths.issubset(_known_changes(plan)):
        return
    with writing(plan.agent_id):
        _outdate_runs(plan)
        new = sorted(paths.difference(_known_changes(plan)))
        _add_changes(actor, plan, [FileChange(plan=plan, path=path) for path in new])


def note_changes(actor: AgentActor, plan: Plan, origin: Origin, files: list[ChangedFile]) -> None:
    workspace = Workspace(origin.root)
    changes = {
        workspace.locate(change.path): change
        for change in files
        if not ANY_CLIENT.is_plan_file(workspace.absolute(change.path))
    }
    if not changes:
        return
    unplanned = coverage.unplanned([plan], origin, [path for path, change in changes.items() if not change.restored])
    with writing(plan.agent_id):
        plan.refresh_from_db()
        _outdate_runs(plan)
        known = _known_changes(plan)
        plan.file_changes.filter(pk__in=[known[path] for path in changes if path in known]).delete()
        standing = [
            FileChange(plan=plan, path=path, lines_added=change.added, lines_removed=change.removed)
            for path, change in changes.items()
            if not change.restored
        ]
        _add_changes(actor, plan, standing, already_recorded=known)
        coverage.record_unplanned(actor, plan, unplanned, "changed in the checkout")


def _add_changes(
    actor: AgentActor, plan: Plan, changes: list[FileChange], already_recorded: Iterable[str] = ()
) -> None:
    FileChange.objects.bulk_create(changes)
    if new := sorted({change.path for change in changes}.difference(already_recorded)):
        record(actor, "file.changed", plan, files=new)


def _known_changes(plan: Plan) -> dict[str, int]:
    return dict(plan.file_changes.values_list("path", "pk"))


def _has_fresh_runs(plan: Plan) -> bool:
    return plan.command_runs.filter(outdated=False).exists()


def _outdate_runs(plan: Plan) -> None:
    plan.command_runs.filter(outdated=False).update(outdated=True)
