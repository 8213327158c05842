"""The report as a pull request's description: why, what, risks, checks, exceptions, and who decided."""

import ipaddress
import re
from collections.abc import Callable, Iterable, Iterator
from urllib.parse import urlsplit

from tidepool.protocol import statuses
from tidepool.protocol.hidden import visible
from workplans.delivery import findings
from workplans.delivery.diff import File
from workplans.delivery.findings import Finding
from workplans.delivery.report import Delivery
from workplans.evidence.checks import Check
from workplans.markdown.reader import read_plan
from workplans.models import Decision, Deviation, PlanStep
from workplans.plans import revisions
from workplans.plans.content import remark_text
from workplans.support.text import shortened

# Code spans are stepped over. So that a code host links, notifies and closes nothing, the second group becomes one.
_ACTIVE = re.compile(
    r"(?<!`)(`[^`]+`)(?!`)|((?:(?<!\w)@[\w/-]+|#\d+)(?:@[\w/-]+|#\d+)*)"
    r"|([\\`*\[\]<>&|~#$]|(?<![^\W_])_|_(?![^\W_])|^[-+=])"
)
_LIST_NUMBER = re.compile(r"^(\d+)(?=[.)](?: |$))")
_TICKS = re.compile(r"`+")
_BULLET = re.compile(r"\s*[-*•] +(?=\S)")
_MOST_FILES = 100
_LONGEST_QUOTE = 1000
_FOLDED_FROM = 15
_DECIDED: dict[str, str] = {
    Decision.Kind.APPROVE: "Plan approved",
    Decision.Kind.SEND_BACK: "Result sent back",
    Decision.Kind.ACCEPT: "Result accepted",
    Decision.Kind.REJECT: "Plan rejected",
    Decision.Kind.CANCEL: "Plan cancelled",
}


def write(delivery: Delivery) -> str:
    plan = delivery.plan
    revision = revisions.current(plan)
    content = revision.content if revision else {}
    risks = read_plan(content["markdown"]).risks if content.get("markdown") else content.get("risks", [])
    found = findings.of(delivery)
    sections = [
        f"# {_text(plan.goal)}",
        _standing(delivery),
        _section("Why", _prose(content.get("summary", "")), _prose(content.get("approach", ""))),
        _section(
            "What changed" if plan.approved_at else "Steps", _prose(plan.outcome), _steps(delivery), _files(delivery)
        ),
        _section("Risks", _lines(f"- {_text(remark_text(risk))}" for risk in risks)),
        _section("Checks", _lines(map(_check, delivery.checks if plan.approved_at else ()))),
        _section("Exceptions", _lines(map(_finding, found)) or _no_exceptions(delivery)),
        _section("Review", _lines(_review(delivery))),
    ]
    return "\n\n".join(filter(None, sections)) + "\n"


def _standing(delivery: Delivery) -> str:
    plan = delivery.plan
    if not plan.approved_at:
        return "**This plan has not been approved.**"
    if plan.is_open:
        return f"**This plan is still {plan.status}, so the work is not finished.**"
    return "" if plan.status == statuses.COMPLETED else f"**This plan was {plan.status} before it was finished.**"


def _no_exceptions(delivery: Delivery) -> str:
    if not delivery.plan.approved_at:
        return ""
    return "None so far." if delivery.plan.is_open else "None. Nothing that was seen departs from the approved plan."


def _steps(delivery: Delivery) -> str:
    def line(step: PlanStep) -> str:
        if step.status == PlanStep.Status.COMPLETED:
            return _text(step.description)
        state = "not reported; its files changed" if step.number in delivery.unreported else "not reported as done"
        return _text(step.description) + (f" *({state})*" if delivery.plan.approved_at else "")

    # Exceptions name steps by their ids, which a numbered list could show only if they run from 1.
    is_numbered = all(step.number == place for place, step in enumerate(delivery.steps, 1))
    listed = _lines(
        f"{step.number}. {line(step)}" if is_numbered else f"- Step {step.number}: {line(step)}"
        for step in delivery.steps
    )
    return f"The approved steps:\n\n{listed}" if listed and delivery.plan.approved_at else listed


def _files(delivery: Delivery) -> str:
    files = delivery.diff.files
    if not files:
        return "No file changed." if delivery.plan.approved_at and delivery.diff.complete else ""
    least = "" if delivery.diff.complete else "At least "
    added, removed = delivery.lines_added, delivery.lines_removed
    counts = f" (+{added:,} −{removed:,})" if added or removed else ""
    heading = f"{least}{len(files):,} file{'s' * (len(files) > 1)} changed{counts}"
    more = [f"- and {len(files) - _MOST_FILES:,} more"] if len(files) > _MOST_FILES else []
    listed = _lines([*map(_file, files[:_MOST_FILES]), *more])
    if len(files) < _FOLDED_FROM:
        return f"{heading}:\n\n{listed}"
    return f"<details>\n<summary>{heading}</summary>\n\n{listed}\n\n</details>"


def _file(file: File) -> str:
    counts = f" +{file.added or 0} −{file.removed or 0}" if file.added or file.removed else ""
    notes = [
        {"added": "new", "deleted": "deleted", "renamed": f"was {_code(file.old_path)}"}.get(file.status),
        {"ignored": "ignored by git", "outside": "outside the project", "binary": "binary"}.get(file.withheld),
        "not in the plan" if file.planned is False else "",
    ]
    return f"- {_code(file.path)}{counts}" + (f" ({', '.join(filter(None, notes))})" if any(notes) else "")


def _check(check: Check) -> str:
    if check.evidence == PlanStep.Evidence.OBSERVED:
        before = {False: "failed before, passes now; ", True: "passed before too; ", None: ""}[check.before]
        result = f"{before}seen to pass on these changes"
    elif check.evidence == PlanStep.Evidence.FAILED:
        result = "**failed**"
    elif check.is_in_doubt:
        result = "not known, since it shared a line that **failed** with another check"
    elif check.earlier is not None:
        result = (
            f"{'passed' if check.earlier else '**failed**'} earlier, and was not seen to run after the last changes"
        )
    else:
        claims = [step.verification_result for step in check.steps if step.verification_result]
        result = "not seen to run" + (f"; the agent said {_quote(claims[-1])}" if claims else "")
    return f"- {_verification(check.command)}: {result}"


def _verification(text: str) -> str:
    """A command, or a sentence that has its commands in backticks already."""
    return _text(text) if "`" in text else _code(text)


def _finding(finding: Finding) -> str:
    forms: dict[str, Callable[[str], str]] = {"text": _text, "code": _code, "quote": _quote}
    words = "".join(forms.get(form, str)(text) for form, text in finding.parts)
    details = _modification(finding.deviation) if finding.kind == "modification" and finding.deviation else ()
    return "\n  - ".join([f"- **{finding.title}**: {words}", *details])


def _modification(change: Deviation) -> Iterator[str]:
    yield f"Reason: {_text(change.reason)}"
    before = change.before
    if before["description"] != change.description:
        yield f"Step: “{_text(before['description'])}” → “{_text(change.description)}”"
    if before["verification"] != change.verification:
        old, new = (_verification(text) if text else "none" for text in (before["verification"], change.verification))
        yield f"Check: {old} → {new}"
    for label, these, those in (("added", change.files, before["files"]), ("dropped", before["files"], change.files)):
        if paths := [path for path in these if path not in those]:
            yield f"Files {label}: {', '.join(map(_code, paths))}"
    if said := (change.note or change.user_said).strip():
        yield f"The reviewer said {_quote(said)}"


def _review(delivery: Delivery) -> Iterator[str]:
    plan = delivery.plan
    for decision in delivery.decisions:
        if what := _DECIDED.get(decision.kind):
            who = "in conversation, relayed by the agent," if decision.user_said else f"by {_text(decision.who)}"
            said = (decision.note or decision.user_said).strip()
            yield f"- {what} {who} on {decision.at:%Y-%m-%d}" + (f": {_quote(said)}" if said else ".")
    if plan.status == statuses.COMPLETED and plan.review != plan.Review.ACCEPTED:
        yield "- Nobody has accepted the result" + (" yet." if plan.review else ".")
    name = f"[plan {plan.key}]({plan.url})" if _is_shared(plan.url) else f"plan {_code(plan.key)}"
    yield f"- Written by the agent {_code(plan.agent.name)} under Tidepool {name}."


def _is_shared(url: str) -> bool:
    """Whether a link would lead anywhere for a reader on another machine."""
    host = urlsplit(url).hostname or ""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rpartition(".")[2] != "localhost"
    return not (address.is_loopback or address.is_unspecified)


def _section(title: str, *blocks: str) -> str:
    return "\n\n".join([f"## {title}", *filter(None, blocks)]) if any(blocks) else ""


def _lines(lines: Iterable[str]) -> str:
    return "\n".join(lines)


def _prose(text: str) -> str:
    """Paragraphs and bullets stay. All else is text."""
    paragraphs = ([line for line in part.splitlines() if line.strip()] for part in re.split(r"\n\s*\n", text))
    return "\n\n".join(
        _lines(f"- {_text(line[found.end() :])}" if (found := _BULLET.match(line)) else _text(line) for line in lines)
        for lines in paragraphs
        if lines
    )


def _text(text: str) -> str:
    return _LIST_NUMBER.sub(r"\1\\", " ".join(_ACTIVE.sub(_inert, _line(text)).split()))


def _inert(found: re.Match[str]) -> str:
    if not found[2]:
        return found[1] or f"\\{found[3]}"
    # A space keeps its backticks from running into a neighbour's.
    before, after = found.string.endswith("`", 0, found.start()), found.string.startswith("`", found.end())
    return f"{' ' * before}`{found[2]}`{' ' * after}"


def _quote(text: str) -> str:
    return f"“{_text(shortened(text, _LONGEST_QUOTE))}”"


def _code(text: str) -> str:
    text = _line(text)
    ticks = "`" * (1 + max(map(len, _TICKS.findall(text)), default=0))
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def _line(text: str) -> str:
    return " ".join(visible(text).split())
