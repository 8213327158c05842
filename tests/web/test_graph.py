from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workplans.web.plan.graph import RADIUS, layout


@pytest.mark.parametrize(
    "depends_on",
    [{}, {1: [], 2: []}, {1: [], 2: [1], 3: [2]}, {step: list(range(step)) for step in range(20)}],
    ids=["empty", "independent", "chain", "each needs all before it"],
)
def test_no_picture_where_it_would_add_nothing(depends_on):
    assert layout(depends_on) is None


def test_a_diamond_is_symmetric():
    graph = layout({1: [], 2: [1], 3: [1], 4: [2, 3]})
    assert {node.id: (node.x, node.y) for node in graph.nodes} == {
        1: (20, 42),
        2: (104, 20),
        3: (104, 64),
        4: (188, 42),
    }
    assert graph.edges[0].path == "M35 42C62 42 62 20 89 20"


def test_separate_branches_do_not_cross():
    y = {node.id: node.y for node in layout({1: [], 2: [], 3: [2], 4: [1]}).nodes}
    assert (y[1], y[2]) == (y[4], y[3])


@st.composite
def plans(draw):
    count = draw(st.integers(2, 30))
    return {step: draw(st.lists(st.integers(0, step - 1), max_size=3)) if step else [] for step in range(count)}


@settings(derandomize=True, deadline=None)
@given(plans().filter(layout))
def test_every_step_has_room_and_every_edge_runs_left_to_right(depends_on):
    graph = layout(depends_on)
    nodes = {node.id: node for node in graph.nodes}
    assert nodes.keys() == depends_on.keys()
    for node in graph.nodes:
        assert RADIUS <= node.x <= graph.width - RADIUS
        assert RADIUS <= node.y <= graph.height - RADIUS
    assert all(a.x != b.x or abs(a.y - b.y) > 2 * RADIUS for a, b in combinations(graph.nodes, 2))
    assert all(nodes[edge.source].x < nodes[edge.target].x for edge in graph.edges)
    assert all(edge.source in depends_on[edge.target] for edge in graph.edges)


def test_long_edges_do_not_make_the_drawing_quadratic():
    graph = layout({step: [step - 1, step // 2] if step else [] for step in range(1000)})
    assert sum(len(edge.path) for edge in graph.edges) < 500 * 1000
