"""The templates' tags for the rows of lists. They are not includes, which would be half the cost of each row."""

from collections.abc import Iterable
from html import escape

from django import template
from django.utils.safestring import SafeString

from workplans.models import Plan, Question
from workplans.models.places import InTerminal
from workplans.models.plans import STATUS_CHOICES
from workplans.web.filters import by_whom, decided, icon, plain

register = template.Library()

_STATUS_NAMES = dict(STATUS_CHOICES)


@register.simple_tag
def place(terminal: InTerminal | None, about: Plan | Question) -> SafeString:
    """The client, the branch or folder, the project and the agent, for a line of `facts`."""
    parts = []
    if terminal and terminal.client:
        parts.append(f'<span class="who">{escape(plain(terminal.client_title, 32))}</span>')
    if terminal and (worktree := terminal.worktree):
        title = f' title="{escape(plain(terminal.root))}"' if terminal.root else ""
        symbol = icon("branch" if terminal.branch else "folder")
        parts.append(f'<span class="worktree"{title}>{symbol}<bdi>{escape(plain(worktree, 60))}</bdi></span>')
    stress = "" if terminal and terminal.client else ' class="who"'
    parts.append(f"<span>{escape(about.project.name)}/<span{stress}>{escape(about.agent.name)}</span></span>")
    return SafeString(" ".join(parts))


@register.simple_tag
def progress(done: int, total: int) -> SafeString:
    if not total:
        return SafeString("")
    bar = f'<progress value="{done:d}" max="{total:d}" aria-label="{done:d} of {total:d} done"></progress>'
    return SafeString(f'<span class="progress">{bar} <span aria-hidden="true">{done:d}/{total:d}</span></span>')


@register.simple_tag
def standing(plan: Plan, dated: bool) -> SafeString:
    """Its status. A `dated` row adds who decided last, and leaves out a status that only repeats that."""
    facts = [_STATUS_NAMES[plan.status]]
    if dated and (decision := plan.decision):
        verb = decided(decision)
        facts = [] if verb == plan.status else facts
        facts.append(verb.capitalize() + by_whom(decision.who, decision.user_said))
    return SafeString(" ".join(f"<span>{escape(fact)}</span>" for fact in facts))


@register.simple_tag
def stalled_among(plans: Iterable[Plan]) -> set[int]:
    """The ids of those for which `is_stalled` is true, in one query."""
    quiet = {plan.pk for plan in plans if plan.is_quiet}
    return quiet and quiet - set(Question.objects.open().filter(plan__in=quiet).values_list("plan_id", flat=True))
