"""The dependency graph as SVG. It is written here because a template takes ten times as long over 1,000 steps."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from html import escape

from django.utils.safestring import SafeString

from workplans.models import PlanStep
from workplans.web.filters import plain
from workplans.web.plan.graph import RADIUS, Graph, Node
from workplans.web.plan.steps import Row


@dataclass(frozen=True)
class Drawing:
    layout: Graph
    rows: Sequence[Row]
    on_screen: Collection[int]
    """The steps that the browser already shows as they are now."""

    @property
    def edges(self) -> SafeString:
        drawn = (f'<path class="edge" d="{edge.path}" marker-end="url(#arrowhead)"/>' for edge in self.layout.edges)
        return SafeString("".join(drawn))

    @property
    def nodes(self) -> SafeString:
        rows = {row.step.number: row for row in self.rows}
        return SafeString("".join(self._node(node, rows[node.id]) for node in self.layout.nodes))

    def _node(self, node: Node, row: Row) -> str:
        if node.id in self.on_screen:
            return f'<a id="node-{node.id}" data-keep></a>'
        title = escape(f"Step {node.id}, {row.step.status}: {plain(row.step.description, 100)}")
        return (
            f'<a id="node-{node.id}" class="node is-{escape(row.state)}" href="#step-{node.id}" tabindex="-1">'
            f'<g transform="translate({node.x} {node.y})"><title>{title}</title>'
            f'<circle r="{RADIUS}"/><text>{node.id}</text>{_badge(row)}</g></a>'
        )


def _badge(row: Row) -> str:
    if row.step.status != PlanStep.Status.COMPLETED:
        return ""
    symbol = "cross" if row.state == "failed" else "check"
    return (
        '<g class="badge" transform="translate(11 -11)"><circle r="6"/>'
        f'<use href="#icon-{symbol}" x="-4.5" y="-4.5" width="9" height="9"/></g>'
    )
