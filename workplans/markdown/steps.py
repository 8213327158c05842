"""Finds the one list in a plan that is its steps.

Every run of numbered headings, list and table is a candidate, ranked by its form and by the heading
over it. The best one wins whole: plans often give the same work twice, so lists are never added up.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from itertools import islice

from workplans.markdown import vocabulary as words
from workplans.markdown.file_names import find_paths
from workplans.markdown.outline import Node, Role, numbered, role

_SHORT_PLAN = 3  # headings under the title
_LONG_DOCUMENT = 6  # chapters
# Spec Kit's "T012 [P] [US1]", OpenSpec's "2.1", and Kiro's "2." and "* 2.1".
_TASK_ID = re.compile(
    r"(?P<optional>\* )?(?P<id>T\d{3,4}[a-z]?|\d{1,3}(?:\.\d{1,3}){1,3}[a-z]?|\d{1,3}(?=\.))[.:]? "
    r"(?:\[(?:P|US\d+)\] ?)*(?=\S)"
)
_WORK = (Role.STEPS, Role.WORK)
_CHAPTERS = (Role.DESCRIPTION, Role.BACKGROUND, Role.ASIDE, Role.STEPS)


@dataclass(frozen=True, slots=True)
class Place:
    node: Node
    section: Node
    role: Role  # Of the nearest heading over it that has one.
    direct: bool  # Whether that heading is its own section's.
    at_top: bool  # Whether only the plan's title stands over it.


@dataclass(frozen=True, slots=True)
class Series:
    place: Place  # Where it starts.
    nodes: list[Node]


class Rank(IntEnum):
    NONE = 0
    GUESS = 1  # Nothing over it says what it is, but it reads like instructions.
    POSSIBLE = 2  # Instructions in bullets or plain headings under "Changes"
    LIKELY = 3  # Numbers or checkboxes under "Changes", or straight under the title
    HEADINGS = 4  # "2. Add the flag" anywhere, or plain headings under "Steps"
    ANNOUNCED = 5  # A list under "Steps", or numbered headings under "Changes"
    NAMED = 6  # "Task 2: Add the flag"


@dataclass(frozen=True)
class Candidate:
    rank: Rank
    steps: list[Node]


def find_steps(root: Node, title: Node | None) -> list[Node]:
    if tasks := [node for node in root.walk() if node.kind == "heading" and node.marker == "task"]:
        return tasks
    places = list(_places_in(root, title))
    short = sum(place.node.kind == "heading" for place in places) <= _SHORT_PLAN
    runs = [Candidate(_rank_run(run), run.nodes) for run in _numbered_runs(places)]
    candidates = [
        *runs,
        *(Candidate(_rank_list(found, short=short), found.nodes) for found in _lists(places)),
        *(Candidate(_rank_subheadings(found), found.nodes) for found in _subheadings(places)),
    ]
    best = max(candidates, key=_preference, default=None)
    steps = _finest(best, runs).steps if best and best.rank else []
    return _numbered_checkboxes(places, steps) or steps


def description(step: Node) -> str:
    """A step's own words, without "Task 2:" in front."""
    if step.checkbox and (task := _TASK_ID.match(step.text)):
        return step.text[task.end() :].rstrip(":： ") + (" (optional)" if task["optional"] else "")
    found = numbered(step.text)
    if found and (step.kind in ("heading", "label") or words.STEP_NAME.fullmatch(found.name)):
        return found.title.rstrip(":： ")
    return step.text.rstrip(":： ")


def _preference(candidate: Candidate) -> tuple[bool, Rank, int, int]:
    """One step alone is a last resort. Between equals, the outer wins, then the longer."""
    several = len(candidate.steps) > 1 and candidate.rank > Rank.GUESS
    return several, candidate.rank, -(candidate.steps[0].level or 9), len(candidate.steps)


def _finest(best: Candidate, runs: list[Candidate]) -> Candidate:
    """Where every phase is divided into tasks, the tasks are the steps."""
    phases = set(best.steps)
    phase_of = {node: phase for phase in phases for node in phase.walk() if node is not phase}
    for run in runs:
        if run.rank is Rank.NAMED and len(run.steps) > 1 and set(map(phase_of.get, run.steps)) == phases:
            return run
    return best


def _numbered_checkboxes(places: list[Place], found: list[Node]) -> list[Node]:
    """Checkboxes with ids of their own are one list, whatever the headings that group them are called."""
    lists = (place for place in places if place.node.kind == "list" and place.node.marker != ">")
    tasks = [(place, item) for place in lists for item in place.node.children if _task_id(item)]
    if all(place.role in (Role.CHECKS, Role.ASIDE) for place, _ in tasks):
        return []
    items = [item for _, item in tasks]
    ids, inside = [_task_id(item) for item in items], set(items)
    # Under "Task 1" they are its detail. They must not replace steps that have none of them, either.
    for step in found:
        name = numbered(step.text) if step.kind != "item" else None
        if name and name.name in ("task", "step"):
            return []
    if len(set(ids)) < len(ids) / 2 or sum(inside.isdisjoint(step.walk()) for step in found) > len(items):
        return []
    steps = []
    for item, own, following in zip(items, ids, [*ids[1:], ""], strict=True):
        if item.children or not following.startswith(f"{own}."):
            steps += _subtasks(item) or [item]
    return steps


def _subtasks(task: Node) -> list[Node]:
    """They replace a task that only groups them, but not one that has work of its own."""
    items = [item for part in task.children for item in part.children if not item.text.startswith("Requirements:")]
    return items if all(map(_task_id, items)) else []


def _task_id(item: Node) -> str:
    found = _TASK_ID.match(item.text) if item.checkbox else None
    return found["id"] if found else ""


def _rank_run(run: Series) -> Rank:
    over, first = run.place.role, numbered(run.nodes[0].text)
    if not first or over in (Role.ASIDE, Role.CHECKS) or words.NOT_A_STEP.fullmatch(first.name):
        return Rank.NONE
    if words.STEP_NAME.search(first.name) and (len(run.nodes) > 1 or first.number == (1,)):
        return Rank.GUESS if over in (Role.BACKGROUND, Role.DESCRIPTION) else Rank.NAMED
    if len(run.nodes) == 1 or over is Role.BACKGROUND or _are_chapters(run):
        return Rank.NONE
    if over in _WORK:
        return Rank.ANNOUNCED
    if over is Role.UNKNOWN and (run.place.at_top or _describe_work(run.nodes)):
        return Rank.HEADINGS
    return Rank.POSSIBLE if _are_instructions(run.nodes) else Rank.NONE


def _rank_list(found: Series, *, short: bool) -> Rank:
    place, first = found.place, found.nodes[0]
    ordered = first.marker.isdecimal() or first.checkbox or first.kind == "row"
    heading = "" if place.at_top else place.section.text[-40:]
    if place.role not in (*_WORK, Role.UNKNOWN):
        return Rank.NONE
    if words.FILES.search(heading) or words.NEXT.search(heading):
        return Rank.GUESS if ordered and _are_instructions(found.nodes) else Rank.NONE
    if place.role is Role.STEPS and (place.direct or first.checkbox):
        return Rank.ANNOUNCED
    under_work = place.at_top or (place.role in _WORK and (place.direct or first.checkbox))
    if ordered and under_work:
        return Rank.LIKELY
    if under_work:
        return Rank.POSSIBLE if _are_instructions(found.nodes) else Rank.NONE
    # The verbs of most languages are unknown here, so a short plan's numbered list counts without them.
    foreign = short and any(letter.isalpha() and not letter.isascii() for letter in heading + first.text)
    return Rank.GUESS if ordered and (foreign or _are_instructions(found.nodes)) else Rank.NONE


def _rank_subheadings(found: Series) -> Rank:
    if len(found.nodes) == 1 or found.place.role not in _WORK or _are_chapters(found):
        return Rank.NONE
    if found.place.role is Role.STEPS:
        return Rank.HEADINGS
    return Rank.POSSIBLE if _describe_work(found.nodes) else Rank.NONE


def _are_chapters(headings: Series) -> bool:
    """Whether these are a document's own parts, as in "1. Overview", "2. Risks"."""
    nodes = headings.nodes
    chapters = [node for node in nodes if role(node) in _CHAPTERS and not _is_instruction(node)]
    introduced = nodes[0] in chapters
    if introduced and Role.STEPS in map(role, chapters[1:]):
        return True
    if headings.place.role is not Role.UNKNOWN:
        return len(chapters) * 2 > len(nodes)
    if introduced:
        return len(chapters) > 1 or len(nodes) > _LONG_DOCUMENT
    return len(chapters) > 1 and len(chapters) * 3 >= len(nodes)


def _describe_work(sections: list[Node]) -> bool:
    """Whether most of these sections open with an instruction or a file."""
    openings = ([node for node in islice(section.walk(), 4) if node.kind != "code"] for section in sections)
    working = [any(_is_instruction(node) or any(find_paths(node.text)) for node in nodes) for nodes in openings]
    return sum(working) * 2 > len(sections)


def _are_instructions(nodes: list[Node]) -> bool:
    return sum(map(_is_instruction, nodes)) * 2 > len(nodes)


def _is_instruction(node: Node) -> bool:
    text = description(node)
    return any(verbs.match(text) for verbs in (words.CREATE, words.CHANGE, words.ACTION))


# Finding the candidates


def _places_in(section: Node, title: Node | None, outer: Place | None = None) -> Iterator[Place]:
    setting = _setting(section, None if section is title else outer)
    for node in section.children:
        place = Place(node, section, *setting)
        if node is not title:
            yield place
        if node.kind in ("heading", "label"):
            yield from _places_in(node, title, place)


def _setting(section: Node, outer: Place | None) -> tuple[Role, bool, bool]:
    """The role, `direct` and `at_top` of what is in a section."""
    if not outer:
        return Role.UNKNOWN, False, True
    own = role(section)
    if own is Role.UNKNOWN:
        # A sentence that leads into a list, like "Here is what I will do:", starts no new part.
        leads_in = section.kind == "label" and section.text.endswith(":") and section.text.count(" ") > 3
        return outer.role, leads_in and outer.direct, leads_in and outer.at_top
    # "Steps" under "Rollback" are still the rollback's.
    if outer.role in (Role.ASIDE, Role.CHECKS) and own in (Role.STEPS, Role.WORK):
        return outer.role, True, False
    return own, True, False


def _numbered_runs(places: list[Place]) -> list[Series]:
    """Headings of one level with the same word and a rising number, even across their parents."""
    runs: list[Series] = []
    latest: dict[tuple[int, str], tuple[Series, list[tuple[int, ...]]]] = {}
    for place in places:
        if place.node.kind not in ("heading", "label") or not (found := numbered(place.node.text)):
            continue
        key = place.node.level, found.name
        run, numbers = latest.get(key, (None, []))
        if not run or found.number < numbers[-1] or found.number == numbers[0]:
            run, numbers = latest[key] = Series(place, []), []
            runs.append(run)
        run.nodes.append(place.node)
        numbers.append(found.number)
    return runs


def _lists(places: list[Place]) -> list[Series]:
    """The plan's lists. One that is interrupted is joined up again if its numbers or checkboxes continue."""
    found: list[Series] = []
    latest: dict[str, Series] = {}
    for place in places:
        if not (items := _items(place.node)):
            continue
        form = "numbers" if items[0].marker.isdecimal() else "boxes" if items[0].checkbox else "other"
        if form in latest and _continues(latest[form], place, items[0]):
            latest[form].nodes.extend(items)
        else:
            latest[form] = Series(place, list(items))
            found.append(latest[form])
    return found


def _subheadings(places: list[Place]) -> list[Series]:
    """The headings straight under each heading that has a role, except those over background or asides."""
    found: dict[Node, Series] = {}
    for place in places:
        node = place.node
        if node.kind == "heading" and place.direct and role(node) not in (Role.ASIDE, Role.BACKGROUND):
            found.setdefault(place.section, Series(place, [])).nodes.append(node)
    return list(found.values())


def _items(node: Node) -> list[Node]:
    if node.kind == "table":
        return _task_rows(node)
    return node.children if node.kind == "list" and node.marker != ">" else []


def _task_rows(table: Node) -> list[Node]:
    """The rows under a task-like column. Each is given that cell as its text, or the next if it is an id."""
    columns = [index for index, name in enumerate(table.cells) if words.TASK_COLUMN.fullmatch(name)]
    if not columns or words.FILES.search(table.cells[0]):
        return []
    for row in table.children:
        cells = row.cells[columns[0] :]
        row.text = next((cell for cell in cells if sum(map(str.isalpha, cell)) > 1), cells[0])
    return table.children


def _continues(earlier: Series, place: Place, item: Node) -> bool:
    if item.marker.isdecimal():
        return int(item.marker) == int(earlier.nodes[-1].marker) + 1
    same_part = place.section is earlier.place.section or not (place.direct or earlier.place.direct)
    return item.checkbox and same_part and place.role is earlier.place.role
