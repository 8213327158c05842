"""What changed between two revisions of a plan, by step and by word."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from django.utils.safestring import SafeString

from workplans.plans.places import match_places
from workplans.support.matching import in_order, match_alike, match_equal
from workplans.web.diff.text import LineChange, line_diff, word_diff

Content = Mapping[str, Any]
Step = Mapping[str, Any]
Status = Literal["added", "removed", "changed", "moved", "same"]

TEXTS = {"goal": "Goal", "summary": "Summary", "approach": "Approach", "estimated_complexity": "Complexity"}
PROSE_LISTS = {"risks": "Risks", "alternatives_considered": "Alternatives considered"}
FILE_LISTS = {
    "files_to_create": "Files to create",
    "files_to_modify": "Files to modify",
    "tests_to_write": "Tests to write",
}
# A Markdown plan's other fields are read out of its text, so the line diff already shows them.
MARKDOWN_FIELDS = {"goal", *FILE_LISTS}


@dataclass(frozen=True, slots=True)
class ItemChange:
    status: Status
    html: SafeString


@dataclass(frozen=True)
class FieldChange:
    name: str
    label: str
    items: list[ItemChange]
    is_paths: bool = False


@dataclass(frozen=True, slots=True)
class StepChange:
    status: Status
    old_id: int | None
    new_id: int | None
    description: SafeString
    verification: SafeString
    files: list[ItemChange]
    depends_on: list[ItemChange]

    @property
    def is_renumbered(self) -> bool:
        return self.old_id is not None and self.new_id is not None and self.old_id != self.new_id


@dataclass(frozen=True)
class RevisionDiff:
    fields: list[FieldChange]
    steps: list[StepChange]
    lines: list[LineChange]

    @property
    def counts(self) -> dict[str, int]:
        return dict(Counter(step.status for step in self.steps if step.status != "same"))

    @property
    def changed(self) -> bool:
        return bool(self.fields or self.lines or self.counts)


def diff_revisions(old: Content, new: Content) -> RevisionDiff:
    return RevisionDiff(
        fields=list(_field_changes(old, new)),
        steps=list(_step_changes(old.get("steps") or [], new.get("steps") or [])),
        lines=line_diff(old.get("markdown") or "", new.get("markdown") or ""),
    )


def _field_changes(old: Content, new: Content) -> Iterator[FieldChange]:
    both_markdown = old.get("markdown") and new.get("markdown")
    for name, label in (TEXTS | PROSE_LISTS | FILE_LISTS).items():
        if both_markdown and name not in MARKDOWN_FIELDS:
            continue
        if name in TEXTS:
            items = [_item(old.get(name) or None, new.get(name) or None)]
        else:
            before, after = ([_item_text(item) for item in side.get(name) or []] for side in (old, new))
            items = _item_changes(before, after, allow_edits=name in PROSE_LISTS)
        if any(item.status != "same" for item in items):
            yield FieldChange(name, label, items, is_paths=name in FILE_LISTS)


def _item_text(item: str | Mapping[str, Any]) -> str:
    return item if isinstance(item, str) else "\n".join(f"{key}: {item[key]}" for key in sorted(item))


def _step_changes(old: Sequence[Step], new: Sequence[Step]) -> Iterator[StepChange]:
    found = match_places(old, new)
    step_map = {old[i]["id"]: new[j]["id"] for i, j in found.items()}
    in_place = dict(in_order(sorted(found.items())))
    for i, j in _reading_order(len(old), len(new), found):
        before, after = {} if i is None else old[i], {} if j is None else new[j]
        moved = i in found and i not in in_place
        needed = [str(step_map.get(other, f"{other} (removed)")) for other in before.get("depends_on", [])]
        depends_on = _item_changes(needed, [str(other) for other in after.get("depends_on", [])])
        files = _item_changes(before.get("files", []), after.get("files", []))
        description = _item(before.get("description"), after.get("description"))
        verification = _item(before.get("verification"), after.get("verification"))
        status = description.status
        if status == "same" and any(part.status != "same" for part in (verification, *files, *depends_on)):
            status = "changed"
        elif status == "same" and moved:
            status = "moved"
        yield StepChange(
            status, before.get("id"), after.get("id"), description.html, verification.html, files, depends_on
        )


def _item_changes(old: Sequence[str], new: Sequence[str], *, allow_edits: bool = False) -> list[ItemChange]:
    found: dict[int, int] = {}
    match_equal(old, new, found)
    if allow_edits:
        match_alike(old, new, found)
    return [
        _item(None if i is None else old[i], None if j is None else new[j])
        for i, j in _reading_order(len(old), len(new), found)
    ]


def _item(old: str | None, new: str | None) -> ItemChange:
    html = word_diff(old or "", new or "")
    if (old or "") == (new or ""):
        return ItemChange("same", html)
    return ItemChange("added" if old is None else "removed" if new is None else "changed", html)


def _reading_order(old_count: int, new_count: int, found: dict[int, int]) -> Iterator[tuple[int | None, int | None]]:
    """(old place, new place) in the new order, with what was removed after what it used to follow."""
    removed_after: dict[int, list[int]] = defaultdict(list)
    last = -1
    for i in range(old_count):
        if i in found:
            last = found[i]
        else:
            removed_after[last].append(i)
    origins = {j: i for i, j in found.items()}
    for j in range(-1, new_count):
        if j >= 0:
            yield origins.get(j), j
        yield from ((i, None) for i in removed_after.get(j, []))
