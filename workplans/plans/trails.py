"""What the record says of a plan's files: its events about them, and the revisions that those events refer to."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import orjson
from django.db.models import Prefetch, Q, prefetch_related_objects

from workplans.events.fingerprints import fingerprint
from workplans.models import Event, Plan, PlanFile
from workplans.plans.content import Content, named_files
from workplans.support.paths import Patterns, Workspace, is_absolute, normalised

_OF_FILES_SEEN = ("file.changed", "file.unplanned", "file.changed_while_held", "gate.bypassed")
_ALSO_WANTED = (
    *("plan.submitted", "plan.edited", "plan.approved", "plan.rejected", "plan.goal_replaced"),
    *("modification.requested", "modification.approved", "modification.rejected", "modification.withdrawn"),
    *("plan.changes_requested", "plan.cancelled", "links.updated"),
)


def of(plans: Iterable[Plan]) -> list["Trail"]:
    """In the same few queries, however many plans there are."""
    plans = list(plans)
    wanted = Event.objects.filter(Q(action__in=[*_OF_FILES_SEEN, *_ALSO_WANTED]) | Q(actor_kind=Event.ActorKind.PERSON))
    events = Prefetch("events", wanted.order_by("plan", "pk"), "file_events")
    prefetch_related_objects(plans, events, "revisions", "checkouts")
    return [Trail(plan, list(filter(is_readable, vars(plan)["file_events"]))) for plan in plans]


def is_readable(event: Event) -> bool:
    """A damaged event is for `audit verify` to report, and must not stop every search."""
    try:
        return isinstance(event.data, dict)
    except orjson.JSONDecodeError:
        return False


@dataclass
class Trail:
    """Its paths are from the project's root, unless they are outside it."""

    plan: Plan
    events: list[Event]

    @cached_property
    def roots(self) -> list[str]:
        known = (self.plan.root, *(checkout.root for checkout in self.plan.checkouts.all()))
        return list(dict.fromkeys(normalised(root) for root in known if root))

    @cached_property
    def contents(self) -> dict[int, Content]:
        """By revision. One that has been damaged is left out."""
        found = {}
        for revision in self.plan.revisions.all():
            with suppress(ValueError, LookupError, TypeError, AttributeError):
                named_files(revision.content)
                found[revision.number] = revision.content
        return found

    @cached_property
    def named(self) -> list[str]:
        """The files, folders and globs of every revision, and of every change that was asked for."""
        listed = [
            path
            for content in self.contents.values()
            for path, kind in named_files(content).items()
            if kind != PlanFile.Kind.TEST or PlanFile.SENTENCE_MARK not in path
        ]
        asked = (event.data.get("files", ()) for event in self.events if event.action == "modification.requested")
        return self.located([*listed, *(path for paths in asked for path in paths)])

    @cached_property
    def seen(self) -> dict[int, list[str]]:
        """By event, the files that changed, or that the agent set out to write."""
        return {event.pk: self._seen_in(event) for event in self.events}

    def _seen_in(self, event: Event) -> list[str]:
        if event.action not in _OF_FILES_SEEN:
            return []
        if "files" not in event.data:  # of a command's files, the event has only the fingerprint
            noted = {each["id"]: each["files"] for each in event.data.get("deviations", ())}
            stored = self.plan.deviations.filter(pk__in=noted).values_list("pk", "files")
            return [path for pk, files in stored if fingerprint(files) == noted[pk] for path in files]
        renamed = [version["old_path"] for version in event.data.get("versions", ()) if "old_path" in version]
        return [*event.data["files"], *renamed]

    @cached_property
    def paths(self) -> list[str]:
        """All that it named or touched."""
        return list(dict.fromkeys([*self.named, *(path for paths in self.seen.values() for path in paths)]))

    @property
    def people(self) -> set[str]:
        return {event.actor for event in self.events if event.actor_kind == Event.ActorKind.PERSON}

    @cached_property
    def may_hide_changes(self) -> bool:
        """Whether a file under one of its folders may yet change, or may have changed unseen."""
        if self.plan.is_open:
            return True
        has_gaps = any(each.missing or each.overflowed or not each.settled for each in self.plan.checkouts.all())
        was_approved = any(event.action == "plan.approved" for event in self.events)
        return was_approved and (has_gaps or not self.plan.checkout_watched)

    def patterns(self, names: Iterable[str], but: Patterns | None = None) -> Patterns:
        return Workspace(next(iter(self.roots), "")).patterns(self.located(names), but)

    def located(self, names: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(self.locate(normalised(name.strip())) for name in names if name.strip()))

    def locate(self, name: str) -> str:
        places = (Workspace(root).locate_named(name) for root in self.roots)
        return next((place for place in places if not is_absolute(place)), name)
