"""When to look at a plan's checkouts: once before its first write, after each call, and before work is closed."""

from __future__ import annotations

import os
import time

from tidepool.hooks import places, repositories, spool
from tidepool.hooks.changes import stores
from tidepool.hooks.changes.calls import Call, Calls, moves_contents, stamp
from tidepool.hooks.memory import checksum
from tidepool.protocol import limits
from tidepool.protocol.failures import Outage, Refused

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tidepool.hooks.events import Event
    from tidepool.hooks.session import Session

# After two slow looks in a row, calls don't wait for another until this has passed.
_REST_SECONDS = 120
# How long to wait for a second checkout, whose hook may be waiting for this one.
_TURN_SECONDS = 1

_TOO_SLOW = (
    f"Git took more than {limits.GIT_SECONDS} seconds to read the checkout, so the latest changes are not shown. "
    "They will be once it answers in time."
)


def is_unwatched(session: Session) -> bool:
    """Whether the last look at the plan's checkout failed, as each does outside git."""
    return bool(session.tracked and stores.of_plan(session.tracked)[f"trouble-{checksum(session.root)}"])


def before_call(session: Session, event: Event) -> None:
    """Note the call, so that a later look can tell which changes are its own."""
    call = Call.of(event, session.tracked, session.root, [*event.paths_written, *session.evident_writes])
    for root in _checkouts(session, call):
        if _must_look_first(call, root):
            _look_at(session, call.plan, [root], closing=False)
        call.start = time.time()
        Calls(stores.of_checkout(root)).put(call)


def _must_look_first(call: Call, root: str) -> bool:
    """The agent waits for such a look. It is made only if a later one could not tell whose work a change is."""
    store = stores.of_checkout(root)
    if call.plan not in stores.plans_in(root) or store["history"] != _history_stamp(root):
        return True
    unseen = Calls(store).noted() if spool.files() else []
    is_other_work = any(earlier.plan != call.plan for earlier in unseen)
    is_next_step = _step_of(call.plan, unseen) not in (None, _step_of(call.plan, [call]))
    return is_other_work or is_next_step or bool(unseen and moves_contents(call.command))


def end_call(session: Session, event: Event) -> None:
    """Note when the call ended, and on the event, where to look for its changes."""
    call = Call.of(event, session.tracked, session.root, event.paths_written)
    earlier = Calls(stores.of_checkout(session.root)).earlier(call)
    call.writes = dict.fromkeys(call.writes, "not known")
    call = earlier or call
    call.end = event.ended_at or time.time()
    if not call.plan:
        return
    made_one = "worktree" in call.command and call.start and _adopt_worktrees(call)
    roots = _checkouts(session, call)
    for root in roots:
        Calls(stores.of_checkout(root)).put(call)
    # A new worktree may start from a commit that this very call made.
    event.checkouts = [session.root, *roots] if made_one else roots
    event.noted_at = time.time()


def after_call(session: Session, event: Event) -> bool:
    """Report what changed, unless a look since the call's end has. Returns whether git saw all of it."""
    if not session.executing or "plan_complete" in event.command:
        session.report("state")  # since the last answer, a person may have decided or this call completed the plan
    plan = session.tracked or session.memory["paused"]
    if not event.noted_at:
        end_call(session, event)
    if not (plan and event.checkouts):
        return False
    if all(event.noted_at < float(stores.of_plan(plan)[f"looked-{checksum(root)}"] or 0) for root in event.checkouts):
        return True
    return _look_at(session, plan, event.checkouts, closing=False)


def has_changed_since(session: Session, event: Event) -> bool:
    """Whether the looks so far have found a file that was touched after this call had ended, or began only then."""
    memory = stores.of_plan(session.tracked or session.memory["paused"])
    times = (float(memory[fact] or 0) for fact in (*memory.facts("touched-"), f"since-{checksum(session.root)}"))
    return bool(event.ended_at) and max(times) > event.ended_at


def is_away(session: Session, event: Event) -> bool:
    """Whether the call ran while the folder did not hold the result that is in review."""
    memory = stores.of_plan(session.tracked)
    return bool(session.tracked) and any(memory[f"away-{checksum(root)}"] for root in event.checkouts)


def is_behind(session: Session) -> bool:
    """Whether the last look ran out of time, and left its changes to a later one."""
    return bool(stores.of_checkout(session.root)["slow"])


def before_completing(session: Session, event: Event) -> None:
    """The calls of its batch may still be running, or start only afterwards, so the step is noted for them."""
    settle(session, all_reported=not event.overtakes_reports, beside=event)
    if session.executing and event.batch and isinstance(step := event.input.get("step_id"), int):
        stores.of_plan(session.executing)[f"step-{checksum(event.batch)}"] = str(step)


def follows_a_completion(session: Session, event: Event) -> bool:
    """Whether this is an edit that was sent after a step's completion, and that its client would run before that."""
    if not (event.client.edits_in_parallel and event.batch and event.paths_written and session.executing):
        return False
    return bool(stores.of_plan(session.executing)[f"step-{checksum(event.batch)}"])


def _step_of(plan: str, calls: list[Call]) -> int | None:
    """The step whose completion all of the plan's calls were sent together with, if there is one."""
    steps = {stores.of_plan(plan)[f"step-{checksum(call.batch)}"] for call in calls if call.plan == plan}
    return int(step) if len(steps) == 1 and (step := steps.pop()) else None


def settle(session: Session, *, all_reported: bool, beside: Event | None = None) -> None:
    """Before a step, a plan or a turn ends: report every change, whoever made it.

    Unless the results of the calls are `all_reported` too, the server goes on expecting them. It also waits for the
    calls that run `beside` that one.
    """
    if not session.executing:
        session.report("state")
    if plan := session.tracked:
        roots = _checkouts(session, Call(plan=plan))
        for root in roots:
            Calls(stores.of_checkout(root)).end_all(session.key, apart_from_beside=beside)
        _look_at(session, plan, roots, closing=True)
        is_busy = any(call.runs_beside(beside) for call in Calls(stores.of_checkout(session.root)).noted())
        session.report("state", all_ended=all_reported and not (is_busy or is_behind(session)))


def _checkouts(session: Session, call: Call) -> list[str]:
    """The worktrees that the plan made or that the call names, then the session's own checkout."""
    memory = stores.of_plan(call.plan)
    roots = {memory[fact] for fact in memory.facts("made-")}
    if others := [root for root in {*_worktrees(session.root), *stores.roots_of(call.plan)} if root != session.root]:
        for path in (*call.named, call.cwd):
            roots.add(max((root for root in (*others, session.root) if places.is_in(path, root)), key=len, default=""))
    return [*sorted(filter(os.path.isdir, roots - {session.root})), session.root]


def _worktrees(root: str) -> dict[str, float]:
    """The project's folder in each worktree of its repository, with the time when that was added."""
    found = {}
    if top := repositories.top_of(root):
        listed = os.path.join(repositories.shared_git_folder(top), "worktrees")
        for entry in os.scandir(listed) if os.path.isdir(listed) else ():
            if pointer := places.first_line(file := os.path.join(entry.path, "gitdir")):
                folder = os.path.join(entry.path, os.path.dirname(pointer), os.path.relpath(root, top))
                found[places.real_path(folder)] = os.path.getmtime(file)
    return found


def _adopt_worktrees(call: Call) -> bool:
    added = [root for root, added_at in _worktrees(call.home).items() if call.could_change(root, added_at)]
    for root in added:
        stores.add(call.plan, root)
        stores.of_plan(call.plan)[f"made-{checksum(root)}"] = root
    return bool(added)


def _history_stamp(root: str) -> str:
    git = repositories.git_folder(top) if (top := repositories.top_of(root)) else ""
    return git and " ".join(stamp(os.path.join(git, name)) for name in ("HEAD", "logs/HEAD", "logs/refs/stash"))


def _look_at(session: Session, plan: str, roots: list[str], *, closing: bool) -> bool:
    deadline = time.monotonic() + limits.GIT_SECONDS
    seen = [_look(session, plan, root, deadline, closing=closing) for root in roots]
    return all(seen)


def _look(session: Session, plan: str, root: str, deadline: float, *, closing: bool) -> bool:
    store = stores.of_checkout(root)
    memory, trouble = stores.of_plan(plan), f"trouble-{checksum(root)}"
    is_made = bool(memory[f"made-{checksum(root)}"])
    since = _since(session, plan, root, is_made)
    stores.add(plan, root)
    slow = store["slow"].split()
    if len(slow) > 1 and time.time() - float(slow[-1]) < _REST_SECONDS and memory[trouble] and not closing:
        return False

    from contextlib import suppress

    from tidepool.hooks.changes import checkout, git, sending

    def claims(plans: list[str], paths: list[str]) -> dict[str, list[str]]:
        names = {
            git.readable_name(os.path.relpath(path, root).replace(os.sep, "/")): path
            for path in paths[: limits.PLAN_FILES]
        }
        answer = session.post("hook", {"event": "state", "snapshots": plans, "paths": list(names)}).get("running", {})
        return {plan: [names[name] for name in planned] for plan, planned in answer.items()}

    history = _history_stamp(root)
    try:
        with checkout.opened(root, deadline) as opened:
            started, calls = time.time(), Calls(store).noted()
            opened.join(plan, since, visiting=root != session.root and not is_made)
            opened.look(calls, claims)
            if memory[trouble]:
                sending.doubt(opened, plan, [path for call in calls for path in call.writes])
            opened.save()
            memory[f"touched-{checksum(root)}"] = str(opened.plans[plan]["touched_at"])
            Calls(store).drop_ended(calls)
            sending.send(
                session, opened, plan, again=bool(memory[trouble]), closing=closing, step=_step_of(plan, calls)
            )
            memory[f"away-{checksum(root)}"] = "yes" if opened.plans[plan].get("is_away") else ""
            for other in set(stores.roots_of(plan)) - {root} if root == session.root else ():
                with suppress(git.TooSlow), checkout.opened(other, time.monotonic() + _TURN_SECONDS) as earlier:
                    sending.hand_on(session, earlier, opened, plan)
            memory[trouble] = store["slow"] = ""
            memory[f"looked-{checksum(root)}"] = str(started)
            with suppress(git.TooSlow):
                opened.sweep()
        return True
    except git.TooSlow:
        store["slow"] = " ".join([*slow[-1:], str(time.time())])
        problem = _TOO_SLOW
    except (Outage, Refused):
        raise
    except Exception as error:  # whatever keeps the diff from being known must not stop the agent as well
        cause = git.readable_name(str(error) or repr(error))[:300]
        problem = f"The latest changes are not known, since the checkout could not be read ({cause})."
        if not repositories.top_of(root):
            Calls(store).drop_ended(Calls(store).noted())
            problem = "The folder is not a git checkout, so the files that commands changed are not known."
    finally:
        store["history"] = history  # only now, so that a call which comes meanwhile waits for this look
    if memory[trouble] != problem:
        session.report("changed", folder=root, missing=[problem])
        memory[trouble] = problem
    return False


def _since(session: Session, plan: str, root: str, is_made: bool) -> float:
    """The moment from which changes in this checkout count. It is noted before git is started, which may fail."""
    memory, fact = stores.of_plan(plan), f"since-{checksum(root)}"
    if not memory[fact]:
        age = 0 if root != session.root else session.report("state").get("approved_seconds_ago", 0)
        memory[fact] = str(0 if is_made else time.time() - age)
    return float(memory[fact])
