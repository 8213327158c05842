"""Telling the inbox of a dialog in the terminal, and bringing back an answer where the client takes the first."""

from __future__ import annotations

import os

from tidepool.hooks import lineage
from tidepool.hooks.events import PREFIX, Answer, Dialog
from tidepool.hooks.memory import checksum
from tidepool.protocol import limits, quick_json
from tidepool.protocol.failures import Outage, Refused

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tidepool.hooks.events import Event
    from tidepool.hooks.session import Session

# Starts the name of a fact for each dialog that is shown. Its value says whose events end the dialog.
_SHOWN = "dialog-"
_MAIN, _NOBODY = "main", "nobody"


def second_approval() -> Dialog:
    return Dialog("approval", [("Go ahead with the plan?", [], False)])


def at_dialog(session: Session, event: Event) -> Answer:
    dialog = event.dialog
    if dialog is None or not (name := show(session, event, dialog)) or not event.awaits_answers:
        return Answer()
    from tidepool.hooks import listening

    try:
        outcome = listening.listen(
            lambda seconds: session.post("hook", {"event": "answers", "dialogs": [name], "wait": seconds}),
            lambda outcome: outcome.get("waiting"),
            lambda: not session.memory[_SHOWN + name] or event.is_interrupted() or lineage.is_gone(session.memory),
            outage_seconds=limits.HOOK_WAIT_SECONDS,
        )
    except (Outage, Refused):
        return Answer()
    if not outcome.get("answers"):
        _close(session, [name])
        return Answer()
    asked = zip(dialog.questions, outcome["answers"], strict=True)
    answers = [_chosen(options, given, multiple) for (_, options, multiple), given in asked]
    # The terminal may have been first. Only the tool's result will tell.
    session.memory["answered"] = quick_json.dumps([[", ".join(each) for each in answers], outcome["receipt"]])
    return Answer(answers=answers)


def show(session: Session, event: Event, dialog: Dialog) -> str:
    """Returns its name, or nothing if the server could not be told. That must not disturb the terminal."""
    name = checksum(dialog.id) if dialog.id else os.urandom(8).hex()
    questions = [
        {
            "text": excerpt(text, limits.DIALOG_CHARACTERS if dialog.kind == "question" else limits.LABEL_CHARACTERS),
            "options": [_label(option) for option in options[: limits.OPTIONS]],
            "multiple": multiple,
        }
        for text, options, multiple in dialog.questions[: limits.OPEN_QUESTIONS]
    ]
    answerable = dialog.answerable and len(questions) == len(dialog.questions)
    # A client that names its dialogs also says when each ends, and its other calls may go on meanwhile.
    session.memory[_SHOWN + name] = _NOBODY if dialog.id else event.subagent or _MAIN
    shown = {"id": name, "kind": dialog.kind, "questions": questions, "answerable": answerable}
    try:
        session.post("hook", {"event": "dialog", "dialog": shown})
    except (Outage, Refused):
        return ""
    if not session.memory[_SHOWN + name]:  # it was answered while the server was being told
        _close(session, [name])
        return ""
    return name


def go_on(session: Session, event: Event) -> None:
    """Clients say nothing when a dialog is dismissed, so it counts as over at the next event."""
    if event.kind == "dialog":
        return
    ended = (_MAIN, _NOBODY) if event.kind == "stop" else (event.subagent or _MAIN,)
    names = [
        name
        for name in (fact.removeprefix(_SHOWN) for fact in session.memory.facts(_SHOWN))
        if event.kind in ("start", "prompt", "end")
        or session.memory[_SHOWN + name] in ended
        or (event.ends_dialog and name == checksum(event.ends_dialog))
    ]
    if event.ended_at:  # by now the next call may have a dialog of its own
        names = [name for name in names if session.memory.time_of(_SHOWN + name) <= event.ended_at]
    if names:
        _close(session, names)


def after_question(session: Session, event: Event) -> Answer:
    """An answer from the inbox is delivered if it is the tool's result. Otherwise the model is told of it now."""
    sent, receipt = quick_json.loads(session.memory["answered"] or "[null, []]")
    session.memory.drop("answered")
    if sent == event.answers and receipt:
        session.post("delivered", {"receipt": receipt})
    news = session.report("went_on", brief=True).get("news")
    return Answer(context=f"{PREFIX}{news}" if news else "")


def excerpt(text: str, length: int) -> str:
    """Masked before it is cut, since half a secret no longer looks like one."""
    from tidepool.protocol.secrets import mask_secrets

    masked = mask_secrets(text[: length + 20_000]).strip()
    return masked if len(masked) <= length else masked[: length - 1] + "…"


def _close(session: Session, names: list[str]) -> None:
    for name in names:
        session.memory.drop(_SHOWN + name)
    try:
        session.post("hook", {"event": "went_on", "dialogs": names[:100]})
    except Outage:
        for name in names:  # the next event tries again
            session.memory[_SHOWN + name] = _MAIN
    except Refused:
        pass


def _label(option: str) -> str:
    return " ".join(excerpt(option, limits.LABEL_CHARACTERS).split())


def _chosen(options: list[str], answer: str, multiple: bool) -> list[str]:
    """The client's own labels, then any words of the person's."""
    labels = {_label(option): option for option in options}
    parts = answer.splitlines() if multiple else [answer]
    words = "\n".join(part for part in parts if part.strip() not in labels).strip()
    return [labels[part.strip()] for part in parts if part.strip() in labels] + ([words] if words else [])
