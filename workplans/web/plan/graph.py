"""The layout of a plan's dependency graph, left to right, as plain data for an SVG."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from itertools import accumulate, pairwise

RADIUS = 15
MARGIN = 20
COLUMN = 84
ROW = 44
_FEWEST_COLUMNS = 6  # For the steps that stand apart, which are set in rows below the rest.
_BENDS_PER_STEP = 8
_GAP = ROW - 2 * RADIUS
_SWEEPS = 3

Needs = dict[int, list[int]]


@dataclass(frozen=True)
class Node:
    id: int
    x: int
    y: int


@dataclass(frozen=True)
class Edge:
    source: int
    target: int
    path: str


@dataclass(frozen=True)
class Graph:
    width: int
    height: int
    nodes: list[Node]
    edges: list[Edge]


@dataclass(eq=False, slots=True)
class Slot:
    """Room in a column for a step, or for an edge that passes through."""

    column: int
    radius: int
    y: float = 0
    left: list["Slot"] = field(default_factory=list)
    right: list["Slot"] = field(default_factory=list)


def layout(depends_on: Mapping[int, Sequence[int]]) -> Graph | None:
    """None when a picture would add nothing: no dependencies, or one plain chain. There must be no cycle."""
    needs = {step: sorted(depends_on.keys() & set(others)) for step, others in depends_on.items()}
    order = list(TopologicalSorter(needs).static_order())
    if sum(map(len, needs.values())) > 2 * len(needs):
        needs = _without_implied(needs, order)
    links = [(source, target) for target in needs for source in needs[target]]
    if not links or sorted(links) == sorted(pairwise(order)):
        return None
    columns = _columns(needs, order)
    slots = {step: Slot(columns[step], RADIUS) for step in needs if step in columns}
    routes = _routes(links, slots)
    _arrange(list(slots.values()), routes)
    points = [_point(slot) for route in routes for slot in route]
    nodes = [Node(step, *_point(slot)) for step, slot in slots.items()]
    nodes += _set_apart([step for step in needs if step not in slots], columns, max(y for _, y in points))
    return Graph(
        width=max(node.x for node in nodes) + MARGIN,
        height=max(*(node.y for node in nodes), *(y for _, y in points)) + MARGIN,
        nodes=nodes,
        edges=[Edge(*link, _path(route)) for link, route in zip(links, routes, strict=True)],
    )


def _without_implied(needs: Needs, order: list[int]) -> Needs:
    """In a dense graph, 1 → 3 is left out where 1 → 2 → 3 already says it."""
    bit = {step: 1 << index for index, step in enumerate(order)}
    before: dict[int, int] = {}
    direct: Needs = {step: [] for step in needs}
    for step in order:
        before[step] = 0
        for other in sorted(needs[step], key=bit.__getitem__, reverse=True):
            if not before[step] & bit[other]:
                direct[step].append(other)
                before[step] |= before[other] | bit[other]
    return direct


def _columns(needs: Needs, order: list[int]) -> dict[int, int]:
    """A step goes just right of all that it needs. If it needs nothing, it goes just left of its first dependant."""
    columns: dict[int, int] = {}
    first_use: dict[int, int] = {}
    for step in order:
        if needs[step]:
            columns[step] = 1 + max(columns.get(other, 0) for other in needs[step])
            for other in needs[step]:
                first_use[other] = min(columns[step], first_use.get(other, len(order)))
    return {step: column - 1 for step, column in first_use.items()} | columns


def _routes(links: list[tuple[int, int]], slots: dict[int, Slot]) -> list[list[Slot]]:
    """A long edge takes a slot in each column that it crosses, so that it passes between the steps there.

    Edges from one step share their slots. Slots could number steps squared, so there is a limit, past
    which the longest edges are drawn straight through.
    """
    lanes: dict[int, list[Slot]] = {step: [] for step in slots}
    room = _BENDS_PER_STEP * len(slots)
    routes = {}
    for source, target in sorted(links, key=lambda link: slots[link[1]].column - slots[link[0]].column):
        start, lane = slots[source], lanes[source]
        crossed = slots[target].column - start.column - 1
        if crossed > room:
            crossed = 0
        room -= crossed
        lane += [Slot(start.column + 1 + offset, 0) for offset in range(len(lane), crossed)]
        routes[source, target] = [start, *lane[:crossed], slots[target]]
    return [routes[link] for link in links]


def _set_apart(steps: list[int], columns: dict[int, int], bottom: int) -> list[Node]:
    across = max(max(columns.values()) + 1, _FEWEST_COLUMNS)
    return [
        Node(step, MARGIN + COLUMN * (index % across), bottom + ROW * (1 + index // across))
        for index, step in enumerate(steps)
    ]


def _path(route: list[Slot]) -> str:
    x, y = _point(route[0])
    parts = [f"M{x + RADIUS} {y}"]
    for left, right in pairwise(route):
        (x1, y1), (x2, y2) = _point(left), _point(right)
        middle = (x1 + x2) // 2
        parts.append(f"C{middle} {y1} {middle} {y2} {x2 - RADIUS} {y2}")
        if right is not route[-1]:
            parts.append(f"H{x2 + RADIUS}")
    return "".join(parts)


def _point(slot: Slot) -> tuple[int, int]:
    return MARGIN + COLUMN * slot.column, MARGIN + round(slot.y)


def _arrange(steps: list[Slot], routes: list[list[Slot]]) -> None:
    """Set each `y`, from 0 down. Sweeping to and fro, each slot moves towards the middle of its neighbours."""
    for left, right in dict.fromkeys(pair for route in routes for pair in pairwise(route)):
        left.right.append(right)
        right.left.append(left)
    slots = list(dict.fromkeys([*steps, *(slot for route in routes for slot in route)]))
    by_column: dict[int, list[Slot]] = defaultdict(list)
    for slot in slots:
        by_column[slot.column].append(slot)
    columns = [by_column[number] for number in sorted(by_column)]
    _settle(columns[0], dict.fromkeys(columns[0], 0))
    for sweep in range(2 * _SWEEPS + 1):
        forwards = sweep % 2 == 0
        for column in columns[1:] if forwards else columns[-2::-1]:
            neighbours = {slot: (slot.left or slot.right) if forwards else (slot.right or slot.left) for slot in column}
            middles = {slot: sum(other.y for other in near) / len(near) for slot, near in neighbours.items()}
            _settle(column, middles)
    top = min(slot.y for slot in slots)
    for slot in slots:
        slot.y -= top


def _settle(column: list[Slot], wanted: dict[Slot, float]) -> None:
    """Put each slot as near as possible to its wanted `y`. Slots that would overlap move as one group."""
    column.sort(key=wanted.__getitem__)
    offsets = [0, *accumulate(upper.radius + _GAP + lower.radius for upper, lower in pairwise(column))]
    groups: list[tuple[float, int]] = []  # For each group: the sum of its members' wanted tops, and its size.
    for slot, offset in zip(column, offsets, strict=True):
        total, size = wanted[slot] - offset, 1
        while groups and groups[-1][0] / groups[-1][1] > total / size:
            above = groups.pop()
            total, size = total + above[0], size + above[1]
        groups.append((total, size))
    tops = (total / size for total, size in groups for _ in range(size))
    for slot, offset, top in zip(column, offsets, tops, strict=True):
        slot.y = top + offset
