"""Waiting for a person inside the hook, where it costs no model calls, and passing on what they decide."""

from __future__ import annotations

import os
import re

from tidepool.hooks import dialogs, lineage, listening, places, plan_files, verdicts, waking, watching
from tidepool.hooks.changes import tracking
from tidepool.hooks.events import PREFIX, Answer, Event
from tidepool.hooks.session import Session
from tidepool.protocol.clients import END_TURN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from tidepool.hooks.listening import Outcome

# A hand-over holds up the prompt. Where the model can be woken, it waits only for a reviewer who is already there.
_BRIEF_SECONDS = 10

_NO_PLAN_TEXT = (
    "No plan text came with this call, and this session's plan file is missing or empty. Write the plan to "
    "the plan file and call this tool again, or submit it with Tidepool's plan_exit tool."
)
_ANOTHER_REVISION = (
    "A person approved another revision of this plan, not the text of this call. Call plan_status with full=true "
    "to read it, put exactly that text in the plan file, and call this tool again."
)
_NOTHING_IS_WRONG = "Nothing is wrong: the plan has been submitted. Show the user its link."
_HAND_OVER_AGAIN = (
    "If the client's plan mode is still on, first call its tool that hands over the plan again, and leave the plan "
    "as it is. That passes at once."
)
_CODE_OR_LINK = r"(?s)```.*?```|`[^`\n]*`|https?://\S+"
_LIST_ITEM = r"\s|[-*+•] |\(?\w{1,2}[.)] "
_ASKS = (
    r"(?im)\?[\s*_\"')]|\?$|[\uff1f\u061f]"
    r"|\b(?:please (?:confirm|choose|pick|decide|advise|tell me)|(?:tell me|let me know) (?:which|what|whether|how))\b"
)


def at_stop(session: Session, event: Event) -> Answer:
    if event.plan:
        _submit(session, "", event.plan)
    else:
        tracking.settle(session, all_reported=not event.overtakes_reports)
    verdicts.report_the_kept(session)
    asked = {
        "told": session.memory["told"],
        "reminding": not (event.may_go_on or session.plan_mode),
        "asking": asks_the_user(event.last_words),
    }
    if event.has_waiter and event.can_be_woken:
        outcome = _look(session, asked)
        notice = f"{waking.waiting_at(outcome['waiting_at'])} You can go on typing." if outcome.get("waiting") else ""
    elif event.stays:
        outcome, notice = _stay(session, event, asked), ""
    else:
        outcome = _outcome(session, event, asked)
        notice = _still_waiting(outcome)
    if news := _news(outcome):
        news = f"{news} {_left_in_plan_mode(session)}".rstrip() + plan_files.unseen_edit(session)
    return Answer(block=news, notice=notice)


def asks_the_user(message: str) -> bool:
    """Whether a turn's last message ends in a question, perhaps with its options and a closing line after it."""
    lines = re.sub(_CODE_OR_LINK, "code", message[-20_000:]).splitlines()
    prose = [place for place, line in enumerate(lines) if line.strip() and not re.match(_LIST_ITEM, line)]
    return bool(re.search(_ASKS, "\n".join(lines[prose[-2] if len(prose) > 1 else 0 :])))


def hand_over(session: Session, event: Event) -> Answer:
    """A client's own plan tool: it runs only once a person has approved the plan."""
    path = _plan_file(session, event)
    markdown = plan_files.as_submitted(event.plan or "") or plan_files.read(path)
    if not markdown.strip():
        return Answer(block=PREFIX + _NO_PLAN_TEXT)
    submitted = _submit(session, path, markdown)
    session.memory["hand_over_is_due"] = "yes"
    outcome = _outcome(session, event, {}, _BRIEF_SECONDS if event.has_waiter and event.can_be_woken else None)
    if outcome and session.executing == submitted["plan"]["id"]:
        if not (approved := plan_files.approved_text(session)):
            return Answer(block=PREFIX + _ANOTHER_REVISION)
        session.memory["hand_over_is_due"] = ""
        if event.asks_again:
            dialogs.show(session, event, dialogs.second_approval())
        arguments = {**event.input, "plan": approved} if "plan" in event.input else event.input
        return Answer(approved=True, input=arguments, context=_news(outcome))
    return Answer(block=_news(outcome) or f"{_still_waiting(outcome)} {_NOTHING_IS_WRONG} {END_TURN}")


def _plan_file(session: Session, event: Event) -> str:
    """The file that the client will read after approval. Only one in a plans folder may be written back."""
    if not event.plan_file:
        return session.memory["plan_file"]
    folder, name = os.path.split(event.plan_file)
    path = os.path.join(places.real_path(folder, event.cwd), name)
    return path if event.is_plan_file(path) else ""


def after_plan_call(session: Session, event: Event) -> Answer:
    outcome = session.report("state")
    # The others show the link when the turn has ended.
    shows_link = outcome.get("waiting") and event.shows_link_early and event.own_tool != "plan_status"
    due = _left_in_plan_mode(session)
    return Answer(context=due and PREFIX + due, notice=waking.waiting_at(outcome["waiting_at"]) if shows_link else "")


def _left_in_plan_mode(session: Session) -> str:
    """The approval came after the hand-over had ended."""
    if not (session.executing and session.memory["hand_over_is_due"]):
        return ""
    session.memory["hand_over_is_due"] = ""
    return _HAND_OVER_AGAIN if plan_files.approved_text(session) else ""


def _submit(session: Session, path: str, markdown: str) -> Outcome:
    session.hold()
    submitted = session.report("plan", markdown=markdown)
    plan_files.note_handed_over(session, submitted, path, markdown)
    return submitted


def _outcome(session: Session, event: Event, asked: dict[str, Any], seconds: float | None = None) -> Outcome:
    """The server's news for the model, once no decision is pending or the wait is over.

    It is empty if the conversation is cleared meanwhile: the decision is for the one that took over.
    """
    if not (outcome := _look(session, asked)).get("waiting"):
        return outcome
    event.show(waking.waiting_at(outcome["waiting_at"]))
    watching.keep_looking(session)
    return listening.listen(
        lambda seconds: _look(session, asked, seconds),
        lambda outcome: outcome.get("waiting"),
        lambda: lineage.is_gone(session.memory) or event.is_interrupted(),
        seconds=seconds,
    )


def _stay(session: Session, event: Event, asked: dict[str, Any]) -> Outcome:
    """This hook holds nothing up, so it is its own waiter."""
    if not event.was_interrupted and (outcome := _look(session, asked)).get("news"):
        return outcome
    if (outcome := session.report("state")).get("waiting"):
        event.show(waking.waiting_at(outcome["waiting_at"]))
    return _look(session, {**asked, "asking": False}) if waking.should_wake(event) else {}


def _look(session: Session, asked: dict[str, Any], seconds: float = 0) -> Outcome:
    outcome = session.report("news", **asked, wait=seconds)
    if outcome.get("news"):
        session.memory["told"] = str(outcome.get("told"))
    return outcome


def _news(outcome: Outcome) -> str:
    return f"{PREFIX}{outcome['news']}" if outcome.get("news") else ""


def _still_waiting(outcome: Outcome) -> str:
    if not outcome.get("waiting"):
        return ""
    return f"{PREFIX}Still waiting for a person to decide at {outcome.get('waiting_at')} ."
