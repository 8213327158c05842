"""Writes that got past the gate. A plan that has one is no longer called enforced."""

from datetime import datetime

from django.utils import timezone
from typing_extensions import TypedDict

from tidepool.protocol import statuses
from workplans.events import call_texts
from workplans.events.actors import AgentActor
from workplans.events.fingerprints import fingerprint
from workplans.events.log import record
from workplans.gate import protected, reserved, verdicts
from workplans.gate.calls import Call, Kind
from workplans.models import Agent, CallText, Deviation, Plan
from workplans.plans import coverage
from workplans.sessions.origins import Origin
from workplans.sessions.standing import Standing
from workplans.support.arguments import Arguments, FilePath, Seconds
from workplans.support.database import writing
from workplans.support.paths import Workspace

_MOST_WATCHED_PLANS = 20
_MOST_WATCHED_PATHS = 1000


class Watch(TypedDict):
    plan_id: str
    hold: str
    """Changes whenever the plan starts to wait anew."""
    seconds_ago: float
    paused: bool
    paths: list[str]


class Disturbed(Arguments):
    path: FilePath
    seconds_ago: Seconds = 0


def note_call(actor: AgentActor, standing: Standing, call: Call, *, refused: bool) -> None:
    """A call has run that the gate had not passed: the client ignored a refusal, or never asked."""
    hold = verdicts.hold_on(standing, call)
    is_protected = not (hold or refused) and protected.objection(standing, call)
    if not (hold or refused or is_protected):
        return
    plan = hold.plan if hold else standing.plan
    when = "on a protected path" if is_protected else "while writes were held"
    how = "although the gate had refused it" if refused else f"{when}, and the gate had not passed it"
    files = [call.workspace.locate(path) for path in call.files_written]
    what = f"The command `{call.target}` ran" if call.kind is Kind.SHELL else f"A write to {call.target} ran"
    description, chain = f"{what} {how}.", plan.agent_id if plan else actor.agent.pk
    with writing(chain):
        if plan and _is_noted(plan, call, description):
            return
        added = [add(plan, Deviation.Kind.UNAPPROVED_WRITE, description, files, breached=True)] if plan else []
        detail = {"target": call.target, "refused": refused, "session": call.session, "deviations": added}
        if call.kind is not Kind.SHELL:  # a command's words stay out of the record
            detail["files"] = files
        record(actor, "gate.bypassed", plan or actor.agent, **detail, outlined=call.kind is Kind.SHELL)
        if call.kind is Kind.SHELL:
            call_texts.keep(chain, call.as_typed)


def _is_noted(plan: Plan, call: Call, description: str) -> bool:
    """Two commands can have the same outline, so their texts are compared too."""
    if not plan.deviations.filter(kind=Deviation.Kind.UNAPPROVED_WRITE, description=description).exists():
        return False
    texts = CallText.objects.filter(event__plan=plan, event__action="gate.bypassed")
    return call.kind is not Kind.SHELL or texts.filter(command=call_texts.masked(call.as_typed)).exists()


def to_watch(agent: Agent, origin: Origin) -> list[Watch]:
    """The files of the plans that wait in this checkout. The hook looks for changes to them."""
    now = timezone.now()
    plans = reserved.waiting_in(agent, origin)[-_MOST_WATCHED_PLANS:]
    return [
        {
            "plan_id": plan.key,
            "hold": f"{plan.revision}-{plan.decision_id}",
            "seconds_ago": (now - _held_since(plan)).total_seconds(),
            "paused": plan.status == statuses.PAUSED,
            "paths": paths[:_MOST_WATCHED_PATHS],
        }
        for plan in plans
        if (paths := reserved.names(plan, origin.checkout))
    ]


def _held_since(plan: Plan) -> datetime:
    if plan.status == statuses.PAUSED and plan.decision:
        return plan.decision.at
    return plan.revisions.values_list("created_at", flat=True).get(number=plan.revision)


def note_disturbed(actor: AgentActor, origin: Origin, plan_key: str, changes: list[Disturbed]) -> None:
    """Files that the hook saw change. It may look only after the decision, so each counts by when it changed."""
    now = timezone.now()  # taken first and asking nothing back, since any delay makes the changes seem later
    plan = Plan.objects.filter(project=actor.agent.project_id, key=plan_key, revision__gt=0).first()
    if plan is None or not plan.is_open:
        return
    released = plan.decision.at if plan.decision and plan.status not in statuses.WAITING else None
    since_release = (now - released).total_seconds() if released else 0
    named = origin.workspace.patterns(reserved.names(plan, origin.checkout))
    located = {Workspace(origin.checkout).locate(each.path) for each in changes if each.seconds_ago >= since_release}
    paths = sorted(filter(named.covers, located))
    # Another approved plan in this checkout may name the file too, and the gate then lets that one's session write it.
    running = Plan.objects.open().filter(project=plan.project_id, root=origin.checkout, status=statuses.EXECUTING)
    unexplained = coverage.unplanned(list(running.exclude(pk=plan.pk)), origin, paths)
    with writing(plan.agent_id):
        kind, new, deviations = Deviation.Kind.CHANGED_WHILE_HELD, [], []
        for path in paths:
            who = "Tidepool can't tell who changed it" if path in unexplained else "Another approved plan names it too"
            description = f"{path} changed while the plan waited for a person. {who}."
            if not plan.deviations.filter(kind=kind, description=description).exists():
                new.append(path)
                deviations.append(add(plan, kind, description, [path], breached=path in unexplained))
        if new:
            record(actor, "file.changed_while_held", plan, files=new, deviations=deviations)


def add(plan: Plan, kind: Deviation.Kind, description: str, files: list[str], *, breached: bool) -> dict[str, object]:
    """Returns what its event says of it."""
    added = plan.deviations.create(kind=kind, description=description, files=files)
    if breached:
        Plan.objects.filter(pk=plan.pk).update(breached=True)
    return {"id": added.pk, "description": description, "files": fingerprint(files), "breached": breached}
