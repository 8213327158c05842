"""A plan's events, in words."""

from collections import defaultdict
from dataclasses import dataclass

from workplans.events import call_texts, updates
from workplans.models import CallText, Decision, Event, Plan
from workplans.support.text import shortened

_LATEST = 30
_MOST = 3000

# An action's icon, and what its actor did. The fields are the event's details.
_WORDING = {
    "plan.entered": ("search", "started planning"),
    "plan.rescoped": ("search", "changed the scope"),
    "plan.goal_replaced": ("edit", "changed the goal"),
    "plan.joined": ("agent", "took the plan up in another session"),
    "plan.continued": ("agent", "continued the plan in a new conversation"),
    "plan.maybe_continued": ("agent", "began a conversation that may continue this plan"),
    "plan.left": ("agent", "left the plan for other work"),
    "plan.handed_over": ("agent", "handed the plan to {to}"),
    "session.ended": ("terminal", "closed its conversation"),
    "plan.submitted": ("file", "submitted revision {revision}"),
    "plan.approved": ("check", "approved revision {revision}"),
    "plan.approval_given": ("check", "said yes to revision {revision}, which needed more"),
    "plan.changes_requested": ("edit", "requested changes to revision {revision}"),
    "plan.rejected": ("cross", "rejected revision {revision}"),
    "plan.paused": ("pause", "paused the plan"),
    "plan.resumed": ("play", "resumed the plan"),
    "plan.cancelled": ("cross", "cancelled the plan"),
    "plan.accepted": ("check", "accepted the result"),
    "plan.sent_back": ("edit", "sent the result back"),
    "plan.patches_deleted": ("file", "deleted the code of the changes, and kept their digest"),
    "plan.collected": ("inbox", "received what people had said"),
    "plan.completed": ("check", "completed the plan"),
    "plan.self_decision_refused": ("shield", "tried to decide its own plan with {tool}, and was refused"),
    "comment.added": ("comment", "commented"),
    "comment.edited": ("comment", "edited a comment"),
    "comment.deleted": ("comment", "deleted a comment"),
    "comment.replied": ("comment", "replied to a comment"),
    "question.asked": ("comment", "asked a question"),
    "question.answered": ("comment", "answered a question"),
    "question.withdrawn": ("cross", "closed a question that nobody had answered"),
    "terminal.asked": ("terminal", "asked the user in its terminal"),
    "plan.edited": ("edit", "edited the plan, which made revision {revision}"),
    "step.completed": ("check", "completed step {step_id} ({evidence})"),
    "modification.requested": ("edit", "asked to change step {step_id}"),
    "modification.approved": ("check", "approved the change to step {step_id}"),
    "modification.approval_given": ("check", "said yes to the change to step {step_id}, which needed more"),
    "modification.rejected": ("cross", "rejected the change to step {step_id}"),
    "modification.withdrawn": ("cross", "withdrew the change to step {step_id}"),
    "command.tried": ("terminal", "ran {command}"),
    "command.observed": ("terminal", "ran {command}"),
    "file.changed": ("file", "changed files"),
    "file.unplanned": ("warning", "changed files that the plan does not name"),
    "file.unplanned_withdrawn": ("check", "left fewer files outside the plan"),
    "file.changed_while_held": ("warning", "saw the plan’s files change while it waited"),
    "file.protected_changed": ("warning", "changed a protected path without the approval that it needs"),
    "gate.bypassed": ("warning", "ran a call that the gate had not passed: {target}"),
    "secret.struck": ("shield", "struck out a secret: {why}"),
    "gate.refused": ("shield", "was refused a call of {tool}"),
}


@dataclass(frozen=True, slots=True)
class Entry:
    event: Event
    icon: str
    words: str


@dataclass(frozen=True)
class Timeline:
    entries: list[Entry]
    has_earlier: bool


def of(plan: Plan, *, whole: bool) -> Timeline:
    most = _MOST if whole else _LATEST
    told = plan.events.exclude(action__in=["plan.taken_over", "plan.released", "terminal.went_on"])
    events = list(told.exclude(action__endswith=updates.SUFFIX).order_by("-pk")[: most + 1])
    texts = call_texts.of(events)
    return Timeline([_entry(event, texts.get(event.pk)) for event in reversed(events[:most])], len(events) > most)


def _entry(event: Event, text: CallText | None) -> Entry:
    icon, wording = _WORDING.get(event.action, ("dot", event.action.replace(".", " ").replace("_", " ")))
    fuller = {"command": text.command, "target": text.command} if text else {}
    words = shortened(wording.format_map(defaultdict(str, event.data | fuller, revision=event.revision)))
    if event.data.get("succeeded") is False:
        words += ", which failed"
    if event.data.get("how") == "asked for":
        words = "asked to write files that the plan does not name"
    elif event.via == Decision.EXPIRY:
        words = "paused the plan, because its approval had expired"
    elif event.action == "modification.withdrawn" and event.actor_kind != "agent":
        words = f"ended the plan, which closed the request to change step {event.data['step_id']}"
    elif event.action == "file.changed" and not event.data["files"] and not event.data.get("restored"):
        words = "could not see every change" if event.data.get("missing") else "reported the state of its checkout"
    return Entry(event, icon, f"passed on that a person {words}" if event.data.get("user_said") else words)
