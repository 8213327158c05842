"""Finds the one list in a plan that is its steps.

Every run of numbered headings, list and table is a candidate, ranked by its form and by the heading
over it. The best one wins whole: plans often give the same work twice, so lists are never added up.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import groupby

from workplans.markdown import vocabulary as words
from workplans.markdown.outline import Node
from workplans.markdown.sections import Numbered, Role, numbered, role

_NEXT_STEPS = re.compile(r"\bnext\b|próximos|siguientes|次の|下一步|다음", re.IGNORECASE)
_SHORT_PLAN = 4  # headings


class Rank(IntEnum):
    NONE = 0
    GUESS = 1  # Nothing over it says what it is, but it reads like instructions.
    BULLETS_OF_WORK = 2  # Bullets or plain headings under "Changes"
    LIST_OF_WORK = 3  # Numbers or checkboxes under "Changes", or straight under the title
    NUMBERED_HEADINGS = 4  # "2. Add the flag"
    LIST_OF_STEPS = 5  # Anything under "Steps", and numbered headings under "Changes"
    NAMED_HEADINGS = 6  # "Task 2: Add the flag"


@dataclass
class Candidate:
    rank: Rank
    steps: list[Node] = field(default_factory=list)


@dataclass(frozen=True)
class Place:
    """A node, the section that it is in, and the role of the nearest heading over it that has one."""

    node: Node
    section: Node
    role: Role
    direct: bool  # Whether that heading is the section's own.


def find_steps(root: Node, title: Node | None) -> list[Node]:
    places = list(_places(root, title, Role.UNKNOWN))
    runs = list(_numbered_runs(places))
    short = sum(place.node.kind == "heading" for place in places) <= _SHORT_PLAN
    candidates = [*runs, *_lists(places, {root, title}, short), *_plain_headings(places)]
    best = max(candidates, key=_preference, default=None)
    return _finest(best, runs).steps if best and best.rank else []


def _preference(candidate: Candidate) -> tuple[bool, Rank, int, int]:
    """One step alone is a last resort. Between equals, the outer wins, then the longer."""
    several = len(candidate.steps) > 1 and candidate.rank > Rank.GUESS
    return several, candidate.rank, -(candidate.steps[0].level or 9), len(candidate.steps)


def _finest(best: Candidate, runs: list[Candidate]) -> Candidate:
    """Where every phase is divided into tasks, the tasks are the steps."""
    owner = {node: step for step in best.steps for node in step.walk() if node is not step}
    for run in runs:
        if run.rank == Rank.NAMED_HEADINGS and {owner.get(node) for node in run.steps} == set(best.steps):
            return run if len(run.steps) > 1 else best
    return best


def _places(section: Node, title: Node | None, inherited: Role) -> Iterator[Place]:
    own = Role.UNKNOWN if section is title else role(section)
    # "Steps" under "Rollback" are still the rollback's.
    if inherited in (Role.ASIDE, Role.CHECKS) and own in (Role.STEPS, Role.WORK):
        own = inherited
    current = inherited if own is Role.UNKNOWN else own
    for node in section.children:
        if node is not title:
            yield Place(node, section, current, direct=own is not Role.UNKNOWN)
        if node.kind in ("heading", "label"):
            yield from _places(node, title, current)


def _numbered_runs(places: list[Place]) -> Iterator[Candidate]:
    """Headings of one level with the same word and a rising number, even across their parents."""
    runs: dict[tuple[int, str], list[list[tuple[Place, Numbered]]]] = {}
    for place in places:
        if place.node.kind in ("heading", "label") and (found := numbered(place.node.text)):
            alike = runs.setdefault((min(place.node.level, 7), found.name), [])
            if not alike or found.number < alike[-1][-1][1].number or found.number == alike[-1][0][1].number:
                alike.append([])
            alike[-1].append((place, found))
    for alike in runs.values():
        for run in alike:
            yield Candidate(_rank_run(run), [place.node for place, _ in run])


def _rank_run(run: list[tuple[Place, Numbered]]) -> Rank:
    over, name = run[0][0].role, run[0][1].name
    if over in (Role.ASIDE, Role.CHECKS) or words.NOT_A_STEP.fullmatch(name):
        return Rank.NONE
    if len(run) == 1 and run[0][1].number != (1,):
        return Rank.NONE
    if words.STEP_NAME.search(name):
        return Rank.GUESS if over in (Role.BACKGROUND, Role.DESCRIPTION) else Rank.NAMED_HEADINGS
    headings = [place.node for place, _ in run]
    if len(run) == 1 or over is Role.BACKGROUND or _are_chapters(headings, over):
        return Rank.NONE
    if over is Role.DESCRIPTION:
        return Rank.BULLETS_OF_WORK if any(map(_is_instruction, headings)) else Rank.NONE
    return Rank.NUMBERED_HEADINGS if over is Role.UNKNOWN else Rank.LIST_OF_STEPS


def _are_chapters(headings: list[Node], over: Role) -> bool:
    """Whether these are a document's own parts, as in "1. Overview", "2. Risks"."""
    chapters = [
        node
        for node in headings
        if role(node) in (Role.DESCRIPTION, Role.BACKGROUND, Role.ASIDE, Role.STEPS) and not _is_instruction(node)
    ]
    if over is not Role.UNKNOWN:
        return len(chapters) * 2 > len(headings)
    return len(chapters) > 1 and (headings[0] in chapters or len(chapters) * 3 >= len(headings))


def _lists(places: list[Place], top: set[Node | None], short: bool) -> Iterator[Candidate]:
    blocks = [place for place in places if place.node.kind in ("list", "table") and place.node.marker != ">"]
    for place, items in _joined(blocks):
        if items:
            yield Candidate(_rank_list(place, items, at_top=place.section in top, short=short), items)


def _joined(blocks: list[Place]) -> Iterator[tuple[Place, list[Node]]]:
    """A list that code or a heading interrupts goes on where its numbers, or its checkboxes, do."""
    first: Place | None = None
    items: list[Node] = []
    for place in blocks:
        following = _task_rows(place.node) if place.node.kind == "table" else place.node.children
        if first and items and following and _continues(first, items[-1], place, following[0]):
            items += following
        elif (
            first
            and items
            and items[-1].marker.isdecimal()
            and place.section is first.section
            and (not following or not following[0].marker.isdecimal())
            and items[-1].line < place.node.line
        ):
            yield place, list(following)
        else:
            if first:
                yield first, items
            first, items = place, list(following)
    if first:
        yield first, items


def _continues(first: Place, last: Node, place: Place, item: Node) -> bool:
    if last.marker.isdecimal() and item.marker.isdecimal():
        return int(item.marker) == int(last.marker) + 1
    siblings = place.section is first.section or not (place.direct or first.direct)
    return last.checkbox and item.checkbox and siblings and place.role is first.role


def _task_rows(table: Node) -> list[Node]:
    """The rows under a task-like column, each given that cell as its text."""
    columns = [index for index, name in enumerate(table.cells) if words.TASK_COLUMN.fullmatch(name)]
    if not columns or words.FILES.search(table.cells[0]):
        return []
    for row in table.children:
        worded = (cell for cell in row.cells[columns[0] :] if len(cell) > 5)
        row.text = next(worded, row.cells[columns[0]])
    return table.children


def _rank_list(place: Place, items: list[Node], *, at_top: bool, short: bool) -> Rank:
    ordered = items[0].marker.isdecimal() or items[0].checkbox or items[0].kind == "row"
    instructions = sum(map(_is_instruction, items)) * 2 > len(items)
    if (
        place.role not in (Role.STEPS, Role.WORK, Role.UNKNOWN)
        or words.FILES.search(place.section.text[-40:])
        and not at_top
    ):
        return Rank.NONE
    if place.role is Role.STEPS and _NEXT_STEPS.search(place.section.text):
        return Rank.GUESS if ordered else Rank.NONE
    if place.role is Role.STEPS and place.direct:
        return Rank.LIST_OF_STEPS
    if ordered and (at_top or (place.role is not Role.UNKNOWN and (place.direct or items[0].checkbox))):
        return Rank.LIST_OF_WORK
    if instructions and (at_top or (place.role is Role.WORK and place.direct)):
        return Rank.BULLETS_OF_WORK
    return Rank.GUESS if ordered and (instructions or short) else Rank.NONE


def _plain_headings(places: list[Place]) -> Iterator[Candidate]:
    """Headings without numbers, straight under "Steps" or "Changes"."""
    headings = [place for place in places if place.node.kind == "heading" and place.direct]
    for _, group in groupby(sorted(headings, key=lambda place: place.section.line), lambda place: place.section):
        run = list(group)
        nodes = [place.node for place in run if role(place.node) not in (Role.ASIDE, Role.BACKGROUND)]
        if len(nodes) > 1 and run[0].role in (Role.STEPS, Role.WORK) and not _are_chapters(nodes, Role.UNKNOWN):
            yield Candidate(Rank.LIST_OF_STEPS if run[0].role is Role.STEPS else Rank.BULLETS_OF_WORK, nodes)


def _is_instruction(node: Node) -> bool:
    text = description(node)
    return any(verbs.match(text) for verbs in (words.CREATE, words.CHANGE, words.ACTION))


def description(node: Node) -> str:
    """A step's own words, without "Task 2:" in front."""
    found = numbered(node.text)
    labelled = found and (node.kind in ("heading", "label") or words.STEP_NAME.fullmatch(found.name))
    return (found.title if found and labelled else node.text).rstrip(":： ")
