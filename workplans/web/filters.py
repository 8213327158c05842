"""The templates' filters and tags. Pass users' text through `prose`, `literal` or `plain` to mark hidden characters."""

import re
from collections.abc import Container, Mapping, Sequence
from datetime import datetime, timedelta
from functools import cache
from html import escape, unescape

from django import template
from django.conf import settings
from django.forms.utils import flatatt
from django.template.base import Parser, TextNode, Token
from django.template.defaultfilters import pluralize
from django.template.library import SimpleNode
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString

from tidepool.protocol import clients, invocation, policies
from tidepool.protocol.hidden import visible
from workplans.accounts import tickets
from workplans.markdown import direction as directions
from workplans.markdown.escaping import reveal
from workplans.markdown.render import render_text
from workplans.models import Agent, Decision, Plan, PlanStep, Question
from workplans.plans.content import remark_text
from workplans.plans.decisions import TRANSITIONS
from workplans.striking import evident
from workplans.support.text import listed, shortened, timestamp
from workplans.todos.items import Todo
from workplans.web.changes.lines import file_id

register = template.Library()

_TAG = re.compile(r"<[^<>]*>")
_UNITS = (("d", 86400), ("h", 3600), ("min", 60))
_DATED_AFTER_DAYS = 14
_MOST_ROWS = 50
_MOST_STEP_LINKS = 30
_TODO_LOOKS = {
    "completed": ("todo-done", "completed", "Done"),
    "in_progress": ("todo-active", "executing", "In progress"),
    "pending": ("todo-pending", "pending", "Pending"),
}


@register.filter
def prose(text: object, most: int | None = None) -> SafeString:
    """With `most`, as one line of at most that many characters."""
    return render_text(str(text) if most is None else _one_line(str(text), most))


@register.filter
def direction(text: object) -> str:
    """For the `dir` of the element that shows this text, or this HTML."""
    return directions.direction(unescape(_TAG.sub("", text)) if isinstance(text, SafeString) else str(text))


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
def by_whom(name: str, user_said: str) -> str:
    """What follows a decision's verb. `user_said` is set when the agent passed the decision on from chat."""
    return ", relayed by the agent" if user_said else f" by {name}" if name else ""


@register.filter
def pause_does(guard: str) -> str:
    """Only a gate that holds can keep the agent from writing."""
    return "Agent can’t write" if guard == "enforced" else "Agent is told to wait"


@register.filter
def at(values: Mapping[int, object] | str, key: int) -> object:
    """None if there is no such key, or if the template has no such mapping."""
    return None if isinstance(values, str) else values.get(key)


@register.filter
def has(values: Container[object], value: object) -> bool:
    return value in values


@register.filter
def lines(texts: Sequence[str]) -> str:
    return "\n".join(texts)


@register.filter
def in_a_row(names: Sequence[str]) -> str:
    return listed(names)


@register.filter
def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{pluralize(number)}"


@register.filter
def shows_a_secret(about: Plan | Agent) -> bool:
    return bool(evident.of(about))


@register.filter
def step_links(steps: Sequence[PlanStep]) -> SafeString:
    """As in "steps 1, 2 and 5", with each number linked to its step."""
    parts: list[str] = [format_html('<a href="#step-{0}">{0}</a>', step.number) for step in steps[:_MOST_STEP_LINKS]]
    if len(steps) > _MOST_STEP_LINKS:
        parts.append(f"{len(steps) - _MOST_STEP_LINKS} more")
    return SafeString(f"steps {', '.join(parts[:-1])} and {parts[-1]}" if len(parts) > 1 else f"step {parts[0]}")


@register.filter
def todo_look(todo: Todo) -> dict[str, str]:
    """A todo's CSS classes, its icon, the label for screen readers, and the tag beside it."""
    if todo["dropped"]:
        return {"classes": "todo-done todo-dropped", "icon": "cancelled", "label": "", "tag": "dropped"}
    classes, symbol, label = _TODO_LOOKS[todo["status"]]
    tagged = todo["priority"] != "medium" and todo["status"] != "completed"
    return {"classes": classes, "icon": symbol, "label": label, "tag": todo["priority"] if tagged else ""}


@register.filter
def terminal_wait(question: Question) -> str:
    """In the past tense, because a client may not say when its dialog is closed."""
    what = {"permission": "Asked for permission", "approval": "Asked for approval"}.get(question.kind, "Asked")
    return f"{what} in its terminal"


@register.filter
def command_line(arguments: str) -> str:
    return invocation.command_line(arguments, settings.TIDEPOOL_URL)


register.filter(file_id)


@register.filter
def ago(moment: datetime) -> SafeString:
    age = timezone.now() - moment
    if age.days >= _DATED_AFTER_DAYS:
        day = timezone.localdate(moment)
        return _time(moment, f"{day.day} {day:%b %Y}")
    span = _span(age)
    return _time(moment, f"{span} ago" if span else "just now")


@register.filter
def last_heard(moment: datetime | None) -> str:
    return format_html("Last heard from {}", ago(moment)) if moment else "Never heard from"


@register.filter
def elapsed(moment: datetime) -> SafeString:
    return _time(moment, _span(timezone.now() - moment) or "<1 min")


@register.tag("icon")
def icon_tag(parser: Parser, token: Token) -> template.Node:
    """An icon that is named in quotes is plain text in the compiled template, which spares each row a call."""
    _, argument = token.split_contents()
    name = parser.compile_filter(argument)
    if isinstance(name.var, str) and not name.filters:
        return TextNode(icon(name.var))
    return SimpleNode(icon, False, [name], {}, None)


@cache
def icon(name: str) -> SafeString:
    """One of the symbols in `parts/icons.html`."""
    return format_html('<svg class="icon" aria-hidden="true"><use href="#icon-{}"/></svg>', name)


@register.simple_tag
def ticket() -> SafeString:
    """For a form that makes a token."""
    return format_html('<input type="hidden" name="ticket" value="{}">', tickets.new())


@register.filter
def policy_tags(agent: Agent) -> list[tuple[str, str]]:
    return [(label, policies.HELP[name]) for name, label in agent.policy_labels.items()]


@register.simple_block_tag
def callout(content: str, symbol: str, tone: str = "", **attributes: str) -> SafeString:
    """A message in a tinted box."""
    attributes["class"] = f"callout {tone}".strip()
    return format_html("<p{}>{}<span>{}</span></p>", flatatt(attributes), icon(symbol), content)


@register.simple_block_tag
def finding(content: str, symbol: str, title: str, **attributes: str) -> SafeString:
    """One row of a `findings` list."""
    return format_html(
        "<li{}>{}<strong>{}</strong><div>{}</div></li>", flatatt(attributes), icon(symbol), title, content
    )


def _one_line(text: str, most: int) -> str:
    return shortened(text, most).replace("\r\n", " ").replace("\n", " ")


def _span(age: timedelta) -> str:
    seconds = int(age.total_seconds())
    return next((f"{seconds // size} {unit}" for unit, size in _UNITS if seconds >= size), "")


def _time(moment: datetime, words: str) -> SafeString:
    exact = f"{timezone.localtime(moment):%Y-%m-%d %H:%M:%S %Z}"
    return SafeString(f'<time datetime="{timestamp(moment)}" title="{exact}">{escape(words)}</time>')


@register.simple_tag
def other_clients(than: str) -> list[str]:
    """The words that `tidepool connect` takes."""
    return [name for name in clients.NAMES if name != than]
