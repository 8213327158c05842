"""Checking the hash chains. Memory grows with the number of agents, and not with the number of events."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import islice
from typing import Any

from workplans.audit import approvals, export, strikes
from workplans.audit.earlier import Exported
from workplans.audit.replay.comparing import Replay
from workplans.audit.stored import AT_AS_STORED, CHUNK, read_time
from workplans.events.log import HASHED_FIELDS, event_hash
from workplans.models import Agent, Event
from workplans.plans import search
from workplans.support.database import snapshot

_START = (0, "")


class Verification:
    """`on_progress` is told of each event that has been read, in the database or in the export."""

    def __init__(self, on_progress: Callable[[int], object] = lambda events: None) -> None:
        self.checked = self.compared = 0
        self._on_progress = on_progress
        self._heads: dict[int | None, tuple[int, str]] = {}
        self._agents: dict[int, str] = {}
        self._vouchers = strikes.Vouchers()

    def problems(self, earlier: Iterable[Exported] = ()) -> Iterator[str]:
        """A sentence for each, naming its place."""
        with snapshot():
            is_sound = True
            for problem in self._in_record(earlier):
                is_sound = False
                yield problem
            # The index is made from the rows, so it can be judged only by rows that agree with the record.
            for plan in search.wrongly_indexed() if is_sound else ():
                yield (
                    f"Plan {plan.key}: its entry in the search index is missing or differs from the record, "
                    "so a search may miss it. Run `tidepool audit reindex`."
                )

    def _in_record(self, earlier: Iterable[Exported]) -> Iterator[str]:
        with closing(Replay()) as replay:
            self._agents = dict(Agent.objects.values_list("pk", "name"))
            yield from self._against(iter(earlier))  # first, so that a bad file is refused at once
            yield from self._in_chains(replay)
            for agent_id in self._agents.keys() - self._heads.keys():
                yield f"All of {self._chain(agent_id)} was removed."
            yield from approvals.changed_since_accepted()
            yield from replay.problems()

    def _in_chains(self, replay: Replay) -> Iterator[str]:
        """A chain's lock is taken before an id is, so within a chain the ids rise on either database."""
        in_order = Event.objects.annotate(time=AT_AS_STORED).order_by("pk")
        events: Any = in_order.values_list("time", *HASHED_FIELDS[1:], "id", "hash", named=True).iterator(CHUNK)
        with closing(events):
            for event in events:
                yield from self._of(event)
                if not replay.take(event) and self._is_intact(event):
                    place = self._place(event.id, event.agent_id, event.sequence)
                    yield f"{place} can't be replayed: {event.action} does not fit the events before it."
                self.checked += 1
                self._on_progress(1)

    def _of(self, event: Any) -> Iterator[str]:
        sequence, previous_hash = self._heads.get(event.agent_id, _START)
        if not self._is_intact(event):
            self._heads[event.agent_id] = sequence + 1, event.hash  # its own number may be what was changed
            yield f"{self._place(event.id, event.agent_id, event.sequence)} was changed."
            return
        if (event.sequence, event.previous_hash) != (sequence + 1, previous_hash):
            yield self._break_before(event, sequence)
        if event.sequence > sequence:
            self._heads[event.agent_id] = event.sequence, event.hash
        if event.action in approvals.WITH_CONTENT:
            yield from approvals.problems_of(event)

    def _break_before(self, event: Any, reached: int) -> str:
        place = self._place(event.id, event.agent_id, event.sequence)
        if event.sequence == reached + 1:
            return f"{place} does not follow from the event before it, which was changed or replaced."
        if event.sequence <= reached or Event.objects.filter(agent=event.agent_id, sequence=reached + 1).exists():
            return f"{place} is out of order: it comes after number {reached}."
        first, last = reached + 1, event.sequence - 1
        gap = f"number {first} was" if first == last else f"numbers {first} to {last} were"
        return f"{place} follows a gap: {gap} removed."

    def _against(self, earlier: Iterator[Exported]) -> Iterator[str]:
        """Only a chain's first loss is spelled out, since all that follows a cut is lost too."""
        losses: dict[int | None, int] = {}
        while batch := list(islice(earlier, CHUNK)):
            stored = dict(Event.objects.filter(pk__in=[event.id for event in batch]).values_list("pk", "hash"))
            for event in batch:
                if stored.get(event.id) != event.hash:
                    if event.agent_id not in losses:
                        fate = "differs now: the chain was rebuilt" if event.id in stored else "was removed"
                        yield f"{self._place(event.id, event.agent_id, event.sequence)} is in the export, and {fate}."
                    losses[event.agent_id] = losses.get(event.agent_id, 0) + 1
                elif event.id in self._vouchers and not strikes.explain(
                    event.row, export.as_read(event.id, event.format)
                ):
                    place = self._place(event.id, event.agent_id, event.sequence)
                    yield f"{place} is said to be struck, but differs from the export by more than struck text."
            self.compared += len(batch)
            self._on_progress(len(batch))
        for agent_id, count in losses.items():
            if count > 1:
                yield f"In all, {count:,} events of {self._chain(agent_id)} are no longer as they were exported."

    def _place(self, event_id: int, agent_id: int | None, sequence: int) -> str:
        return f"Event {event_id} (number {sequence} in {self._chain(agent_id)})"

    def _chain(self, agent_id: int | None) -> str:
        if agent_id is None:
            return "the chain of people and projects"
        return f"the chain of agent {self._agents.get(agent_id, agent_id)}"

    def _is_intact(self, event: Any) -> bool:
        try:
            now = event_hash(read_time(event.time), *event[1 : len(HASHED_FIELDS)])
        except (OverflowError, TypeError, ValueError):  # SQLite lets a column hold a value of any type
            return False
        return now == self._vouchers.hash_of(event.id, event.hash)
