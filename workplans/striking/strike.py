"""The rule: an admin sees where a secret is, and then strikes it from every copy in one transaction."""

import secrets
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import orjson
from django.db.models import Model, Q

from tidepool.protocol.secrets import mask_eagerly
from workplans.accounts import access
from workplans.audit import strikes
from workplans.audit.stored import CHUNK
from workplans.events.actors import Actor
from workplans.events.fingerprints import MARK, fingerprint
from workplans.events.log import HASHED_FIELDS, event_hash, new_salt, record
from workplans.evidence import checks
from workplans.markdown.reader import read_plan
from workplans.models import Agent, Event, FileChange, Plan, PlanRevision
from workplans.models.events import COMMONEST_ACTION, SALT
from workplans.plans import revisions, search
from workplans.plans.content import named_files
from workplans.plans.scope import scope_paths
from workplans.storage import leftovers
from workplans.striking import places
from workplans.striking.places import NOT_SEARCHED, Found
from workplans.striking.secret import Secret, texts_in, with_texts
from workplans.support.database import batches, writing
from workplans.support.errors import Invalid, WrongState
from workplans.support.paths import Workspace
from workplans.support.text import storable

LONGEST_REASON = 500
_MOST_LATE_EVENTS = 10_000  # on PostgreSQL, an event can commit after others with higher ids

Owner = tuple[int | None, int | None]  # a plan, or else an agent, or neither
Vouched = dict[Owner, list[tuple[int, str]]]


class Struck(NamedTuple):
    number: int
    found: Found
    is_cleared: bool
    """The database has let go of the old text too, as far as it can."""


def preview(actor: Actor, text: str) -> Found:
    access.require_admin(actor)
    return places.find(Secret(text, _next_number()))


def strike(actor: Actor, text: str, why: str, **who: str) -> Struck:
    """With nothing left to strike it records nothing, and only clears the database's leftovers again."""
    newest = Event.objects.newest_id()
    seen = preview(actor, text)  # reads the whole record, so it comes before the locks
    why = storable(why).strip()
    with _everything_locked():
        number = _next_number()
        secret = Secret(text, number)
        if not 0 < len(why) <= LONGEST_REASON or secret.is_in(why):
            raise Invalid.at({"why": f"Say why, in at most {LONGEST_REASON} characters and without the secret."})
        known = Q(pk__range=(min(seen.event_ids, default=0), max(seen.event_ids, default=0)))
        found = places.find(secret, known | Q(pk__gt=newest - _MOST_LATE_EVENTS))
        if found.obstacles:
            raise WrongState(f"Nothing was struck. {found.objections()[0]}")
        if found.total:
            _strike(actor, secret, found, {"strike": number, "why": mask_eagerly(why), **who})
    return Struck(number, found, leftovers.clear())


def _next_number() -> int:
    latest = strikes.events().last()
    return int(latest.data["strike"]) + 1 if latest else 1


@contextmanager
def _everything_locked() -> Iterator[None]:
    """In the order in which other rules take two locks."""
    with ExitStack() as locks:
        locks.enter_context(writing(None))
        for agent_id in list(Agent.objects.order_by("pk").values_list("pk", flat=True)):
            locks.enter_context(writing(agent_id))
        yield


def _strike(actor: Actor, secret: Secret, found: Found, detail: dict[str, Any]) -> None:
    plans = Plan.objects.filter(pk__in=found.plan_ids)
    meanings = {plan.pk: _meaning(plan) for plan in plans.all()}
    digests: dict[str, str] = {}
    for (model, name), ids in found.rows.items():
        for pk in ids if model is not Event else ():
            digests |= _strike_row(secret, model, name, pk)
    vouched = _strike_events(secret, found, digests)
    for plan in plans.all():
        if _meaning(plan) != meanings[plan.pk]:
            raise WrongState(
                f"Nothing was struck: it would change the scope, the files or the evidence of plan {plan.key}. "
                "Give only the secret itself."
            )
    for agent_id in found.agent_ids:  # each worker keeps todo lists under this stamp
        Agent.objects.filter(pk=agent_id).update(todos_stamp=secrets.token_hex(12))
    _record(actor, found, vouched, detail)
    for plan in plans.all():
        search.index(plan)


def _meaning(plan: Plan) -> object:
    """What the gate, the report and the file audit make of a plan's words."""
    revision = revisions.current(plan)
    changed = sorted(set(plan.file_changes.values_list("path", flat=True)))
    named = (Workspace(plan.root).patterns(list(named_files(each.content))) for each in plan.revisions.order_by("pk"))
    return (
        [list(filter(paths.covers, changed)) for paths in named],
        scope_paths(plan.scope) if plan.in_force else None,
        revision and named_files(revision.content) == dict(plan.files.values_list("path", "kind")),
        [(check.evidence, check.earlier, check.is_in_doubt) for check in checks.of(plan)],
    )


def _strike_row(secret: Secret, model: type[Model], name: str, pk: int) -> dict[str, str]:
    """Returns the new digest for each that events may hold of the old text. Those would let it be guessed."""
    row = model._base_manager.filter(pk=pk)
    stored = row.values_list(name, flat=True).get()
    old = places.decoded(model, name, stored)
    new: Any
    if model is FileChange:
        new = "\n".join(_struck_from_hunk(secret, line) for line in old.split("\n"))
    else:
        new = with_texts(old, lambda key, text: secret.struck(text))
    pairs = [
        (old, new),
        *((before, after) for (_, before), (_, after) in zip(texts_in(old), texts_in(new), strict=True)),
    ]
    digests = {}
    if model is PlanRevision:
        # As in the plan's row. Read afresh from the struck text, a check may no longer look like one.
        pairs.append((listed := _checks_in(old), list(map(secret.struck, listed))))
        new = revisions.as_text(new)
        before, after = revisions.digest(stored), revisions.digest(new)
        row.filter(digest=before).update(digest=after)  # an altered revision must still fail `verify`
        digests[before] = after
    elif len(new) > (getattr(model._meta.get_field(name), "max_length", None) or len(new)):
        raise WrongState(f"Nothing was struck: the marker would not fit in a {name}. Add the text around the secret.")
    row.update(**{name: new})
    return digests | {
        fingerprint(old)[MARK]: fingerprint(new)[MARK] for old, new in pairs if old and new and old != new
    }


def _struck_from_hunk(secret: Secret, line: str) -> str:
    start = line.find("@@", 2) + 2 if line.startswith("@@") else 1
    return line[:start] + secret.struck(line[start:])


def _checks_in(content: dict[str, Any]) -> list[str]:
    return checks.as_stored(read_plan(content["markdown"])) if content["markdown"] else []


def _strike_events(secret: Secret, found: Found, digests: dict[str, str]) -> Vouched:
    """Returns the hash of each event as it now reads, by plan or agent. Its own hash stays, to link the chain."""

    def struck(key: str, text: str) -> str:
        if key in strikes.DIGEST_KEYS:
            return digests.get(text, text)
        return text if key in NOT_SEARCHED else secret.struck(text)

    earlier = strikes.Vouchers()
    vouched: Vouched = defaultdict(list)
    for ids in batches(sorted({*found.event_ids, *_with_digests(found, digests)})):
        for event in list(Event.objects.filter(pk__in=ids).order_by("pk")):
            was_intact = _hash_of(event) == earlier.hash_of(event.pk, event.hash)
            detail = with_texts(places.decoded(Event, "detail", event.detail), struck)
            event.detail = orjson.dumps({**detail, SALT: new_salt()}).decode() if isinstance(detail, dict) else detail
            event.save(update_fields=["detail"])
            if was_intact:  # vouching for an altered event would hide the alteration
                vouched[event.plan_id, None if event.plan_id else event.agent_id].append((event.pk, _hash_of(event)))
    return vouched


def _with_digests(found: Found, digests: dict[str, str]) -> Iterator[int]:
    agents = found.agent_ids | set(Plan.objects.filter(pk__in=found.plan_ids).values_list("agent", flat=True))
    events = Event.objects.filter(Q(agent__in=agents) | Q(plan__in=found.plan_ids)).exclude(action=COMMONEST_ACTION)
    events = events.filter(Q(*(("detail__contains", key) for key in strikes.DIGEST_KEYS), _connector=Q.OR))
    for pk, detail in events.values_list("pk", "detail").iterator(CHUNK):
        if any(
            key in strikes.DIGEST_KEYS and text in digests
            for key, text in texts_in(places.decoded(Event, "detail", detail))
        ):
            yield pk


def _hash_of(event: Event) -> str:
    return event_hash(*(getattr(event, name) for name in HASHED_FIELDS))


def _record(actor: Actor, found: Found, vouched: Vouched, detail: dict[str, Any]) -> None:
    """An event for each plan and agent, so that it shows on their pages and is in the export of any one of them."""
    where: dict[Owner, dict[str, int]] = {owner: {} for owner in vouched}
    for place, count in found.counts.items():
        where.setdefault((place.plan_id, place.agent_id), {})[place.what] = count
    for (plan_id, agent_id), counts in where.items():
        about = Plan.objects.get(pk=plan_id) if plan_id else Agent.objects.get(pk=agent_id) if agent_id else None
        record(actor, strikes.STRUCK, about, **detail, where=counts, struck_events=vouched.get((plan_id, agent_id), []))
