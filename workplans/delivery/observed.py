"""What the hook saw an agent do under an approved plan: commands, writes, and changes in the checkout."""

import secrets

from pydantic import Field

from tidepool.protocol.secrets import mask_secrets
from workplans.delivery import changes
from workplans.events import call_texts, updates
from workplans.events.actors import AgentActor
from workplans.events.log import record
from workplans.evidence import checks, commands, files_state
from workplans.models import Checkout, Plan
from workplans.sessions.origins import Origin
from workplans.shell import as_bash, own_patterns, why_not_read_only, written_paths
from workplans.support.arguments import Arguments
from workplans.support.database import writing
from workplans.support.paths import Workspace, is_outside

_NO_RESULT = (
    "That run is no evidence for its step, because its exit status was hidden. Before plan_step_complete, run the "
    "step's verification on its own: in the foreground, with no pipe or other command after it."
)
_ONLY_TRIED = "A run under `tidepool try` is no evidence for a step. Run the step's verification without it."


class CommandResult(Arguments):
    command: str = Field("", description="ran: a shell command that has run.")
    succeeded: bool | None = None
    output_says_passed: bool | None = Field(None, description="ran: by a test runner's closing lines, if it has any.")
    sandbox_failed: bool = Field(False, description="ran: a failure was that of `tidepool try`, not of its command.")
    outdated: bool = Field(False, description="ran: the reported changes include some from after the command.")
    checkout_watched: bool = Field(False, description="ran, wrote: `changed` events cover this folder.")


def note_watched(actor: AgentActor, plan: Plan) -> None:
    if not plan.checkout_watched:
        with writing(plan.agent_id):
            updates.update_plan(actor, plan, checkout_watched=True)


def note_command(actor: AgentActor, plan: Plan, origin: Origin, report: CommandResult) -> str | None:
    """Only checks and `git stash` are stored. Returns any advice for the model, which is empty after a good run."""
    command = mask_secrets(report.command) if len(report.command) <= commands.LONGEST_COMMAND else ""
    command = as_bash(command, origin.shell)
    verifications = checks.texts(plan)
    folder, root = origin.workspace.locate("."), origin.checkout
    if not origin.root and plan.root:  # a bare `cwd` may be any folder of the project
        folder, root = Workspace(origin.cwd, plan.root).locate("."), plan.root
    wanted = commands.Wanted(verifications)
    found = wanted.in_line(command, folder, root)
    if not found:
        # With no git to say what changed, a command that could have written is taken to have.
        line = as_bash(report.command, origin.shell)
        if not report.checkout_watched and why_not_read_only(line, allowed=own_patterns(origin.program)):
            files_state.note_unseen_write(actor, plan)
        was_tried = any(isinstance(each, commands.Seen) for each in wanted.in_line(command, folder, root, tried=True))
        return _ONLY_TRIED if was_tried else None

    if not report.checkout_watched and not all(
        is_outside(origin.workspace.locate(path)) for path in written_paths(command)
    ):
        files_state.note_unseen_write(actor, plan)  # as in `sed -i … && ruff check`
    succeeded = report.succeeded
    if succeeded and commands.is_trimmed(command):  # the exit status is then `tail`'s
        succeeded = report.output_says_passed
        if succeeded is None and any(commands.is_verbatim(text, command) for text in verifications):
            succeeded = True
    seen = [each for each in found if isinstance(each, commands.Seen)]
    fuller = wanted.without_contents(command, folder, root)
    command = wanted.outlined(fuller, folder, root)
    with writing(plan.agent_id):
        plan.refresh_from_db()
        if not report.checkout_watched and (len(found) - len(seen)) % 2:
            files_state.stir(plan, "git stash")  # and its `pop` undoes this
            updates.update_plan(actor, plan, files_state=plan.files_state)
        state = checks.UNKNOWN_STATE + secrets.token_hex(8) if report.outdated else plan.files_state
        run = plan.command_runs.create(
            command=command, folder=folder, root=root, succeeded=succeeded, files_state=state
        )
        detail = updates.values(run, ("id", "folder", "root", "succeeded", "files_state"))
        if seen:
            record(actor, "command.observed", plan, command=command, **detail, outlined=command != fuller)
            if command != fuller:
                call_texts.keep(plan.agent_id, fuller)
        else:
            record(actor, "runs.updated", plan, command=command, **detail)
    is_hidden = not all(each.is_shown for each in seen) or (report.succeeded and succeeded is None)
    if len(seen) < len(found):
        return None
    return _NO_RESULT if is_hidden else ""


def note_write(actor: AgentActor, plan: Plan, origin: Origin, paths: list[str], *, watched: bool) -> None:
    """A write tool has changed these files, or with no paths, some that it doesn't name."""
    located = dict.fromkeys(map(origin.workspace.locate, origin.real_paths(paths)))
    if not watched and not (located and all(map(is_outside, located))):
        files_state.note_unseen_write(actor, plan)
    if watched and origin.client:
        located = {path: None for path in located if is_outside(path)}  # git has had its say on the rest
    known = {row.path for row in changes.current_rows(plan, located)}
    if new := [changes.ChangedFile(path=path) for path in located if path not in known]:
        changes.note(actor, plan, origin, changes.Delta(files=new), Checkout.Source.TOOLS)
