"""Waiting for a person inside the hook, where it costs no model calls, and passing on what they decide."""

from __future__ import annotations

import _thread
import os
import select
import time

from tidepool.hooks import lineage, places, plan_files, verdicts, watching
from tidepool.hooks.changes import tracking
from tidepool.hooks.deadline import Unwanted, unless
from tidepool.hooks.events import PREFIX, Answer, Event
from tidepool.hooks.session import Session
from tidepool.protocol import limits
from tidepool.protocol.failures import Outage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

RESTART_SECONDS = 90  # how long the server may be away before a wait gives up
_PAUSE_SECONDS = 0.5

_NO_PLAN_TEXT = (
    "No plan text came with this call, and this session's plan file is missing or empty. Write the plan to "
    "the plan file and call this tool again, or submit it with Tidepool's plan_exit tool."
)
_ANOTHER_REVISION = (
    "A person approved another revision of this plan, not the text of this call. Call plan_status with full=true "
    "to read it, put exactly that text in the plan file, and call this tool again."
)
_END_YOUR_TURN = (
    "Do not poll. When nothing else is left that you may do, give the user the plan's link and end your "
    "turn: you will be woken with the decision."
)


def at_stop(session: Session, event: Event) -> Answer:
    if event.plan:
        _submit(session, event.plan)
    else:
        tracking.settle(session)
    verdicts.report_the_kept(session)
    outcome = _outcome(
        session, event, told=session.memory["told"], reminding=not (event.may_go_on or session.plan_mode)
    )
    return Answer(block=_news(outcome), notice=_still_waiting(outcome))


def hand_over(session: Session, event: Event) -> Answer:
    """A client's own plan tool: it runs only once a person has approved the plan."""
    path = _plan_file(session, event)
    markdown = plan_files.as_submitted(event.plan or "") or plan_files.read(path)
    if not markdown.strip():
        return Answer(block=PREFIX + _NO_PLAN_TEXT)
    submitted = _submit(session, markdown)
    plan_id = submitted["plan"]["id"]
    plan_files.note_handed_over(session, f"{plan_id} {submitted.get('revision', '')}", path, markdown)
    outcome = _outcome(session, event)
    if outcome and session.executing == plan_id:
        if plan_files.approved_text(session) != markdown:
            return Answer(block=PREFIX + _ANOTHER_REVISION)
        arguments = {**event.input, "plan": markdown} if "plan" in event.input else event.input
        return Answer(approved=True, input=arguments, context=_news(outcome))
    return Answer(block=_news(outcome) or f"{_still_waiting(outcome)} {_END_YOUR_TURN}")


def _plan_file(session: Session, event: Event) -> str:
    """The file that the client will read after approval. Only one in a plans folder may be written back."""
    if not event.plan_file:
        return session.memory["plan_file"]
    folder, name = os.path.split(event.plan_file)
    path = os.path.join(places.real_path(folder, event.cwd), name)
    return path if event.is_plan_file(path) else ""


def after_plan_call(session: Session) -> Answer:
    session.report("state")
    return Answer()


def longest_wait() -> float:
    asked = os.environ.get("TIDEPOOL_HOOK_WAIT", "").strip()
    return min(int(asked), limits.HOOK_WAIT_SECONDS) if asked.isdecimal() else limits.HOOK_WAIT_SECONDS


def _submit(session: Session, markdown: str) -> dict[str, Any]:
    session.hold()
    return session.report("plan", markdown=markdown)


def _outcome(session: Session, event: Event, told: str = "", reminding: bool = True) -> dict[str, Any]:
    """The server's news for the model, once no decision is pending or the wait is over.

    It is empty if the conversation is cleared meanwhile: the decision is for the one that took over.
    """
    try:
        return unless(
            lambda: lineage.is_gone(session.memory) or event.is_interrupted(), lambda: _wait(session, told, reminding)
        )
    except Unwanted:
        return {}


def _wait(session: Session, told: str, reminding: bool) -> dict[str, Any]:
    outcome = session.report("news", told=told, reminding=reminding)
    give_up = time.monotonic() + longest_wait()
    away_since = 0.0
    if outcome.get("waiting") and hasattr(select, "poll"):
        _thread.start_new_thread(_exit_with_client, ())
    if outcome.get("waiting"):
        watching.keep_looking(session)
    while outcome.get("waiting") and (left := give_up - time.monotonic()) > 0:
        if lineage.is_gone(session.memory):
            raise Unwanted
        started = time.monotonic()
        try:
            outcome = session.report("news", told=told, reminding=reminding, wait=min(limits.WAIT_SECONDS, left))
            away_since = 0.0
        except Outage:
            away_since = away_since or time.monotonic()
            if time.monotonic() - away_since > RESTART_SECONDS:
                raise
        if outcome.get("waiting") and time.monotonic() - started < _PAUSE_SECONDS:
            time.sleep(_PAUSE_SECONDS)
    if outcome.get("news"):
        session.memory["told"] = str(outcome.get("told"))
    return outcome


def _exit_with_client() -> None:
    """End the process when nobody reads its output any more, so that the server keeps the news for a later hook."""
    output = select.poll()
    output.register(1, select.POLLERR | select.POLLHUP)
    output.poll()
    os._exit(0)


def _news(outcome: dict[str, Any]) -> str:
    return f"{PREFIX}{outcome['news']}" if outcome.get("news") else ""


def _still_waiting(outcome: dict[str, Any]) -> str:
    if not outcome.get("waiting"):
        return ""
    return f"{PREFIX}Still waiting for a person to decide at {outcome.get('waiting_at')}."
