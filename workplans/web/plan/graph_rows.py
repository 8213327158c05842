"""Places a graph's slots within their columns, so that few edges cross and most run level."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

_SWEEPS = 3


@dataclass(eq=False, slots=True)
class Slot:
    """Room in a column for a step, or for an edge that passes through."""

    column: int
    radius: int
    y: float = 0
    left: list["Slot"] = field(default_factory=list)
    right: list["Slot"] = field(default_factory=list)


def arrange(steps: list[Slot], routes: list[list[Slot]], *, gap: int) -> None:
    """Set each `y`, from 0 down. Sweeping to and fro, each slot moves towards the middle of its neighbours."""
    for left, right in dict.fromkeys(pair for route in routes for pair in pairwise(route)):
        left.right.append(right)
        right.left.append(left)
    slots = list(dict.fromkeys([*steps, *(slot for route in routes for slot in route)]))
    by_column: dict[int, list[Slot]] = defaultdict(list)
    for slot in slots:
        by_column[slot.column].append(slot)
    columns = [by_column[number] for number in sorted(by_column)]
    _settle(columns[0], dict.fromkeys(columns[0], 0), gap)
    for sweep in range(2 * _SWEEPS + 1):
        forwards = sweep % 2 == 0
        for column in columns[1:] if forwards else columns[-2::-1]:
            neighbours = {slot: (slot.left or slot.right) if forwards else (slot.right or slot.left) for slot in column}
            _settle(
                column, {slot: sum(other.y for other in near) / len(near) for slot, near in neighbours.items()}, gap
            )
    top = min(slot.y for slot in slots)
    for slot in slots:
        slot.y -= top


def _settle(column: list[Slot], wanted: dict[Slot, float], gap: int) -> None:
    """As near as each can be to where it wants to be: slots that would overlap move as one group."""
    column.sort(key=wanted.__getitem__)
    offsets = [0, *accumulate(upper.radius + gap + lower.radius for upper, lower in pairwise(column))]
    groups: list[tuple[float, int]] = []  # Where its members want the column's top, summed, and how many.
    for slot, offset in zip(column, offsets, strict=True):
        total, size = wanted[slot] - offset, 1
        while groups and groups[-1][0] / groups[-1][1] > total / size:
            above = groups.pop()
            total, size = total + above[0], size + above[1]
        groups.append((total, size))
    tops = (total / size for total, size in groups for _ in range(size))
    for slot, offset, top in zip(column, offsets, tops, strict=True):
        slot.y = top + offset
