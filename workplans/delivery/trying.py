"""Keeping the results of `tidepool try` from before approval. Which of them are checks is known only later."""

from django.db.models import QuerySet

from tidepool.protocol.secrets import mask_secrets
from workplans.delivery.observed import CommandResult
from workplans.events import call_texts
from workplans.events.actors import Actor, AgentActor, SystemActor
from workplans.events.log import record
from workplans.evidence import checks, commands
from workplans.models import Agent, Plan, TriedRun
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
            note_write(actor, standing)
        return
    succeeded = report.output_says_passed if commands.is_trimmed(command) else report.succeeded
    # With its errors thrown away, a sandbox that did not start looks like a failure.
    is_muted = any(isinstance(effect, Write) for effect in effects_of(command))
    if succeeded is None or (not succeeded and (report.sandbox_failed or is_muted)):
        return
    folder = origin.workspace.locate(".")
    with writing(plan.agent_id if plan else actor.agent.pk):
        run = session.tried_runs.create(
            plan=plan, command=command, folder=folder, root=origin.checkout, succeeded=succeeded
        )
        detail = {"folder": folder, "succeeded": succeeded, "id": run.pk, "root": run.root, "session": session.key}
        if plan:
            record(actor, "command.tried", plan, command=outline(effects_with_tried(command)), **detail, outlined=True)
            call_texts.keep(plan.agent_id, command)
        else:
            record(actor, "command.tried", actor.agent, **detail)
        _delete(actor, plan or actor.agent, session.tried_runs.filter(plan=plan).order_by("-pk")[_MOST_KEPT:])


def note_write(actor: AgentActor, standing: Standing) -> None:
    """A session with no plan has changed files, so its runs no longer say how a later plan will find them."""
    if standing.session.pk and not standing.plan and (stale := standing.session.tried_runs.filter(plan=None)).exists():
        with writing(standing.agent.pk):
            _delete(actor, standing.agent, stale)


def outline_old_runs() -> None:
    """A run's text expires like any command's. What it showed of its plan's checks stays."""
    server = SystemActor("server")
    old = TriedRun.objects.filter(at__lt=call_texts.cutoff(), is_outlined=False)
    for agent in list(Agent.objects.filter(pk__in=old.filter(plan=None).values("session__agent"))):
        with writing(agent.pk):
            _delete(server, agent, old.filter(plan=None, session__agent=agent))
    for plan in list(Plan.objects.filter(pk__in=old.values("plan"))):
        wanted = commands.Wanted(checks.texts(plan))
        for run in list(old.filter(plan=plan)):
            outlined = wanted.outlined(run.command, run.folder, run.root, tried=True)
            with writing(plan.agent_id):
                if old.filter(pk=run.pk, command=run.command).update(command=outlined, is_outlined=True):
                    record(server, "tried_runs.updated", plan, ids=[run.pk], command=outlined, is_outlined=True)


def _delete(actor: Actor, about: Plan | Agent, runs: QuerySet[TriedRun]) -> None:
    if ids := list(runs.values_list("pk", flat=True)):
        TriedRun.objects.filter(pk__in=ids).delete()
        record(actor, "tried_runs.updated", about, ids=ids, deleted=True)
