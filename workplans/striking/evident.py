"""The evident secrets in what a plan's or an agent's pages show, so that an admin can be offered the strike."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from django.db.models import QuerySet

from tidepool.protocol.secrets import evident_secrets
from workplans import models
from workplans.audit.strikes import MARKER
from workplans.models import Agent, Plan
from workplans.striking import places
from workplans.striking.secret import texts_in

_MOST = 20
_MOST_ROWS = 200
_MOST_EVENTS = 1000
_OF_A_PLAN = (
    *(models.Plan, models.PlanRevision, models.PlanStep, models.Decision, models.Comment, models.Reply),
    *(models.Deviation, models.Question, models.CommandRun),
)
# Before events held only outlines, these held commands.
_WITH_COMMANDS = ("gate.refused", "gate.bypassed", "command.observed", "command.tried")


def of(about: Plan | Agent) -> list[str]:
    texts = (text for value in _shown(about) for _, text in texts_in(value))
    return list(dict.fromkeys(secret for text in texts for secret in _in(text)))[:_MOST]


def _shown(about: Plan | Agent) -> Iterator[Any]:
    if isinstance(about, Plan):
        for model in _OF_A_PLAN:
            yield from _words(model._base_manager.filter(**{str(places.of_plan(model)): about.pk}))
        if about.is_open:
            yield from _words(about.agent.todos.all())
        events = about.events.order_by("-pk")
    else:
        yield from _words(about.todos.all())
        yield from _words(about.questions.open())
        events = about.events.order_by("-sequence")
    with_commands = models.Event.objects.filter(pk__in=events.values("pk")[:_MOST_EVENTS], action__in=_WITH_COMMANDS)
    yield from (event.data for event in with_commands if not event.data.get("outlined"))


def _words(rows: QuerySet[Any]) -> Iterator[Any]:
    for row in rows.order_by("-pk").values(*places.WORDS[rows.model].split())[:_MOST_ROWS]:
        yield from (places.decoded(rows.model, name, value) for name, value in row.items())


@lru_cache(maxsize=1024)  # an open page asks again at each change
def _in(text: str) -> list[str]:
    return [secret for secret in evident_secrets(text) if not ("…" in secret or MARKER.search(secret))]
