"""Keeping the results of `tidepool try` from before approval. Which of them are checks is known only later."""

from tidepool.protocol.secrets import mask_secrets
from workplans.delivery.observed import CommandResult
from workplans.events.actors import AgentActor
from workplans.events.log import record
from workplans.evidence import commands
from workplans.sessions.origins import Origin
from workplans.sessions.standing import Standing
from workplans.shell import as_bash, effects_of, written_paths
from workplans.shell.effects import Write
from workplans.support.database import writing

_MOST_KEPT = 100


def note_command(actor: AgentActor, standing: Standing, origin: Origin, report: CommandResult) -> None:
    plan, session = standing.plan, standing.session
    if not session.pk or (plan and not plan.is_open) or len(report.command) > commands.LONGEST_COMMAND:
        return
    command = as_bash(mask_secrets(report.command), origin.shell)
    if not commands.has_try(command):
        if written_paths(command):
            note_write(standing)
        return
    succeeded = report.output_says_passed if commands.is_trimmed(command) else report.succeeded
    # With its errors thrown away, a sandbox that did not start looks like a failure.
    is_muted = any(isinstance(effect, Write) for effect in effects_of(command))
    if succeeded is None or (not succeeded and (report.sandbox_failed or is_muted)):
        return
    folder = origin.workspace.locate(".")
    with writing(plan.agent_id if plan else actor.agent.pk):
        session.tried_runs.create(plan=plan, command=command, folder=folder, root=origin.checkout, succeeded=succeeded)
        kept = session.tried_runs.filter(plan=plan)
        kept.filter(pk__in=list(kept.order_by("-pk").values_list("pk", flat=True)[_MOST_KEPT:])).delete()
        if plan:
            record(actor, "command.tried", plan, command=command, folder=folder, succeeded=succeeded)


def note_write(standing: Standing) -> None:
    """A session with no plan has changed files, so its runs no longer say how a later plan will find them."""
    if standing.session.pk and not standing.plan and (stale := standing.session.tried_runs.filter(plan=None)).exists():
        with writing(standing.agent.pk):
            stale.delete()
