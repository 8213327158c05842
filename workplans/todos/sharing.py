"""One writer's view of a list that others write too, and what its write may do to their items.

    Whose                  Sent back unchanged   Sent back changed       Left out
    a live session's       stays theirs          the writer gets a copy  stays
    an unsure session's    stays theirs          becomes the writer's    stays
    a gone session's       becomes the writer's  becomes the writer's    dropped, as the writer's own would be
    a person's             becomes the writer's  becomes the writer's    stays, unless the writer has no session

A client's own todo tool has never been shown the list, so it drops nothing of anybody else's.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from zlib import crc32

from tidepool.protocol import limits
from workplans.todos import merging
from workplans.todos.items import Draft, Todo
from workplans.todos.owners import Owner, Presence
from workplans.todos.store import SESSIONLESS, StoredList, Writer

_FREE = (Presence.GONE, Presence.NOBODY)


@dataclass(frozen=True)
class Item:
    """Somebody else's, with an id that no other item in the view has."""

    id: str
    todo: Todo
    owner: Owner
    news_at: float

    @property
    def is_open(self) -> bool:
        return self.todo["status"] != "completed"


@dataclass
class Outcome:
    lists: dict[Writer, list[Todo]]
    warnings: list[str]
    taken: dict[str, tuple[Writer, str]] = field(default_factory=dict)  # by new id: whose it was, and its id there
    echoed: list[Item] = field(default_factory=list)
    is_stale: bool = False


@dataclass(frozen=True)
class View:
    stored: StoredList
    writer: Writer
    owners: Mapping[Writer, Owner]
    seen_at: float | None

    @cached_property
    def others(self) -> dict[tuple[Writer, str], Item]:
        """In the list's order, by their writer and the id that it gave them."""
        taken, items = set(self.stored.of(self.writer).todos), {}
        for writer, todo in self.stored.in_order():
            if writer != self.writer:
                key = todo["id"]
                while key in taken:
                    key = _qualified(key, writer)
                taken.add(key)
                owner, written_at = self.owners[writer], self.stored.parts[writer].written_at[todo["id"]]
                items[writer, todo["id"]] = Item(key, todo, owner, max(written_at, owner.left_at))
        return items

    def todos(self) -> list[Todo]:
        return [self._shown(writer, todo) for writer, todo in self.stored.in_order()]

    def after_write(self, echoed: Sequence[Item]) -> list[Todo]:
        """Leaves out other sessions' work in hand, which a model would otherwise be sent with every write."""
        if self.writer == SESSIONLESS:
            return self.todos()
        sent = {(item.owner.writer, item.todo["id"]) for item in echoed}
        return [
            self._shown(writer, todo)
            for writer, todo in self.stored.in_order()
            if writer == self.writer or self.owners[writer].presence in _FREE or (writer, todo["id"]) in sent
        ]

    @property
    def has_news(self) -> bool:
        return any(self._is_news(item) for item in self.others.values())

    def written(self, drafts: Sequence[Draft], now: str, *, native: bool) -> Outcome:
        own_drafts: list[Draft] = []
        taken, echoed, copied = {}, [], []
        for draft, item in zip(drafts, self._meant_by(drafts, native=native), strict=True):
            if item is None:
                own_drafts.append(draft)
            elif item.owner.presence not in _FREE and merging.says_the_same(draft, item.todo):
                echoed.append(item)
            elif item.owner.presence is Presence.LIVE:
                own_drafts.append(draft)
                copied.append(item)
            else:
                key = draft.get("id") or item.id
                own_drafts.append({**draft, "id": key})
                taken[item.id] = key, item

        # What the write may drop is merged as if it were the writer's, and then goes back to whose it was.
        scope: dict[str, Todo] = {}
        lent: dict[str, Item] = {}
        named = {draft.get("id") for draft in own_drafts}
        for writer, todo in self.stored.in_order():
            if (item := self.others.get((writer, todo["id"]))) is None:
                scope[todo["id"]] = todo
            elif item.id in taken:
                scope[taken[item.id][0]] = {**todo, "id": taken[item.id][0]}
            elif not native and self._may_drop(item):
                key = _qualified(item.id, writer) if item.id in named else item.id
                scope[key], lent[key] = {**todo, "id": key}, item
        todos, warnings = merging.merged(scope, own_drafts, now)

        moved = [item for _, item in taken.values()]
        leaving = [*moved, *lent.values(), *(self._finished_and_gone() if native else ())]
        lists = self._parts(todos, lent, leaving)
        if echoed:
            warnings.append(f"These are another session's, and stay so. You need not send them: {_ids(echoed)}.")
        if copied:
            warnings.append(f"Another session is working on these, so you now have copies of them: {_ids(copied)}.")
        touched = [*moved, *copied, *lent.values()]
        origins = {key: (item.owner.writer, item.todo["id"]) for key, item in taken.values()}
        return Outcome(lists, warnings, origins, echoed, is_stale=not native and self._is_stale(touched))

    def _meant_by(self, drafts: Sequence[Draft], *, native: bool) -> list[Item | None]:
        """For each draft, the other writer's item that it stands for. An id alone won't do: everybody uses "1"."""
        own = self.stored.of(self.writer).todos
        own_gists = {merging.gist(todo["content"]) for todo in own.values()}
        knows_the_list = self.seen_at is not None and not native
        by_id, by_gist = defaultdict(list), defaultdict(list)
        for item in self.others.values():
            is_free = item.owner.presence in _FREE
            if is_free or knows_the_list:
                by_id[item.id].append(item)
            if is_free and (item.is_open or not native):
                by_gist[merging.gist(item.todo["content"])].append(item)

        meant: list[Item | None] = []
        used: set[str] = set()
        given = {draft.get("id") for draft in drafts}
        for draft in drafts:
            key, gist = draft.get("id"), merging.gist(draft["content"])
            found = [item for item in by_id[key or ""] if self._is_the_same_item(draft, item)]
            if not found and key not in own and (key or gist not in own_gists):
                found = [item for item in by_gist[gist] if item.id not in given]
            meant.append(item_meant := next((item for item in found if item.id not in used), None))
            if item_meant:
                used.add(item_meant.id)
        return meant

    def _is_the_same_item(self, draft: Draft, item: Item) -> bool:
        return (
            merging.gist(draft["content"]) == merging.gist(item.todo["content"])
            or draft.get("created_at") == item.todo["created_at"]
            or (self.writer == SESSIONLESS and self._may_drop(item))
        )

    def _may_drop(self, item: Item) -> bool:
        presence = item.owner.presence
        return presence is Presence.GONE or (presence is Presence.NOBODY and self.writer == SESSIONLESS)

    def _finished_and_gone(self) -> list[Item]:
        unfinished = {item.owner.writer for item in self.others.values() if item.is_open}
        gone = (item for item in self.others.values() if item.owner.presence is Presence.GONE)
        return [item for item in gone if item.owner.writer not in unfinished]

    def _parts(self, todos: list[Todo], lent: dict[str, Item], leaving: list[Item]) -> dict[Writer, list[Todo]]:
        changes: dict[Writer, dict[str, Todo | None]] = defaultdict(dict)
        for item in leaving:
            changes[item.owner.writer][item.todo["id"]] = None
        own = []
        for todo in todos:
            item_lent = lent.get(todo["id"])
            if item_lent is None or item_lent.owner.presence is Presence.NOBODY:
                own.append(todo)
            else:
                kept: Todo = {**todo, "id": item_lent.todo["id"]}
                changes[item_lent.owner.writer][kept["id"]] = item_lent.todo if kept == item_lent.todo else kept
        theirs = {
            writer: [todo for todo in (self.stored.parts[writer].todos | changed).values() if todo]
            for writer, changed in changes.items()
        }
        return {**theirs, self.writer: own}

    def _is_stale(self, touched: list[Item]) -> bool:
        """A session is shown a person's additions too. A caller with no session is shown whatever is open."""
        due = (
            item
            for item in self.others.values()
            if self.writer == SESSIONLESS or item.owner.presence is Presence.NOBODY
        )
        # An item that its writer has just completed must not be reopened by somebody who has not seen that.
        in_hand = (item for item in touched if item.owner.presence not in _FREE)
        return any(item.is_open and self._is_news(item) for item in (*touched, *due)) or any(
            map(self._is_news, in_hand)
        )

    def _is_news(self, item: Item) -> bool:
        return self.seen_at is None or item.news_at > self.seen_at

    def _shown(self, writer: Writer, todo: Todo) -> Todo:
        item = self.others.get((writer, todo["id"]))
        return item.owner.marks({**todo, "id": item.id}) if item else todo


def _qualified(key: str, writer: Writer) -> str:
    suffix = f"~{crc32(repr((key, *writer)).encode()):08x}"
    return key[: limits.ID_CHARACTERS - len(suffix)] + suffix


def _ids(items: list[Item]) -> str:
    return merging.some([item.id for item in items])
