"""What a write makes of the stored list. Nothing here touches the database or changes its arguments."""

import secrets
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from tidepool.protocol import limits
from workplans.support.errors import Invalid
from workplans.todos.items import Draft, Todo


def merged(stored: Mapping[str, Todo], drafts: Sequence[Draft], now: str) -> tuple[list[Todo], list[str]]:
    """The new list, and warnings for the writer. An unchanged item is the stored object itself."""
    ids = _ids_for(drafts, stored)
    drafts, warnings = _one_in_progress(drafts, ids)
    written = [as_todo(key, draft, stored.get(key), now) for key, draft in zip(ids, drafts, strict=True)]
    if _all_completed(written) or _all_completed(stored.values()):
        return written, warnings

    named = set(ids)
    omitted = [todo for key, todo in stored.items() if key not in named]
    if dropped := [todo["id"] for todo in omitted if todo["status"] != "completed"]:
        warnings.append(f"Open items that this write left out now show as dropped, not done: {some(dropped)}.")
    kept: list[Todo] = [
        todo if todo["status"] == "completed" else {**todo, "status": "completed", "dropped": True, "updated_at": now}
        for todo in omitted
    ]
    return within_limit(kept + written), warnings


def within_limit(todos: list[Todo]) -> list[Todo]:
    """The list, less as many of its oldest completed items as it takes. What a write names comes last, and stays."""
    excess = len(todos) - limits.TODOS
    if excess <= 0:
        return todos
    finished = [todo["id"] for todo in todos if todo["status"] == "completed"]
    if len(finished) < excess:
        raise Invalid.at({"todos": f"The list would pass the limit of {limits.TODOS} open items."})
    gone = set(finished[:excess])
    return [todo for todo in todos if todo["id"] not in gone]


def as_todo(key: str, draft: Draft, stored: Todo | None, now: str) -> Todo:
    content, status, priority = draft["content"], draft["status"], draft.get("priority", "medium")
    created_at, updated_at = draft.get("created_at"), draft.get("updated_at")
    dropped = False
    if stored:
        created_at = created_at or stored["created_at"]
        dropped = stored["dropped"] and status == "completed"
        if content == stored["content"] and status == stored["status"] and priority == stored["priority"]:
            updated_at = updated_at or stored["updated_at"]
            if created_at == stored["created_at"] and updated_at == stored["updated_at"]:
                return stored
    return {
        "id": key,
        "content": content,
        "status": status,
        "priority": priority,
        "created_at": created_at or now,
        "updated_at": updated_at or now,
        "dropped": dropped,
    }


def says_the_same(draft: Draft, todo: Todo) -> bool:
    return (draft["content"], draft["status"]) == (todo["content"], todo["status"]) and (
        draft.get("priority", todo["priority"]) == todo["priority"]
    )


def new_id() -> str:
    return f"t-{secrets.token_hex(5)}"


def _ids_for(drafts: Sequence[Draft], stored: Mapping[str, Todo]) -> list[str]:
    given = [draft.get("id") or "" for draft in drafts]
    taken = set(given)
    if len(taken) == len(given) and "" not in taken:
        return given
    refuse_duplicates(given)
    unclaimed = defaultdict(list)
    for key, todo in reversed(list(stored.items())):
        if key not in taken:
            unclaimed[gist(todo["content"])].append(key)

    def same_content(draft: Draft) -> str:
        keys = unclaimed[gist(draft["content"])]
        return keys.pop() if keys else new_id()

    return [key or same_content(draft) for key, draft in zip(given, drafts, strict=True)]


def refuse_duplicates(ids: list[str]) -> None:
    seen = set()
    for index, key in enumerate(ids):
        if key and key in seen:
            raise Invalid.at({f"todos[{index}].id": f"Duplicate id {key!r}. Give each item its own."})
        seen.add(key)


def gist(content: str) -> str:
    return " ".join(content.casefold().split())


def _one_in_progress(drafts: Sequence[Draft], ids: list[str]) -> tuple[Sequence[Draft], list[str]]:
    extra = [index for index, draft in enumerate(drafts) if draft["status"] == "in_progress"][1:]
    if not extra:
        return drafts, []
    demoted = list(drafts)
    for index in extra:
        demoted[index] = {**drafts[index], "status": "pending"}
    names = some([ids[index] for index in extra])
    return demoted, [f"Only one item can be in_progress. The first stays so, and these are pending: {names}."]


def _all_completed(todos: Iterable[Todo]) -> bool:
    return all(todo["status"] == "completed" for todo in todos)


def some(ids: list[str]) -> str:
    return ", ".join(ids[:10]) + (f" and {len(ids) - 10} more" if len(ids) > 10 else "")
