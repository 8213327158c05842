"""The delivery report's findings, as the pages show them."""

from typing import NamedTuple

from django.utils.html import format_html
from django.utils.safestring import SafeString

from workplans.delivery import findings
from workplans.delivery.findings import Finding, Part
from workplans.delivery.report import Delivery
from workplans.web.filters import direction, literal, prose

_ICONS = {
    "cancelled": "cross",
    "breach": "unshielded",
    "failed_check": "cross",
    "earlier_failure": "cross",
    "failed_line": "cross",
    "changed_afterwards": "clock",
    "weakened_test": "warning",
    "unreported_step": "comment",
    "open_step": "skip",
    "skipped_step": "skip",
    "unplanned_file": "plus",
    "untouched": "file",
    "modification": "edit",
    "reported": "agent",
    "outdated_check": "clock",
    "only_reported": "comment",
    "unseen_check": "terminal",
    "not_known": "unshielded",
    "maybe_continued": "agent",
}
_ONE_OF_A_KIND = ("untouched", "outdated_check", "only_reported", "not_known", "maybe_continued")
_LONGEST_QUOTE = 200


class Shown(NamedTuple):
    finding: Finding
    symbol: str
    anchor: str
    sentence: SafeString


def of(delivery: Delivery) -> list[Shown]:
    return [_shown(finding, "") for finding in findings.of(delivery)]


def alarms(delivery: Delivery) -> list[Shown]:
    """For the page of its changes, from which a step's link leads to the plan."""
    return [_shown(finding, delivery.plan.get_absolute_url()) for finding in findings.alarms(delivery)]


def _shown(finding: Finding, page: str) -> Shown:
    sentence = SafeString("".join(_html(part, page) for part in finding.parts))
    return Shown(finding, _ICONS[finding.kind], _anchor(finding), sentence)


def _anchor(finding: Finding) -> str:
    if finding.deviation:
        return f"deviation-{finding.deviation.pk}"
    return finding.kind.replace("_", "-") if finding.kind in _ONE_OF_A_KIND else ""


def _html(part: Part, page: str) -> str:
    match part.form:
        case "code":
            return format_html("<code>{}</code>", literal(part.text))
        case "quote":
            return format_html('<q dir="{}">{}</q>', direction(part.text), prose(part.text, _LONGEST_QUOTE))
        case "text":
            return format_html('<bdi class="prose" dir="{}">{}</bdi>', direction(part.text), prose(part.text))
        case "step":
            return format_html('<a href="{}#step-{}">{}</a>', page, part.text.rpartition(" ")[2], part.text)
    return format_html("{}", part.text)
