"""A big change needs a plan even if the model forgets to make one."""

from workplans.events import updates
from workplans.events.actors import AgentActor
from workplans.gate.calls import Call
from workplans.sessions import tracking
from workplans.sessions.standing import Standing
from workplans.support import database
from workplans.support.paths import is_absolute


def objection(actor: AgentActor, standing: Standing, call: Call) -> str | None:
    """For a session with no plan. The files of a call that passes are counted, so this is asked last."""
    agent = standing.agent
    if call.visiting or not (agent.plan_after and call.paths_written):  # a visitor's prompts are not reported
        return None
    located = map(call.workspace.locate, call.files_written)
    files = {path for path in located if not (call.checkout and is_absolute(path))}
    if files.issubset(standing.session.changed_files):
        return None
    with database.writing(agent.pk):  # calls that run at once must not each take the last free file
        session = tracking.find(agent, call.session)
        changed = files.union(session.changed_files)
        if len(changed) <= agent.plan_after:
            session.changed_files = sorted(changed)
            updates.save_session(actor, agent, session)
            return None
    return (
        f"This agent may change {agent.plan_after} file{'s' * (agent.plan_after > 1)} for each prompt without a plan, "
        f"and this would make {len(changed)}. Call plan_enter, then plan_exit with a plan for the rest of the work."
    )


def reset(actor: AgentActor, key: str) -> None:
    """The person has sent a prompt."""
    if tracking.find(actor.agent, key).changed_files:
        with database.writing(actor.agent.pk):
            session = tracking.find(actor.agent, key)
            session.changed_files = []
            updates.save_session(actor, actor.agent, session)
