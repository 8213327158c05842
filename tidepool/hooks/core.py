"""What each event leads to, the same for every client.

The agent waits for the way from `handle` through `_before_tool`, so what that way does not need is imported late.
"""

from __future__ import annotations

from tidepool.hooks import (
    controls,
    dialogs,
    memory,
    places,
    plan_files,
    prompts,
    running,
    spool,
    verdicts,
    visits,
    watching,
)
from tidepool.hooks.changes import calls, tracking
from tidepool.hooks.deadline import within
from tidepool.hooks.events import PREFIX, Answer, Event
from tidepool.hooks.server import TokenRefused
from tidepool.hooks.session import Session
from tidepool.protocol import limits
from tidepool.protocol.clients import CLOSING_TOOLS
from tidepool.protocol.failures import Outage, Refused

# Enough for a request and a snapshot of the checkout.
WORKING_SECONDS = 25

_STARTS_A_HOLD = ("plan_enter", "plan_exit")
_STARTS_A_HOLD_BY_SHELL = ("tidepool submit", "tidepool call plan_enter")
_SENT_TOGETHER = (
    f"{PREFIX}This call was sent together with plan_step_complete, and could have run before that step had ended. "
    "Nothing is wrong with it, so make it again now."
)


def handle(event: Event) -> Answer:
    may_wait = event.kind == "stop" or event.plan is not None or event.awaits_answers
    seconds: float = WORKING_SECONDS
    if may_wait:
        from tidepool.hooks import listening

        seconds += listening.longest_wait() + limits.WAIT_SECONDS
    return within(seconds, lambda: _handle(event))


def _handle(event: Event) -> Answer:
    session = Session.of(event, follows=not event.ended_at)
    refusal = visits.objection(event, session)
    if session is None:
        return Answer(block=refusal)
    if event.kind in ("start", "prompt"):
        controls.start_turn(session.memory)
    dialogs.go_on(session, event)
    answer = Answer(block=refusal) if refusal else _answer(session, event)
    if event.kind == "prompt":  # after the report, which may still have had to send the one before
        prompts.keep(session.memory, event.prompt if session.shares_code else "")
    answer.once_printed = None if event.is_idle else session.note_printed
    if event.kind == "before":
        verdicts.note(session, event, verdicts.REFUSED if answer.block else verdicts.PASSED)
    if not answer.block and _leads_to_the_plan_file(session, event):
        _keep_to_the_approved(session, event, answer)
    if event.kind in ("before", "prompt", "stop") and not event.subagent:
        answer.notice = answer.notice or session.memory.take("notice")  # a worker's
    return answer


def _leads_to_the_plan_file(session: Session, event: Event) -> bool:
    """Whether the client or the model is about to read the file as the approved plan."""
    if event.kind == "start" or event.implements or event.plan is not None or event.plan_returned is not None:
        return event.kind != "stop"
    if event.kind != "before" or session.plan_mode or not (path := session.memory["handed_file"]):
        return False
    return places.real_path(path) in [places.real_path(read, event.cwd) for read in event.paths_read]


def _keep_to_the_approved(session: Session, event: Event, answer: Answer) -> None:
    try:
        said = plan_files.restore(session)
    except OSError as error:
        said = f"The plan file is not what was approved, and can't be put back ({error}). plan_status has the text."
        answer.block = PREFIX + said if event.kind == "before" else ""
    approved = plan_files.approved_text(session)
    if approved and event.plan_returned not in (None, approved):
        answer.plan = approved
    if said:
        answer.notice = f"{answer.notice} {PREFIX}{said}".lstrip()
        answer.context = f"{answer.context}\n\n{PREFIX}{said} Tell the user, and follow the approved text.".lstrip()


def _answer(session: Session, event: Event) -> Answer:
    try:
        with running.Ending(session, event):
            return _HANDLERS[event.kind](session, event)
    except Outage as outage:
        problem = (
            f"The server at {session.url} gives no answer ({outage}), and until it does this session can "
            "only use read tools. Ask the user to start it, or to run `tidepool doctor`."
        )
        held = session.held or session.plan_mode or event.plan is not None
        answer = _too_early(session, event) or _without_the_gate(session, event, problem if held else "")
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
    answer = _without_the_gate(session, event, problem)
    if event.kind != "before":
        answer.notice = PREFIX + problem
    return answer


def _at_start(session: Session, event: Event) -> Answer:
    memory.forget_the_old()
    spool.forget_the_old()
    for key in session.left_behind:
        session.post("hook", {"event": "end", "session": key})
    return Answer(context=PREFIX + str(session.report("start").get("briefing")))


def _at_prompt(session: Session, event: Event) -> Answer:
    answer = session.report("prompt", brief=event.wants_briefing or bool(event.implements), markdown=event.implements)
    if event.implements and answer.get("plan"):
        plan_files.note_handed_over(session, answer, event.plan_file, plan_files.read(event.plan_file))
        session.report("state")  # a reviewer may have edited that text
    verdicts.report_the_kept(session)
    told = answer.get("briefing") or answer.get("news")
    return Answer(context=f"{PREFIX}{told}{plan_files.unseen_edit(session)}" if told else "")


def _at_stop(session: Session, event: Event) -> Answer:
    from tidepool.hooks import waiting

    return waiting.at_stop(session, event)


def _at_end(session: Session, event: Event) -> Answer:
    if not event.makes_way:  # otherwise the next conversation says what became of this one
        session.report("end")
    return Answer()


def _before_tool(session: Session, event: Event) -> Answer:
    if event.plan is not None:
        from tidepool.hooks import waiting

        return waiting.hand_over(session, event)
    if event.plan_files:
        return _before_plan_file(session, event)
    if closes_work(event) and (advice := session.memory.take("advice")):
        return Answer(block=f"{PREFIX}{advice} To go on without that evidence, make this call again.")
    if tracking.follows_a_completion(session, event):
        return Answer(block=_SENT_TOGETHER)
    if event.own_tool == "plan_step_complete":
        running.step_is_ending(session, event)
    if refusal := session.gate(event, calls.name_of(event), unwatched=tracking.is_unwatched(session)):
        hint = event.hint if session.has_tools else visits.way_in(event, session.root)
        return Answer(block=f"{PREFIX}{refusal} {hint}".rstrip())
    if session.watches_protected:
        from tidepool.hooks import protected

        protected.before_command(session, event)
    if event.dialog:
        dialogs.show(session, event, event.dialog)
    try:
        if event.todos is not None:
            from tidepool.hooks import todos

            return todos.report(session, event)
        if closes_work(event) and not session.evident_writes:  # otherwise its own changes are still to come
            tracking.before_completing(session, event)
        if event.own_tool == "plan_complete" and running.would_overtake_a_step(session, event):
            return Answer(block=_SENT_TOGETHER)
        if session.tracked and not event.client.only_reads(event.tool, event.input):
            watching.before_writing(session)
            tracking.before_call(session, event)
    except Outage:
        return _too_early(session, event) or _passed(session, event)
    except Refused:
        pass  # the gate has answered, and a lost report does not change that
    return _passed(session, event)


def _too_early(session: Session, event: Event) -> Answer | None:
    """A server that is starting may take the call itself, and would close the work without its last changes."""
    if event.kind != "before" or event.own_tool not in CLOSING_TOOLS or not session.executing:
        return None
    return Answer(
        block=f"{PREFIX}The server at {session.url} gives no answer, so it lacks your latest changes. "
        "Make this call again once it is back. If that takes long, tell the user."
    )


def closes_work(event: Event) -> bool:
    """Whether the call completes a step or the plan, as a tool, through the command or through REST."""
    spellings = (f"{door}{tool}" for door in ("call ", "tools/") for tool in CLOSING_TOOLS)
    return event.own_tool in CLOSING_TOOLS or any(spelling in event.command for spelling in spellings)


def _before_plan_file(session: Session, event: Event) -> Answer:
    """The last chance to show a link before the hand-over waits, though the plan has none of its own yet."""
    answer = _passed(session, event)
    if event.shows_link_early:
        answer.notice = f"{PREFIX}Once this plan is handed over, it waits for a person at {session.url}/ ."
    return answer


def _without_the_gate(session: Session, event: Event, problem: str) -> Answer:
    """The answer when the server gave none. If there is a `problem`, calls that could write are refused with it."""
    if event.kind != "before":
        return Answer()
    if problem and (
        event.plan is not None or not (event.client.only_reads(event.tool, event.input) or event.plan_files)
    ):
        return Answer(block=PREFIX + problem)
    if refusal := controls.objection(event, session.root) or session.protected_in_outage(event):
        return Answer(block=PREFIX + refusal)
    return _passed(session, event)


def _passed(session: Session, event: Event) -> Answer:
    tool, words = event.own_tool, " ".join(event.command.split())
    if tool in _STARTS_A_HOLD or any(command in words for command in _STARTS_A_HOLD_BY_SHELL):
        session.hold()
    running.started(session, event)
    spool.prepare()
    for path in event.plan_files:
        session.memory["plan_file"] = path
        plan_files.release(session, path)
    if tool and session.key:
        return Answer(input={**event.input, "session": session.key})
    return Answer(input=event.input if event.redirected else None)


def _after_tool(session: Session, event: Event) -> Answer:
    if event.task is not None or event.todos is not None:  # some lists can be read only once they have changed
        from tidepool.hooks import todos

        return todos.report(session, event)
    from tidepool.hooks import reporting, waiting

    if event.own_tool == "plan_step_complete":
        running.step_has_ended(session, event)
    if event.own_tool.startswith("plan_"):
        return waiting.after_plan_call(session, event)
    if event.plan_files:
        verdicts.use_up(session, event, verdicts.of(session, event))
        return Answer()
    if event.tool == event.client.question_tool:
        return dialogs.after_question(session, event)
    if event.command and session.protected:
        from tidepool.hooks import protected

        protected.after_command(session, event)
    return reporting.report_call(session, event)


_HANDLERS = {
    "start": _at_start,
    "prompt": _at_prompt,
    "before": _before_tool,
    "after": _after_tool,
    "dialog": dialogs.at_dialog,
    "went_on": lambda session, event: Answer(),
    "stop": _at_stop,
    "end": _at_end,
}
