"""Keeping the results of `tidepool try` from before approval. Which of them are checks is known only later."""

from tidepool.protocol.secrets import mask_secrets
from workplans.delivery.observed import CommandResult
from workplans.events import call_texts
from workplans.events.actors import AgentActor
from workplans.events.log import record
from workplans.evidence import checks, commands
from workplans.models import Plan, TriedRun
from workplans.sessions.origins import Origin
from workplans.sessions.standing import Standing
from workplans.shell import as_bash, effects_of, written_paths
from workplans.shell.effects import Write
from workplans.shell.outline import outline
from workplans.shell.walk import effects_with_tried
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
            shown = outline(effects_with_tried(command))
            record(actor, "command.tried", plan, command=shown, folder=folder, succeeded=succeeded, outlined=True)
            call_texts.keep(plan.agent_id, command)


def note_write(standing: Standing) -> None:
    """A session with no plan has changed files, so its runs no longer say how a later plan will find them."""
    if standing.session.pk and not standing.plan and (stale := standing.session.tried_runs.filter(plan=None)).exists():
        with writing(standing.agent.pk):
            stale.delete()


def outline_old_runs() -> None:
    """A run's text expires like any command's. What it showed of its plan's checks stays."""
    old = TriedRun.objects.filter(at__lt=call_texts.cutoff(), is_outlined=False)
    for agent_id in set(old.filter(plan=None).values_list("session__agent", flat=True)):
        with writing(agent_id):
            old.filter(plan=None, session__agent=agent_id).delete()
    for plan in list(Plan.objects.filter(pk__in=old.values("plan"))):
        wanted = commands.Wanted(checks.texts(plan))
        for run in list(old.filter(plan=plan)):
            outlined = wanted.outlined(run.command, run.folder, run.root, tried=True)
            with writing(plan.agent_id):
                old.filter(pk=run.pk, command=run.command).update(command=outlined, is_outlined=True)
