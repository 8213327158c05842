"""A report's exceptions, and what it does not know, in the words that the page, the download and the API all use."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from tidepool.protocol import statuses
from tidepool.protocol.clients import NAMES, describe
from workplans.delivery import diff, weakened_tests
from workplans.delivery.report import Delivery
from workplans.evidence import checks
from workplans.evidence.checks import Check
from workplans.models import Decision, Deviation, PlanStep
from workplans.sessions import tracking
from workplans.support.paths import is_outside
from workplans.support.text import shortened

_MOST_OF_A_KIND = 50
_MOST_IN_A_SENTENCE = 20
_HOW_CHANGED = {"added": "was created", "modified": "was changed", "deleted": "was deleted", "renamed": "was renamed"}
_WHERE = {"outside": " It is outside the project.", "ignored": " It is ignored by git."}


class Part(NamedTuple):
    """A piece of a sentence. Only `words` are Tidepool's own."""

    form: Literal["words", "text", "code", "quote", "step"]
    text: str


@dataclass(frozen=True)
class Finding:
    kind: str
    title: str
    parts: list[Part]
    is_bad: bool = False
    deviation: Deviation | None = None

    @property
    def text(self) -> str:
        return "".join(f"“{text}”" if form == "quote" else text for form, text in self.parts)

    @property
    def step_id(self) -> int | None:
        """The step that it is about, if there is just one."""
        steps = [int(text.rpartition(" ")[2]) for form, text in self.parts if form == "step"]
        return steps[0] if len(steps) == 1 else None


Piece = str | Part | list[Part]


def of(delivery: Delivery) -> list[Finding]:
    """The gravest first. The list is empty only if all was seen, and nothing departs from the plan."""
    kinds = (
        _cancelled,
        _breaches,
        _failed,
        _changed_afterwards,
        _weakened,
        _undone,
        _unplanned,
        _untouched,
        _modified,
        _admitted,
        _unproven,
        _unknown,
    )
    return [
        finding
        for kind in (kinds if delivery.plan.approved_at else kinds[:2])
        for finding in _at_most(list(kind(delivery)))
    ]


def alarms(delivery: Delivery) -> list[Finding]:
    """Those that a person must know of before accepting, and can't see in the code."""
    return [finding for kind in (_breaches, _failed, _changed_afterwards) for finding in _at_most(list(kind(delivery)))]


def _at_most(found: list[Finding]) -> list[Finding]:
    if len(found) <= _MOST_OF_A_KIND:
        return found
    more = _finding(found[-1].kind, "And more", f"There are {len(found) - _MOST_OF_A_KIND:,} more like these.")
    return [*found[:_MOST_OF_A_KIND], more]


def _cancelled(delivery: Delivery) -> Iterator[Finding]:
    for decision in delivery.decided(Decision.Kind.CANCEL):
        why = _sentence(": ", Part("quote", decision.note)) if decision.note.strip() else ", and gave no reason."
        yield _finding("cancelled", "Cancelled", Part("text", decision.by), " cancelled the plan", why)


def _breaches(delivery: Delivery) -> Iterator[Finding]:
    for breach in delivery.deviations:
        if breach.is_breach:
            yield Finding("breach", breach.get_kind_display(), [Part("text", breach.description)], True, breach)


def _failed(delivery: Delivery) -> Iterator[Finding]:
    in_doubt: dict[str, list[Check]] = {}
    for check in delivery.checks:
        if check.failure is None:
            continue
        if check.is_in_doubt:
            in_doubt.setdefault(check.failure.command.strip(), []).append(check)
            continue
        as_run = check.failure.command.strip()
        how = _sentence(", as ", Part("code", as_run)) if as_run != check.command.strip("` ") else []
        claims = [step.verification_result for step in check.steps if step.evidence == PlanStep.Evidence.FAILED]
        claim = _sentence(" The agent said ", Part("quote", claims[-1]), ".") if claims else []
        failed = _sentence(_named(check), " failed the last time it ran", how, ".")
        if check.evidence == PlanStep.Evidence.FAILED:
            yield Finding("failed_check", "Failed check", _sentence(failed, claim), is_bad=True)
        else:
            since = " Files have changed since, and no later run was seen."
            yield Finding("earlier_failure", "Failed earlier", _sentence(failed, since, claim), is_bad=True)
    for line, suspects in in_doubt.items():
        which = _codes([check.command for check in suspects])
        parts = _sentence(Part("code", line), " failed, and nothing shows which check in it did. Not known: ", which)
        yield Finding("failed_line", "A check failed", _sentence(parts, "."), is_bad=True)


def _changed_afterwards(delivery: Delivery) -> Iterator[Finding]:
    """An agent with no hook may send its diff only after it has completed the plan."""
    if not delivery.diff.posted and (paths := diff.changed_after_completion(delivery.plan)):
        words = " changed after the agent had completed the plan. The diff includes that."
        yield _finding("changed_afterwards", "Changed later", _codes(paths), words)


def _weakened(delivery: Delivery) -> Iterator[Finding]:
    for weakening in weakened_tests.among(delivery.diff.files):
        path, text = Part("code", weakening.path), Part("code", shortened(weakening.text))
        what = (
            _sentence(" lost " if weakening.kind == "deleted" else " gained ", text) if weakening.text else " is gone"
        )
        yield _finding("weakened_test", weakening.label, path, what, ".")


def _undone(delivery: Delivery) -> Iterator[Finding]:
    for step in () if delivery.plan.is_open else delivery.steps:
        if step.status == PlanStep.Status.COMPLETED:
            continue
        named = _sentence(
            Part("step", f"Step {step.number}"), " (", Part("text", shortened(step.description.rstrip(". "))), ")"
        )
        if step.number in delivery.unreported:
            yield _finding("unreported_step", "Not reported", named, " was not reported; its files changed.")
        elif step.status == PlanStep.Status.PENDING:
            yield _finding("open_step", "Not done", named, " was still open.")
        elif not step.files and delivery.diff.files:
            words = " was not reported. It names no files, so whether it was done is not known."
            yield _finding("unreported_step", "Not reported", named, words)
        else:
            yield _finding("skipped_step", "Skipped", named, " was not reported as done.")


def _unplanned(delivery: Delivery) -> Iterator[Finding]:
    files = {path: file for file in delivery.diff.files if file.planned is False for path in file.row.paths}
    deviations = {each.files[0]: each for each in delivery.of_kind(Deviation.Kind.UNPLANNED_FILE)}
    for path in delivery.unplanned:
        file = files[path]
        how = _sentence(_HOW_CHANGED[file.status] if file.row.status or file.added is not None else "was written")
        if file.old_path:
            is_new = path == file.path
            how += _sentence(" from " if is_new else " to ", Part("code", file.old_path if is_new else file.path))
        where = _WHERE.get("outside" if is_outside(path) else file.withheld, "")
        parts = _sentence(Part("code", path), " ", how, ", and the plan does not name it.", where)
        yield Finding("unplanned_file", "Unplanned file", parts, deviation=deviations.get(path))
    for path in delivery.asked_for:
        parts = _sentence("The agent asked to write ", Part("code", path), ", and the plan does not name it.")
        yield Finding("unplanned_file", "Unplanned file", parts, deviation=deviations[path])


def _untouched(delivery: Delivery) -> Iterator[Finding]:
    if paths := delivery.untouched:
        verb = "is" if len(paths) == 1 else "are"
        yield _finding("untouched", "Untouched", _codes(paths), f" {verb} in the plan, but no change was seen there.")


def _modified(delivery: Delivery) -> Iterator[Finding]:
    for change in delivery.of_kind(Deviation.Kind.MODIFICATION):
        if change.status != Deviation.Status.PENDING:
            who = _sentence(" by ", Part("text", change.who_decided)) if change.decided_at else []
            route = " in conversation, relayed by the agent" if change.user_said else who
            step = Part("step", f"step {change.step_number}")
            parts = _sentence("A change to ", step, f" was {change.status}", route, ".")
            yield Finding("modification", f"Change {change.status}", parts, deviation=change)


def _admitted(delivery: Delivery) -> Iterator[Finding]:
    for remark in delivery.of_kind(Deviation.Kind.REPORTED):
        yield Finding("reported", "The agent notes", [Part("text", remark.description)], deviation=remark)


def _unproven(delivery: Delivery) -> Iterator[Finding]:
    """While the plan runs, a check that is out of date or belongs to an open step may still be run."""
    is_over = not delivery.plan.is_open
    unproven = [
        check for check in delivery.checks if check.evidence == PlanStep.Evidence.REPORTED and not check.failure
    ]
    if is_over and (stale := [check.command for check in unproven if check.earlier]):
        yield _finding("outdated_check", "Out of date", _codes(stale), " passed, but files changed afterwards.")
    unseen = [check for check in unproven if not check.earlier]
    done = [step for step in delivery.steps if step.status == PlanStep.Status.COMPLETED]
    claimed = {step.number for check in unseen for step in check.steps}
    # The whole plan's checks speak for the steps that have none of their own.
    has_own = bool(checks.own(delivery.plan))
    if steps := [step for step in done if step.number in claimed or not (step.verification.strip() or has_own)]:
        yield _finding("only_reported", "Only reported", "There is only the agent’s word for ", _steps(steps), ".")
    never_run = [check.command for check in unseen if not any(step.completed_at for step in check.steps)]
    if delivery.plan.status == statuses.COMPLETED and never_run:
        yield _finding("unseen_check", "Not seen to run", "No result of ", _codes(never_run), " was seen.")
    elif delivery.plan.status == statuses.COMPLETED and not delivery.checks and not done:
        yield _finding("unseen_check", "No checks", "The plan names no command that would show that it worked.")


def _unknown(delivery: Delivery) -> Iterator[Finding]:
    plan = delivery.plan
    reasons: list[Piece] = [Part("text", sentence) for sentence in delivery.diff.missing]
    if early := [step for step in delivery.steps if not step.settled]:
        words = " ended, so some changes may be listed under a later step."
        reasons.append(_sentence("The hook had not reported on every call when ", _steps(early), words))
    if delivery.diff.posted:
        reasons.append("The diff is the agent’s word: it sent it, and no hook saw the files.")
    if delivery.named is None:
        reasons.append("No files could be read out of this Markdown plan, so no change can be called unplanned.")
    if not plan.gated:
        reasons.append("The plan is advisory: its writes were not gated, so some may have come before the approval.")
    if reasons:
        yield _finding("not_known", "Not known", *[piece for reason in reasons for piece in (" ", reason)][1:])
    if successors := tracking.possible_successors(plan):
        client = describe(successors[0].client).title if successors[0].client in NAMES else "its client"
        words = (
            f"A conversation in this checkout was cleared, and {client} did not say which. If the new one went on "
            "with this plan, its work is missing here."
        )
        yield _finding("maybe_continued", "Not known", words)


def _named(check: Check) -> list[Part]:
    return _sentence(Part("code", check.command), _sentence(" (", _steps(check.steps), ")") if check.steps else [])


def _steps(steps: Sequence[PlanStep]) -> list[Part]:
    if len(steps) == 1:
        return [Part("step", f"step {steps[0].number}")]
    return _sentence("steps ", _listed([Part("step", str(step.number)) for step in steps]))


def _codes(texts: Sequence[str]) -> list[Part]:
    return _listed([Part("code", text) for text in texts])


def _listed(parts: list[Part]) -> list[Part]:
    if len(parts) > _MOST_IN_A_SENTENCE + 1:
        parts = [*parts[:_MOST_IN_A_SENTENCE], Part("words", f"{len(parts) - _MOST_IN_A_SENTENCE:,} more")]
    *first, last = parts
    return _sentence(*[piece for part in first for piece in (", ", part)][1:], " and " if first else "", last)


def _finding(kind: str, title: str, *pieces: Piece) -> Finding:
    return Finding(kind, title, _sentence(*pieces))


def _sentence(*pieces: Piece) -> list[Part]:
    parts = (Part("words", piece) if isinstance(piece, str) else piece for piece in pieces if piece)
    return [each for part in parts for each in (part if isinstance(part, list) else [part])]
