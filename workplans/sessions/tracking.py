"""Keeping a session's row true: where it runs, which session it continues, and which plan it is on."""

import secrets
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Q
from django.utils import timezone

from tidepool.protocol import limits, statuses
from tidepool.protocol.clients import PROBE_SESSION
from workplans.events import updates
from workplans.events.actors import AgentActor
from workplans.events.log import record
from workplans.models import Agent, Plan, Session
from workplans.sessions.origins import Origin
from workplans.support import database

# A session that never said that it ended, and has been silent for this long, is taken to be gone.
GONE_AFTER = timedelta(hours=24)
# A hook of a conversation that has been cleared may still be on its way for this long.
_LAST_WORDS = timedelta(seconds=5)


def find(agent: Agent, key: str) -> Session:
    """With its plan. A session that is new has not been saved.

    It is plain SQL, because building a QuerySet would take a third of the gate's time.
    """
    for session in database.instances(Session, 'agent_id = %s AND "key" = %s', [agent.pk, key]):
        if session.plan_id:
            [session.plan] = database.instances(Plan, "id = %s", [session.plan_id])
        return session
    return Session(agent=agent, key=key)


def own_plan(agent: Agent, key: str) -> Plan | None:
    """The session's latest plan, open or not."""
    return find(agent, key).plan


def arrive(actor: AgentActor, origin: Origin, *, reopens: bool = True) -> Session:
    """The session that a gated call comes from, brought up to date.

    It is right even if the database can't be written just now, since its hold must not depend on that.
    """
    session = find(actor.agent, origin.session)
    if origin.session == PROBE_SESSION:  # a check of the set-up says nothing about the agent's own calls
        return session
    if session.state == Session.State.CONTINUED and not reopens:
        return session
    place = _place(origin, session)
    unchanged = all(getattr(session, name) == value for name, value in place.items())
    linking = origin.continues not in ("", origin.session) and not (session.continues_id or session.plan_id)
    if unchanged and not linking and session.state == Session.State.OPEN and _is_recent(session.seen_at):
        return session

    def store() -> None:
        nonlocal session
        session = find(actor.agent, origin.session)
        _update(actor.agent, session, origin)(actor)

    if not database.note(actor.agent.pk, store):
        session = find(actor.agent, origin.session)
        _update(actor.agent, session, origin)
    return session


def _place(origin: Origin, session: Session) -> dict[str, str]:
    # A bare `cwd` may be any subfolder, so only the first one stands for the checkout.
    root = origin.checkout if origin.root or not session.root else ""
    said = {"client": origin.client, "machine": origin.machine, "root": root}
    return {name: value for name, value in said.items() if value} | ({"branch": origin.branch} if origin.client else {})


def _update(agent: Agent, session: Session, origin: Origin) -> Callable[[AgentActor], None]:
    """Change the session in memory. Returns what stores that."""
    is_new, is_back = session.seen_at is None, session.state == Session.State.CONTINUED
    has_switched = _tells_of_another_branch(origin, session)
    for name, value in _place(origin, session).items():
        setattr(session, name, value)
    session.state, session.seen_at = Session.State.OPEN, timezone.now()

    earlier: Session | None = None
    doubtful: list[Session] = []
    if session.key and not (session.continues_id or session.plan_id):
        if origin.continues and origin.continues != session.key:
            earlier = find(agent, origin.continues)
        elif origin.cleared and is_new:
            doubtful = _could_have_been_cleared(session, origin)
            if len(doubtful) == 1 and not _outlasted_the_clear(doubtful[0], origin):
                earlier = doubtful[0]
    if earlier:
        _inherit(session, earlier)
    if doubtful:
        session.possible_plans = sorted({plan for one in doubtful for plan in _plans_to_pass_on(one)})

    def store(actor: AgentActor) -> None:
        if earlier:
            earlier.state = Session.State.CONTINUED
            updates.save_session(actor, agent, earlier)
        updates.save_session(actor, agent, session)
        if earlier:
            updates.move_questions(actor, agent, earlier.questions.filter(collected_at=None), session)
        if earlier and not doubtful:  # on a guess, they could be taken from a conversation that is still at work
            _pass_on_todos(actor, earlier, session)
        if is_back and session.plan and session.plan.is_open:
            _undo_guesses(actor, session, session.plan)
        if earlier and session.plan:
            detail = {"session": session.key, "continues": earlier.key, "guessed": session.has_guessed_its_plan}
            record(actor, "plan.continued", session.plan, **detail)
        elif doubtful:
            for possible in Plan.objects.filter(pk__in=session.possible_plans, agent=agent).open():
                record(actor, "plan.maybe_continued", possible, session=session.key)
        plan = session.plan
        if plan and plan.is_open and (place := _follow(plan, session, moving=plan.status == statuses.EXECUTING)):
            record(actor, "plan.updated", plan, **place)
        if has_switched:
            _switch_branch(actor, origin)

    return store


def note_branch(actor: AgentActor, origin: Origin) -> None:
    """For a hook that only waits. That is no sign of the session's life, but a person may switch branches meanwhile."""
    session = find(actor.agent, origin.session)
    is_there = session.pk and session.state == Session.State.OPEN and session.root == origin.checkout
    if is_there and _tells_of_another_branch(origin, session):
        database.note(actor.agent.pk, lambda: _switch_branch(actor, origin))


def _tells_of_another_branch(origin: Origin, session: Session) -> bool:
    return bool(origin.client and origin.root) and (origin.branch, origin.checkout) != (session.branch, session.root)


def _switch_branch(actor: AgentActor, origin: Origin) -> None:
    """A branch is the checkout's, so it changes for each conversation there, and for their open plans."""
    here = actor.agent.sessions.filter(machine=origin.machine, root=origin.checkout, state=Session.State.OPEN)
    still_there = here.filter(Q(seen_at__gt=timezone.now() - GONE_AFTER) | Q(key=origin.session))
    for session in still_there.exclude(branch=origin.branch):
        session.branch = origin.branch
        updates.save_session(actor, actor.agent, session)
        if (plan := session.plan) and plan.is_open and (place := _follow(plan, session, moving=False)):
            record(actor, "plan.updated", plan, **place)


def _could_have_been_cleared(session: Session, origin: Origin) -> list[Session]:
    """The other open sessions of that client in that checkout. If there is only one, it is taken to be the one.

    Codex tells of a clear only at the next prompt, and by then it may have ended the session that was cleared.
    """
    was_open = Q(state=Session.State.OPEN) | Q(state=Session.State.ENDED, seen_at__gt=_cleared_at(origin))
    return list(
        Session.objects.select_related("plan")
        .filter(was_open, agent=session.agent_id, seen_at__gt=timezone.now() - GONE_AFTER)
        .filter(client=session.client, machine=session.machine, root=session.root)
        .exclude(key=session.key)
    )


def _cleared_at(origin: Origin) -> datetime:
    return timezone.now() - timedelta(seconds=min(origin.cleared_seconds_ago, GONE_AFTER.total_seconds()))


def _outlasted_the_clear(other: Session, origin: Origin) -> bool:
    """It was there before the clear and has spoken since, so another one was cleared."""
    cleared_at, seen_at = _cleared_at(origin), other.seen_at or other.created_at
    return other.state == Session.State.OPEN and other.created_at < cleared_at < seen_at - _LAST_WORDS


def _undo_guesses(actor: AgentActor, back: Session, plan: Plan) -> None:
    """A session that was taken to be cleared is back. Its plan may still hold the later ones, but frees none."""
    for later in plan.sessions.filter(pk__gt=back.pk):
        if later.has_guessed_its_plan:
            later.plan, later.inherited, later.continues = None, False, None
            updates.save_session(actor, actor.agent, later)
            updates.move_questions(actor, actor.agent, later.questions.filter(plan=plan, collected_at=None), back)
            record(actor, "plan.maybe_continued", plan, session=later.key)


def _inherit(session: Session, earlier: Session) -> None:
    session.continues, session.possible_plans = earlier, earlier.possible_plans
    if earlier.plan and earlier.plan.in_force:
        session.plan, session.inherited = earlier.plan, True


def _pass_on_todos(actor: AgentActor, earlier: Session, session: Session) -> None:
    """Unless the later one has a list already, whose ids could be the same."""
    todos = actor.agent.todos
    if not todos.filter(session=session.key).exists() and todos.filter(session=earlier.key).update(session=session.key):
        Agent.objects.filter(pk=actor.agent.pk).update(todos_stamp=secrets.token_hex(12))
        actor.agent.refresh_from_db(fields=["todos_stamp"])
        record(actor, "todos.inherited", actor.agent, session=session.key, continues=earlier.key)


def _plans_to_pass_on(session: Session) -> list[int]:
    own = [session.plan.pk] if session.plan and session.plan.is_open else []
    return [*own, *session.possible_plans]


def possible_successors(plan: Plan) -> list[Session]:
    """Sessions that began with a clear which may have been of this plan's session, and that have no plan since."""
    later = plan.agent.sessions.filter(seen_at__gte=plan.created_at, plan=None).exclude(possible_plans=[])
    return [session for session in later if plan.pk in session.possible_plans]


def bind(actor: AgentActor, key: str, plan: Plan, *, inherited: bool = False) -> dict[str, Any]:
    """Inside a transaction: make this the session's plan. The plan moves to that session's checkout.

    Returns the plan's fields that this changed, which the caller's event holds as `place`.
    """
    session = find(actor.agent, key)
    if session.plan and session.plan.is_open and session.plan != plan:
        record(actor, "plan.left", session.plan, session=key)
    session.plan, session.inherited, session.possible_plans, session.changed_files = plan, inherited, [], []
    session.save()
    if not plan.is_open:
        return {}
    updates.move_questions(actor, actor.agent, session.questions.filter(plan=None, collected_at=None), plan)
    tried = session.tried_runs.filter(plan=None, root=session.root)
    if not plan.approved_at and (ids := list(tried.values_list("pk", flat=True))):
        tried.update(plan=plan)
        record(actor, "tried_runs.updated", actor.agent, ids=ids, plan_id=plan.pk)
    return _follow(plan, session, moving=True)


def _follow(plan: Plan, session: Session, *, moving: bool) -> dict[str, Any]:
    """A plan is gated only if every session on it is. A person's own terminal, which has no session, doesn't count."""
    seen = dict(plan.sessions.values_list("key", "seen_at"))
    now: dict[str, object] = {"gated": all(at for key, at in seen.items() if key or len(seen) == 1)}
    if session.root and (moving or not plan.root):
        now |= {"root": session.root, "machine": session.machine}
    if session.client and now.get("root", plan.root) == session.root:
        now |= {"client": session.client, "branch": session.branch}
    changed = {name: value for name, value in now.items() if getattr(plan, name) != value}
    for name, value in changed.items():
        setattr(plan, name, value)
    plan.save(update_fields=list(changed))
    return changed


def end(actor: AgentActor, key: str) -> None:
    """Its plan stays as it is, so that the conversation can be resumed, or the plan taken up in another."""
    with database.writing(actor.agent.pk):
        session = find(actor.agent, key)
        has_todos = actor.agent.todos.filter(session=key).exists()
        if (session.pk or has_todos) and session.state == Session.State.OPEN:
            session.state, session.seen_at = Session.State.ENDED, timezone.now()
            updates.save_session(actor, actor.agent, session)
            if has_todos:
                record(actor, "todos.left", actor.agent, session=key)
            if session.plan and session.plan.is_open:
                record(actor, "session.ended", session.plan, session=key)


def heard_from(agent: Agent, plan: Plan | None = None) -> None:
    """Note a call that changed nothing. Its answer must not depend on this being stored."""
    open_plan = plan if plan and plan.is_open else None
    if _is_recent(agent.last_seen_at) and (not open_plan or _is_recent(open_plan.active_at)):
        return

    def store() -> None:
        Agent.objects.filter(pk=agent.pk).update(last_seen_at=timezone.now())
        if open_plan:
            Plan.objects.filter(pk=open_plan.pk).update(active_at=timezone.now())

    database.note(agent.pk, store)


def _is_recent(moment: datetime | None) -> bool:
    return moment is not None and (timezone.now() - moment).total_seconds() < limits.HEARD_FROM_PRECISION_SECONDS
