"""Everything in a plan that could be its steps: numbered headings, lists, task tables and subheadings."""

from collections.abc import Iterator
from dataclasses import dataclass

from workplans.markdown import vocabulary as words
from workplans.markdown.outline import Node
from workplans.markdown.sections import Role, numbered, role


@dataclass(frozen=True, slots=True)
class Place:
    node: Node
    section: Node
    role: Role  # Of the nearest heading over it that has one.
    direct: bool  # Whether that heading is its own section's.
    at_top: bool  # Whether only the plan's title stands over it.


@dataclass(frozen=True, slots=True)
class Sequence:
    place: Place  # Where it starts.
    nodes: list[Node]


def places_in(section: Node, title: Node | None, outer: Place | None = None) -> Iterator[Place]:
    setting = _setting(section, None if section is title else outer)
    for node in section.children:
        place = Place(node, section, *setting)
        if node is not title:
            yield place
        if node.kind in ("heading", "label"):
            yield from places_in(node, title, place)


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


def numbered_runs(places: list[Place]) -> list[Sequence]:
    """Headings of one level with the same word and a rising number, even across their parents."""
    runs: list[Sequence] = []
    latest: dict[tuple[int, str], tuple[Sequence, list[tuple[int, ...]]]] = {}
    for place in places:
        if place.node.kind not in ("heading", "label") or not (found := numbered(place.node.text)):
            continue
        key = place.node.level, found.name
        run, numbers = latest.get(key, (None, []))
        if not run or found.number < numbers[-1] or found.number == numbers[0]:
            run, numbers = latest[key] = Sequence(place, []), []
            runs.append(run)
        run.nodes.append(place.node)
        numbers.append(found.number)
    return runs


def lists(places: list[Place]) -> list[Sequence]:
    """A list that code, a heading or another list interrupts goes on where its numbers or boxes do."""
    found: list[Sequence] = []
    latest: dict[str, Sequence] = {}
    for place in places:
        if not (items := _items(place.node)):
            continue
        form = "numbers" if items[0].marker.isdecimal() else "boxes" if items[0].checkbox else "other"
        if form in latest and _continues(latest[form], place, items[0]):
            latest[form].nodes.extend(items)
        else:
            latest[form] = Sequence(place, list(items))
            found.append(latest[form])
    return found


def subheadings(places: list[Place]) -> list[Sequence]:
    """The headings straight under each heading that has a role, less those that only comment."""
    found: dict[Node, Sequence] = {}
    for place in places:
        node = place.node
        if node.kind == "heading" and place.direct and role(node) not in (Role.ASIDE, Role.BACKGROUND):
            found.setdefault(place.section, Sequence(place, [])).nodes.append(node)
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


def _continues(earlier: Sequence, place: Place, item: Node) -> bool:
    if item.marker.isdecimal():
        return int(item.marker) == int(earlier.nodes[-1].marker) + 1
    same_part = place.section is earlier.place.section or not (place.direct or earlier.place.direct)
    return item.checkbox and same_part and place.role is earlier.place.role
