"""Approved against delivered, as Markdown for a pull request's description."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime

from tidepool.protocol.hidden import visible
from workplans.delivery.report import Delivery, how_it_changed
from workplans.models import Deviation, FileChange, PlanStep

# Code spans are stepped over. So that a code host links, notifies and closes nothing, the second group becomes one.
_ACTIVE = re.compile(r"(?<!`)(`[^`]+`)(?!`)|((?<!\w)@[\w/-]+|#\d+)|([\\`*_\[\]<>&|~#$]|^[-+=]|(?<=\d)[.)](?= ))")
_TICKS = re.compile(r"`+")
_EVIDENCE: dict[str, str] = {
    PlanStep.Evidence.OBSERVED: "observed",
    PlanStep.Evidence.FAILED: "**failed** when last seen to run",
    PlanStep.Evidence.REPORTED: "only reported by the agent",
}


def write(delivery: Delivery) -> str:
    plan = delivery.plan
    sections = [
        f"# {_text(plan.goal)}",
        _text(plan.outcome),
        _provenance(delivery),
        _section("Exceptions", _exceptions(delivery)) or "## Exceptions\n\nNone.",
        _section(f"Steps ({plan.steps_done} of {plan.steps_total} done)", map(_step, delivery.steps)),
        _section("Files changed", map(_change, delivery.changes)),
        "" if plan.checkout_watched else "No hook watched the checkout, so other files may have changed too.",
    ]
    return "\n\n".join(filter(None, sections)) + "\n"


def _provenance(delivery: Delivery) -> str:
    plan, approval = delivery.plan, delivery.approval
    guard = plan.guard if plan.gated or plan.breached else "advisory: its writes were not gated"
    words = (
        f"[Plan {plan.key}]({plan.url}) by {_code(plan.agent.name)} is {plan.get_status_display().lower()} ({guard})."
    )
    if approval is None:
        return f"{words} It has not been approved."
    who = _who(approval.by, approval.user_said, approval.at)
    return f"{words} Revision {approval.revision} was approved{who}.{_note(approval.note)}"


def _exceptions(delivery: Delivery) -> Iterator[str]:
    for breach in delivery.breaches:
        yield f"- **{breach.get_kind_display()}**: {_text(breach.description)}"
    if delivery.may_have_gone_on:
        yield "- **Not known**: a cleared conversation may have gone on with this plan, and its work was not followed"
    for step in delivery.failed:
        said = _code(step.verification_result)
        yield f"- **Failed check**, step {step.number}: {_code(step.verification)} failed, but the agent said {said}"
    for step in delivery.undone:
        label = "Skipped" if step.status == PlanStep.Status.SKIPPED else "Not done"
        yield f"- **{label}**, step {step.number}: {_text(step.description)}"
    for deviation in delivery.unplanned:
        yield f"- **Unplanned file**: {_code(deviation.files[0])} {how_it_changed(deviation)}"
    for path in delivery.untouched:
        yield f"- **Untouched file**: {_code(path)}"
    yield from map(_modification, delivery.modifications)
    for deviation in delivery.admitted:
        yield f"- **Reported by the agent**: {_text(deviation.description)}"
    if delivery.reported:
        numbers = ", ".join(str(step.number) for step in delivery.reported)
        yield f"- **Only the agent's word** for step{'s' * (len(delivery.reported) > 1)} {numbers}"


def _modification(change: Deviation) -> str:
    who = _who(change.decided_by, change.user_said, change.decided_at) if change.decided_at else ""
    return (
        f"- **Change to step {change.step_number} {change.status}**{who}.{_note(change.note)}\n"
        f"  - Before: {_text(change.before['description'])}\n"
        f"  - Asked for: {_text(change.description)}\n"
        f"  - Reason: {_text(change.reason)}"
    )


def _step(step: PlanStep) -> str:
    done = step.status == PlanStep.Status.COMPLETED
    line = f"- [{'x' if done else ' '}] Step {step.number}: {_text(step.description)}"
    if not done:
        return f"{line} ({step.status})"
    command = f"{_code(step.verification)} → " if step.verification.strip() else ""
    return f"{line}\n  - {command}{_code(step.verification_result)} ({_EVIDENCE[step.evidence]})"


def _change(change: FileChange) -> str:
    counted = change.lines_added is not None
    return f"- {_code(change.path)}" + (f" +{change.lines_added} −{change.lines_removed or 0}" if counted else "")


def _section(title: str, items: Iterable[str]) -> str:
    listed = "\n".join(items)
    return listed and f"## {title}\n\n{listed}"


def _who(name: str, user_said: str, at: datetime) -> str:
    route = f", relayed by the agent (“{_text(user_said)}”)," if user_said else f" by {_code(name)}"
    return f"{route} on {at:%Y-%m-%d %H:%M} UTC"


def _note(note: str) -> str:
    return f" Note: “{_text(note)}”" if note.strip() else ""


def _text(text: str) -> str:
    return _ACTIVE.sub(lambda found: found[1] or (f" `{found[2]}` " if found[2] else f"\\{found[3]}"), _line(text))


def _code(text: str) -> str:
    text = _line(text)
    ticks = "`" * (1 + max(map(len, _TICKS.findall(text)), default=0))
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def _line(text: str) -> str:
    return " ".join(visible(text).split())
