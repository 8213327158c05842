"""Where a secret is stored. Every text of every model is searched, but only words may be struck.

Names, states and the paths of changed files say who allowed what. A secret that is found in one stops the whole
strike, since text that went from some copies and not from others would leave the rows at odds with the record.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import orjson
from django.apps import apps
from django.db.models import CharField, JSONField, Model, Q, TextField
from django.db.models.functions import Cast

from workplans import models
from workplans.audit.stored import CHUNK
from workplans.models import Agent, Event, Plan
from workplans.models.events import SALT
from workplans.striking.secret import Secret, texts_in
from workplans.support.paths import Workspace

WORDS: dict[type[Model], str] = {
    models.Plan: "goal scope prompt checks outcome",
    models.PlanRevision: "text",
    models.PlanStep: "description verification verification_result",
    models.Decision: "note user_said",
    models.Comment: "text quote step_text heading",
    models.Reply: "text",
    models.Deviation: "description verification reason before note user_said",
    models.Question: "text options answer",
    models.TodoItem: "content",
    models.FileChange: "patch",
    models.CommandRun: "command",
    models.TriedRun: "command",
    models.CallText: "command reason pattern",
    models.Alert: "title body error",
    models.Destination: "label",
    models.PersonalToken: "label",
}
# A secret in a plan can be read as a file's name. The gate acts on these, so they go only once the plan is over.
_PLANNED_PATHS: dict[type[Model], str] = {
    models.Plan: "struck_files",
    models.PlanStep: "files",
    models.PlanFile: "path real_path",
    models.Deviation: "files",
}
# Fields and keys that hold digests, random values or credentials: a match there is chance, or is meant to be there.
_DIGESTS = "hash previous_hash digest content_hash fingerprint version files_state path_key struck_events"
NOT_SEARCHED = {SALT, "todos_stamp", "token_digest", "hint", "url", *_DIGESTS.split()}
# In an event's detail, the keys of what was once a name or a state, which no row may hold any longer.
_NAMES = "id person people approvers group groups issuer subject to previous project name by login session tool"
_STATES = "role before status priority kind evidence review how side created_at updated_at"
_NAMES_IN_EVENTS = {*_NAMES.split(), *_STATES.split()}
_PATHS_IN_EVENTS = {"files", "restored", "path", "old_path"}
_PLAN_OF = {models.Plan: "pk", models.Reply: "comment__plan", models.CallText: "event__plan"}
_AGENT_OF = {models.CallText: "event__agent", models.TriedRun: "session__agent"}

_IS_A_NAME = "is a name, a state, a rule or a changed file's path, which a strike never alters."
_IS_PLANNED = "is a path that the gate may still act on. Strike it once the plan has ended and its result is accepted."
_ALLOWED_A_CHANGE = "is the path by which a file was allowed to change."


class Place(NamedTuple):
    """A kind of text, in one plan or one agent's work."""

    plan_id: int | None
    agent_id: int | None
    what: str


class Line(NamedTuple):
    owner: str
    what: str
    copies: int
    excerpt: str


@dataclass
class Found:
    rows: dict[tuple[type[Model], str], list[int]] = field(default_factory=dict)
    """The ids, by model and field."""
    counts: Counter[Place] = field(default_factory=Counter)
    excerpts: dict[Place, str] = field(default_factory=dict)
    obstacles: dict[Place, str] = field(default_factory=dict)
    unsalted: int = 0
    """How many of the events have a hash against which guesses could be tried."""

    @property
    def total(self) -> int:
        return self.counts.total()

    @property
    def event_ids(self) -> list[int]:
        return self.rows.get((Event, "detail"), [])

    @property
    def plan_ids(self) -> set[int]:
        return {place.plan_id for place in self.counts if place.plan_id}

    @property
    def agent_ids(self) -> set[int]:
        return {place.agent_id for place in self.counts if place.agent_id}

    def lines(self) -> list[Line]:
        return sorted(Line(_owner(place), place.what, n, self.excerpts[place]) for place, n in self.counts.items())

    def objections(self) -> list[str]:
        return [f"{_owner(place)}, {place.what}: it {why}" for place, why in self.obstacles.items()]


def find(secret: Secret, among_events: Q | None = None) -> Found:
    found = Found()
    for model in apps.get_app_config("workplans").get_models():
        among = among_events if among_events and model is Event else Q()
        for pk, plan_id, agent_id, name, stored in _candidates(model, secret, among):
            value = decoded(model, name, stored)
            hits = [(key, text) for key, text in texts_in(value) if key not in NOT_SEARCHED and secret.is_in(text)]
            if not hits:
                continue
            place = Place(plan_id, None if plan_id else agent_id, _what(model, name))
            found.rows.setdefault((model, name), []).append(pk)
            found.counts[place] += 1
            if place not in found.excerpts:
                found.excerpts[place] = secret.excerpt(hits[0][1])
            found.unsalted += (model, name) == (Event, "detail") and SALT not in value
            if obstacle := _obstacle(model, name, pk, plan_id, hits):
                found.obstacles[place] = obstacle
    return found


def holds_json(model: type[Model], name: str) -> bool:
    """Whether it is JSON in a text column."""
    return (model, name) in ((Event, "detail"), (models.PlanRevision, "text"))


def decoded(model: type[Model], name: str, stored: Any) -> Any:
    with suppress(orjson.JSONDecodeError):
        return orjson.loads(stored) if holds_json(model, name) else stored
    return stored


def of_plan(model: type[Model]) -> str | None:
    """The lookup that leads from a model's rows to their plan."""
    return _PLAN_OF.get(model, "plan" if hasattr(model, "plan_id") else None)


def _candidates(model: type[Model], secret: Secret, among: Q) -> Iterator[tuple[int, int | None, int | None, str, Any]]:
    kinds = (CharField, TextField, JSONField)
    names = [each.name for each in model._meta.fields if isinstance(each, kinds) and each.name not in NOT_SEARCHED]
    if not names:
        return
    plan, agent = of_plan(model), _AGENT_OF.get(model, "agent" if hasattr(model, "agent_id") else None)
    likely = Q(*((f"text_of_{name}__contains", clue) for name in names for clue in secret.clues), _connector=Q.OR)
    rows = model._base_manager.alias(**{f"text_of_{name}": Cast(name, TextField()) for name in names})
    for row in rows.filter(among, likely).values(*{"pk", plan or "pk", agent or "pk", *names}).iterator(CHUNK):
        yield from ((row["pk"], plan and row[plan], agent and row[agent], name, row[name]) for name in names)  # type: ignore[misc]


def _obstacle(model: type[Model], name: str, pk: int, plan_id: int | None, hits: list[tuple[str, str]]) -> str:
    if (model, name) == (Event, "detail"):
        keys = {key for key, _ in hits}
        is_of_files = keys & _PATHS_IN_EVENTS and Event.objects.filter(pk=pk, action__startswith="file.").exists()
        return _IS_A_NAME if is_of_files or keys & _NAMES_IN_EVENTS else ""
    if name in WORDS.get(model, "").split():
        return ""
    is_observed = model is models.Deviation and not models.Deviation.objects.modifications().filter(pk=pk).exists()
    if is_observed or name not in _PLANNED_PATHS.get(model, "").split():
        return _IS_A_NAME
    plan = Plan.objects.get(pk=plan_id or 0)
    if plan.in_force or plan.review == Plan.Review.PENDING:
        return _IS_PLANNED
    named = Workspace(plan.root).patterns([text for _, text in hits])
    return _ALLOWED_A_CHANGE if any(map(named.covers, plan.file_changes.values_list("path", flat=True))) else ""


def _what(model: type[Model], name: str) -> str:
    if (model, name) == (Event, "detail"):
        return "events"
    kind = str(model._meta.verbose_name)
    return kind if name in ("text", "content") else f"{kind} ({name.replace('_', ' ')})"


def _owner(place: Place) -> str:
    if place.plan_id:
        return f"Plan {Plan.objects.get(pk=place.plan_id).key}"
    return f"Agent {Agent.objects.get(pk=place.agent_id).name}" if place.agent_id else "People and projects"
