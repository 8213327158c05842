"""The layout of a plan's dependency graph, left to right, as plain data for an SVG."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter

RADIUS = 15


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
    radius: int = RADIUS


def layout(depends_on: Mapping[int, Sequence[int]]) -> Graph | None:
    column: dict[int, int] = {}
    rows: dict[int, int] = defaultdict(int)
    nodes = {}
    for step in TopologicalSorter(depends_on).static_order():
        column[step] = 1 + max((column[other] for other in depends_on[step]), default=-1)
        nodes[step] = Node(step, 20 + 80 * column[step], 20 + 44 * rows[column[step]])
        rows[column[step]] += 1
    if len(rows) in (1, len(nodes)):
        return None
    edges = [
        Edge(a, b, f"M{nodes[a].x + RADIUS} {nodes[a].y}L{nodes[b].x - RADIUS} {nodes[b].y}")
        for b in depends_on
        for a in depends_on[b]
    ]
    return Graph(80 * len(rows) - 40, 44 * max(rows.values()), list(nodes.values()), edges)
