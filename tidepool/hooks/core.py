"""What each event leads to, the same for every client."""

from __future__ import annotations

from tidepool.hooks import gating, memory, reporting, waiting
from tidepool.hooks.deadline import within
from tidepool.hooks.events import PREFIX, Answer, Event
from tidepool.hooks.server import Outage, Refused, TokenRefused
from tidepool.hooks.session import Session

# A request, and a look at the checkout, with time to spare.
WORKING_SECONDS = 25


def handle(event: Event) -> Answer:
    may_wait = event.kind == "stop" or event.plan is not None
    seconds = WORKING_SECONDS + (waiting.longest_wait() + waiting.ROUND_SECONDS if may_wait else 0)
    return within(seconds, lambda: _handle(event))


def _handle(event: Event) -> Answer:
    session = Session.of(event)
    if session is None:
        return Answer()
    try:
        return _HANDLERS[event.kind](session, event)
    except Outage as outage:
        problem = (
            f"The server at {session.url} gives no answer ({outage}), and until it does this session can "
            "only use read tools. Ask the user to start it, or to run `tidepool doctor`."
        )
        held = session.held or event.plan is not None
        answer = gating.unasked(session, event, problem if held else "")
        answer.notice = session.outage_notice(outage)
        return answer
    except TokenRefused as refusal:
        problem = (
            f"The server at {session.url} refused this agent's token, so writes are refused. {refusal} "
            "Ask the user to get a new one (`tidepool agent rotate NAME`) and to run `tidepool connect` "
            "again in the project's folder, with it in TIDEPOOL_TOKEN."
        )
    except Refused as refusal:
        problem = str(refusal)
    answer = gating.unasked(session, event, problem)
    if event.kind != "before":
        answer.notice = PREFIX + problem
    return answer


def _at_start(session: Session, event: Event) -> Answer:
    memory.forget_the_old()
    return Answer(context=PREFIX + str(session.report("start").get("briefing")))


def _at_prompt(session: Session, event: Event) -> Answer:
    answer = session.report("prompt", brief=event.wants_briefing)
    told = answer.get("briefing") or answer.get("news")
    return Answer(context=f"{PREFIX}{told}" if told else "")


def _before_tool(session: Session, event: Event) -> Answer:
    if event.plan is not None:
        return waiting.hand_over(session, event)
    return gating.ask(session, event)


def _after_tool(session: Session, event: Event) -> Answer:
    if waiting.is_plan_call(event):
        return waiting.after_plan_call(session)
    return reporting.report_call(session, event)


_HANDLERS = {
    "start": _at_start,
    "prompt": _at_prompt,
    "before": _before_tool,
    "after": _after_tool,
    "stop": waiting.at_stop,
}
