"""The templates' filters. Pass users' text through `prose`, `literal` or `plain`, which mark hidden characters."""

from collections.abc import Sequence
from datetime import datetime

from django import template
from django.conf import settings
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString

from tidepool.protocol import invocation
from tidepool.protocol.hidden import visible
from workplans.delivery.report import how_it_changed
from workplans.markdown.escaping import reveal
from workplans.markdown.render import render_text
from workplans.models import Decision
from workplans.plans.content import remark_text
from workplans.plans.decisions import TRANSITIONS
from workplans.support.text import shortened, timestamp

register = template.Library()

_UNITS = (("d", 86400), ("h", 3600), ("min", 60))
_DATED_AFTER_DAYS = 14
_MOST_ROWS = 50


@register.filter
def prose(text: object, most: int | None = None) -> SafeString:
    """With `most`, as one line of at most that many characters."""
    return render_text(str(text) if most is None else _one_line(str(text), most))


@register.filter
def literal(text: str) -> SafeString:
    """For paths, commands and output."""
    return reveal(text)


@register.filter
def plain(text: str, most: int = 200) -> str:
    """For a title or an attribute."""
    return visible(_one_line(text, most))


@register.filter
def chips(paths: Sequence[str]) -> SafeString:
    """Each path in a <code>. A plan may list 100,000 paths, and a template's loop is too slow for that."""
    shown = (path if isinstance(path, SafeString) else reveal(path) for path in paths)
    return SafeString(" ".join(f"<code>{path}</code>" for path in shown))


@register.filter
def remarks(given: Sequence[str | dict[str, object]]) -> list[list[tuple[str, object]]]:
    """Risks or alternatives, each as (name, text) pairs. Past the first few, the rest share one row."""
    rows: list[list[tuple[str, object]]] = [
        [(name.replace("_", " "), part) for name, part in remark.items()]
        if isinstance(remark, dict) and len(remark) <= _MOST_ROWS
        else [("", remark_text(remark))]
        for remark in given[:_MOST_ROWS]
    ]
    rest = "\n".join(map(remark_text, given[_MOST_ROWS:]))
    return [*rows, [("", rest)]] if rest else rows


@register.filter
def decided(decision: Decision | None) -> str:
    """As in "approved" or "changes requested"."""
    return TRANSITIONS[decision.kind].action.removeprefix("plan.").replace("_", " ") if decision else ""


@register.filter
def command_line(arguments: str) -> str:
    return invocation.command_line(arguments, settings.TIDEPOOL_URL)


register.filter(how_it_changed)


@register.filter
def ago(moment: datetime) -> SafeString:
    if (timezone.now() - moment).days >= _DATED_AFTER_DAYS:
        return _time(moment, f"{moment.day} {moment:%b %Y}")
    span = _span(moment)
    return _time(moment, f"{span} ago" if span else "just now")


@register.filter
def elapsed(moment: datetime) -> SafeString:
    return _time(moment, _span(moment) or "<1 min")


@register.simple_tag
def icon(name: str) -> SafeString:
    """One of the symbols in `parts/icons.html`."""
    return format_html('<svg class="icon" aria-hidden="true"><use href="#icon-{}"/></svg>', name)


def _one_line(text: str, most: int) -> str:
    return shortened(text, most).replace("\r\n", " ").replace("\n", " ")


def _span(moment: datetime) -> str:
    seconds = int((timezone.now() - moment).total_seconds())
    return next((f"{seconds // size} {unit}" for unit, size in _UNITS if seconds >= size), "")


def _time(moment: datetime, words: str) -> SafeString:
    exact = f"{moment:%Y-%m-%d %H:%M:%S} UTC"
    return format_html('<time datetime="{}" title="{}">{}</time>', timestamp(moment), exact, words)
