"""Who allowed a file to change? Answered by going through a plan's events in order.

A file gets a row for each stretch in which it was allowed, and for each in which something happened without that.
A protected file that changed with no plan gets a row for each such change.
"""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from django.db.models import QuerySet

from workplans.audit.approvals import WITH_CONTENT
from workplans.audit.stored import CHUNK
from workplans.gate import protected_changes
from workplans.models import Event, Plan
from workplans.plans import edits, revisions, search, trails
from workplans.plans.content import named_files
from workplans.plans.search.files import TypedPath
from workplans.plans.trails import Trail
from workplans.support.paths import Patterns, is_catch_all, is_glob
from workplans.support.text import shortened

_PLANS_AT_ONCE = 50
_NEVER_PLANNED = "Never planned"
_NOT_APPROVED = {
    "plan.changes_requested": "which {} sent back for changes",
    "plan.rejected": "which {} rejected",
    "plan.cancelled": "which {} cancelled before any approval",
    "plan.goal_replaced": "which the agent withdrew",
}
_BREACHES = {
    "file.changed_while_held": "Changed while the plan waited for a person",
    "gate.bypassed": "Written although the gate had not allowed it",
}


@dataclass
class Row:
    path: str
    how: str
    """How the file came into the plan, or left it."""
    event: Event | None = None
    """The one that `how` tells of."""
    approvals: list[Event] = field(default_factory=list)
    is_known: bool = True
    until: datetime | None = None
    """When an approved change took it out again."""
    change: str = ""
    changed_at: datetime | None = None

    @property
    def allowed_by(self) -> list[tuple[str, Event]]:
        return [(who(approval), approval) for approval in self.approvals]

    @property
    def nobody(self) -> str:
        """What stands in for an empty `allowed_by`."""
        return "Nobody" if self.is_known else "Not known"


class Found(NamedTuple):
    plan: Plan
    rows: list[Row]
    more: int
    """How many further files of the plan match."""


class Planless(NamedTuple):
    rows: list[Row]
    more: int


def matching(plans: Iterable[Plan], typed: str, most: int) -> list[Found]:
    """For each plan, the rows of at most `most` of the files that a typed path means."""
    wanted, found = TypedPath(typed), []
    for record in map(_Record, trails.of(plans)):
        paths = wanted.paths_in(record.trail)
        rows = [row for path in paths[:most] for row in _Replay(record, path).rows()]
        found.append(Found(record.trail.plan, rows, len(paths[most:])))
    return found


def in_every_plan(typed: str) -> Iterator[Found]:
    """Newest first, with all their files, and a few plans in memory at a time."""
    before = None
    while plans := list(search.find(Plan.objects.all(), file=typed, before=before)[:_PLANS_AT_ONCE]):
        yield from matching(plans, typed, sys.maxsize)
        before = plans[-1].pk


def in_no_plan(events: QuerySet[Event], typed: str) -> Iterator[Row]:
    """The changes to protected files that these events tell of and that no plan covers, newest first."""
    wanted = TypedPath(typed)
    # Filtered by project too, SQLite would walk all of that project's events. So `events` is asked only about a match.
    flagged = Event.objects.with_action(protected_changes.ACTION).filter(plan=None)
    for event in filter(trails.is_readable, flagged.order_by("-pk").iterator(CHUNK)):
        how = f"A protected file, changed with no plan while {event.actor} ran a command"
        paths = wanted.among(event.data.get("files", ()))
        if paths and events.filter(pk=event.pk).exists():
            yield from (Row(path, how, event, change="Changed", changed_at=event.at) for path in paths)


def newest_in_no_plan(events: QuerySet[Event], typed: str, most: int) -> Planless | None:
    rows = in_no_plan(events, typed)
    newest = list(islice(rows, most))
    return Planless(newest, sum(1 for _ in rows)) if newest else None


def of_names(names: list[tuple[Plan, str]]) -> list[list[Row]]:
    """The rows of each name that a plan lists."""
    records = {trail.plan: _Record(trail) for trail in trails.of({plan for plan, _ in names})}
    return [_Replay(records[plan], records[plan].trail.locate(name)).rows() for plan, name in names]


def all_who_approved(last: Event, events: Iterable[Event]) -> list[Event]:
    """The yes that decided, after those of the others whom a protected path needed."""
    is_of_change = last.action == "modification.approved"
    given = [
        event
        for event in events
        if event.action == last.action.replace("approved", "approval_given")
        and event.actor in last.data.get("approvers", ())
        and (event.data["id"] == last.data["id"] if is_of_change else event.revision == last.revision)
    ]
    return sorted({event.actor: event for event in (*given, last)}.values(), key=lambda event: event.pk)


def who(event: Event) -> str:
    """A relayed decision is the agent's word for it, and names no person."""
    if said := event.data.get("user_said"):
        return f"someone in chat (relayed by {event.actor}: “{shortened(said, 80)}”)"
    return event.actor


class _Record:
    """What is worked out once for all of a plan's files."""

    def __init__(self, trail: Trail) -> None:
        self.trail = trail
        self.seen = {pk: set(paths) for pk, paths in trail.seen.items()}
        self.covered: dict[int, Patterns] = {}
        """By revision, as the gate reads it."""
        self.altered: list[int] = []
        self.asked = {
            event.data["id"]: trail.patterns(event.data["files"])
            for event in trail.events
            if event.action == "modification.requested"
        }
        self.links = {
            trail.locate(name): Patterns([real])
            for event in trail.events
            if event.action == "links.updated"
            for name, real in event.data["real_paths"].items()
        }
        """What each name that is a symbolic link has led to."""
        self._read_revisions()

    def _read_revisions(self) -> None:
        trail = self.trail
        texts = {revision.number: revision.text for revision in trail.plan.revisions.all()}
        struck: list[str] = []
        for event in trail.events:
            if event.action not in WITH_CONTENT:
                continue
            number = event.revision or 0
            content = trail.contents.get(number)
            if content is None or revisions.digest(texts[number]) != event.data.get("content_hash"):
                self.altered.append(number)
            elif number not in self.covered:
                if event.action == "plan.edited" and (before := trail.contents.get(number - 1)):
                    struck = edits.dropped_files(before, content, struck)
                taken_out = Patterns(name for name in trail.located(struck) if not is_catch_all(name))
                self.covered[number] = trail.patterns(named_files(content), but=taken_out)


class _Replay:
    """One file's way through one plan."""

    def __init__(self, record: _Record, path: str) -> None:
        self._record, self._path = record, path
        self._named_as = self._through_link() or path
        self._rows = [Row(path, _NEVER_PLANNED)]
        self._keeps_row = False
        self._breaches: list[Row] = []
        self._listed: str | None = None  # the name that covers it in the revision that waits
        self._editor: Event | None = None
        self._is_approved = False
        self._last_approver = ""  # of a change
        self._pending: dict[int, Event] = {}

    def rows(self) -> list[Row]:
        if altered := self._record.altered:
            return [Row(self._path, f"Not known: revision {altered[0]} has been altered or removed", is_known=False)]
        for event in self._record.trail.events:
            if event.action in ("plan.submitted", "plan.edited"):
                self._revised(event)
            elif event.action == "plan.approved":
                self._approved(event)
            elif event.action in _NOT_APPROVED and self._listed and not self._is_approved:
                self._begin(self._in("the plan, " + _NOT_APPROVED[event.action].format(who(event))), event)
            elif event.action.startswith("modification."):
                self._modified(event)
            else:
                self._saw(event)
        is_only_a_breach = self._breaches and self._rows == [Row(self._path, _NEVER_PLANNED)]
        return self._breaches if is_only_a_breach else self._rows + self._breaches

    def _through_link(self) -> str | None:
        """The name that led to this file, unless the file was unplanned when it changed."""
        record, path = self._record, self._path
        if any(event.action == "file.unplanned" and path in record.seen[event.pk] for event in record.trail.events):
            return None
        if any(patterns.covers(path) for patterns in record.covered.values()):
            return None
        return next((name for name, real in record.links.items() if real.covers(path)), None)

    def _covering(self, event: Event) -> str | None:
        return self._record.covered[event.revision or 0].covering(self._named_as)

    def _revised(self, event: Event) -> None:
        was, self._listed = self._listed, self._covering(event)
        is_edit = event.action == "plan.edited"
        if self._listed:
            if not was:
                self._editor = event if is_edit else None
            self._begin(self._in("the plan, which waits for approval"), event)
        elif was and is_edit:
            self._begin(f"Taken out of the plan by {event.actor}’s edit", event)
        elif was:
            self._begin("Only in an earlier revision, which was not approved", event)

    def _approved(self, event: Event) -> None:
        self._is_approved = True
        if self._listed:
            self._allow(self._in("the approved plan"), event)
        elif self._rows[-1].event is None and not named_files(self._record.trail.contents[event.revision or 0]):
            self._begin("Not named: the approved plan lists no files", None)

    def _modified(self, event: Event) -> None:
        outcome, number = event.action.removeprefix("modification."), event.data["id"]
        change, row = f"a change to step {event.data['step_id']}", self._rows[-1]
        was_pending = self._pending.pop(number, None) if outcome in ("approved", "rejected", "withdrawn") else None
        if outcome == "requested" and self._record.asked[number].covers(self._named_as):
            self._pending[number] = event
        elif outcome == "approved":
            name, self._last_approver = self._covering(event), event.actor
            if name and not row.approvals:
                self._allow(f"Added by {change}{self._by_way_of(name)}", event)
            elif row.approvals and not name:
                row.until = event.at
                self._begin(f"Taken out by {change}, which {who(event)} approved", event)
        elif was_pending and not row.approvals:
            fate = f"{who(event)} rejected" if outcome == "rejected" else "was withdrawn undecided"
            self._begin(f"Asked for in {change}, which {fate}", event)
            self._keeps_row = outcome == "rejected"
        if self._pending and not self._rows[-1].approvals:
            asked = self._pending[max(self._pending)]
            self._begin(f"Asked for in a change to step {asked.data['step_id']}, which waits for approval", asked)

    def _saw(self, event: Event) -> None:
        row = self._rows[-1]
        if self._path in self._record.seen[event.pk]:
            if event.action in _BREACHES:
                how = _BREACHES[event.action]
                self._breaches.append(Row(self._path, how, event, change="Changed", changed_at=event.at))
            elif event.data.get("how") == "asked for":
                if not row.change:
                    row.change, row.changed_at = "The agent asked to write it", event.at
            # Approving a change that takes out a changed file marks the file as unplanned. That is no new write.
            elif event.action == "file.changed" or event.actor != self._last_approver:
                row.change, row.changed_at = "Changed", event.at
        elif event.action == "file.changed" and self._path in event.data.get("restored", ()):
            row.change, row.changed_at = "Put back as it was", event.at

    def _allow(self, how: str, event: Event) -> None:
        if (row := self._rows[-1]).change and not self._keeps_row:
            row.how, row.event, self._keeps_row = "Not yet in an approved plan or change", None, True
        self._begin(how, event)
        self._rows[-1].approvals, self._keeps_row = all_who_approved(event, self._record.trail.events), True

    def _begin(self, how: str, event: Event | None) -> None:
        """Rewrites the last row, unless it tells of an approval, a rejection or a change before approval."""
        if self._keeps_row:
            self._rows.append(Row(self._path, how, event))
        else:
            self._rows[-1].how, self._rows[-1].event = how, event
        self._keeps_row = False

    def _in(self, plan: str) -> str:
        name = self._listed or self._path
        edit = f", added by {self._editor.actor}’s edit" if self._editor else ""
        return f"In {plan}{self._by_way_of(name)}{edit}"

    def _by_way_of(self, name: str) -> str:
        if self._named_as != self._path:
            return f", through the link {self._named_as}"
        if name == self._path:
            return ""
        if name == ".":
            return ", as part of the whole project"
        return f", by the pattern {name}" if is_glob(name) else f", under the folder {name.rstrip('/')}/"
