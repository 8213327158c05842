"""Which files have changed in the checkout since the plan was approved."""

from __future__ import annotations

import time

from tidepool.hooks.memory import Memory
from tidepool.hooks.session import Session

MOST_FILES = 1000
_UNWATCHED = "none"


def begin(session: Session) -> Memory:
    """Note how the checkout stood at approval, the first time that the plan is seen executing here."""
    memory = memory_of(session)
    if not memory["baseline"]:
        from tidepool.hooks.checkout import Checkout, GitFailed

        age = session.report("state").get("approved_seconds_ago")
        approved_at = time.time() - (age if isinstance(age, int | float) else 0)
        try:
            memory["baseline"] = Checkout(session.root, memory.folder).snapshot(as_of=approved_at)
        except GitFailed:
            memory["baseline"] = _UNWATCHED
    return memory


def report(session: Session) -> bool:
    """Report what differs from the last report. False where git cannot tell."""
    memory = begin(session)
    baseline = memory["baseline"]
    if baseline == _UNWATCHED:
        return False
    from tidepool.hooks.checkout import Checkout, GitFailed, TooSlow

    reported = memory["reported"] or baseline
    try:
        checkout = Checkout(session.root, memory.folder)
        if (now := checkout.snapshot()) == reported:
            return True
        lately, overall = checkout.compare(reported, now), checkout.compare(baseline, now)
    except GitFailed as failure:
        if isinstance(failure, TooSlow):
            memory["baseline"] = _UNWATCHED
        return False
    files = [{"path": path, **overall.get(path, {"restored": True})} for path in list(lately)[:MOST_FILES]]
    session.report("changed", files=files)
    memory["reported"] = now
    return True


def memory_of(session: Session) -> Memory:
    return Memory("plan", f"{session.executing} {session.root}")
