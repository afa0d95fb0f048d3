"""Positions a tree's nodes so that no two labels overlap. Lengths are in points."""

import textwrap
import unicodedata
from collections import deque
from typing import NamedTuple

from pyweka_meta.core.model import TreeDiagramNode

#: Subtrees that would exceed this number of leaves are collapsed.
MAX_LEAVES = 64
_MAX_LEAVES_SIDE_BY_SIDE = 8
FONT_SIZE = 9
LINE_HEIGHT = 11
#: Labels are in a monospaced font, so their widths are known without a renderer.
_CHAR_WIDTH = 0.61 * FONT_SIZE
_MAX_LINE_LENGTH = 40
_PADDING = 4
_SPACING = 8
_LEAF_COLORS = (
    "#fbb4ae",
    "#b3cde3",
    "#ccebc5",
    "#decbe4",
    "#fed9a6",
    "#ffffcc",
    "#e5d8bd",
    "#fddaec",
)


class Label(NamedTuple):
    """Centered lines of text in a rectangle. ``y`` grows downwards."""

    lines: list[str]
    x: float
    y: float
    width: float
    height: float
    color: str
    #: True for a node, and False for the condition before it.
    has_border: bool


def _wrap_text(text: str) -> list[str]:
    text = "".join(char if char.isprintable() else " " for char in text)
    return textwrap.wrap(text, _MAX_LINE_LENGTH, break_on_hyphens=False)


def _measure_width(lines: list[str]) -> float:
    def count_columns(line: str) -> int:
        return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in line)

    return max(map(count_columns, lines), default=0) * _CHAR_WIDTH + 2 * _PADDING


class TreeLayout:
    """Each subtree has a lane of its own, and each condition stands directly before its node.

    A small tree grows downwards. A larger one grows to the right, since its labels are wider than
    they are tall. "Breadth" is the direction across the lanes, and "depth" the direction along them.

    Attributes
    ----------
    labels : list of Label
    connectors : list of list of (x, y)
        A polyline from each parent to each child.
    width, height : float
    """

    def __init__(self, nodes: list[TreeDiagramNode]) -> None:
        self.labels: list[Label] = []
        self.connectors: list[list[tuple[float, float]]] = []
        self._nodes = nodes
        self._children: list[list[int]] = [[] for _ in nodes]
        for index, node in enumerate(nodes[1:], 1):
            self._children[node.parent].append(index)
        self._shown_children = self._select_shown_children()
        leaf_count = sum(not children for children in self._shown_children.values())
        self._grows_downwards = leaf_count <= _MAX_LEAVES_SIDE_BY_SIDE
        self._node_lines = {index: self._format_node(index) for index in self._shown_children}
        self._breadths: dict[int, float] = {}
        self._measure_subtree(0)
        self._add_subtree(0, start=0, depth=_SPACING)
        self.width = max(label.x + label.width / 2 for label in self.labels) + _SPACING
        self.height = max(label.y + label.height / 2 for label in self.labels) + _SPACING

    def _select_shown_children(self) -> dict[int, list[int]]:
        """Expand nodes breadth first while the leaves fit. The root is always expanded."""
        shown: dict[int, list[int]] = {}
        queue, leaf_count = deque([0]), 1
        while queue:
            index = queue.popleft()
            children = self._children[index]
            if index == 0:
                children = children[:MAX_LEAVES]
            elif leaf_count + len(children) - 1 > MAX_LEAVES:
                children = []
            leaf_count += max(len(children) - 1, 0)
            shown[index] = children
            queue.extend(children)
        return shown

    def _format_node(self, index: int) -> list[str]:
        node = self._nodes[index]
        name, separator, counts = node.label.rpartition(" (")
        if node.outcome is not None and separator and self._grows_downwards:
            return _wrap_text(name) + _wrap_text(f"({counts}")
        hidden_count = len(self._children[index]) - len(self._shown_children[index])
        return _wrap_text(node.label) + (
            [f"({hidden_count} branches hidden)"] if hidden_count else []
        )

    def _transpose(self, breadth: float, depth: float) -> tuple[float, float]:
        """Convert (breadth, depth) to (x, y), or the reverse."""
        return (breadth, depth) if self._grows_downwards else (depth, breadth)

    def _measure_text(self, lines: list[str]) -> tuple[float, float]:
        """Return the breadth and depth of a label."""
        return self._transpose(_measure_width(lines), len(lines) * LINE_HEIGHT + _PADDING)

    def _measure_subtree(self, index: int) -> float:
        texts = self._node_lines[index], _wrap_text(self._nodes[index].edge)
        node_breadth = max(self._measure_text(lines)[0] for lines in texts) + _SPACING / 2
        children_breadth = sum(map(self._measure_subtree, self._shown_children[index]))
        self._breadths[index] = max(node_breadth, children_breadth)
        return self._breadths[index]

    def _add_label(self, lines: list[str], center: float, depth: float, color: str | None) -> float:
        """Add a label that starts at ``depth``, and return the depth at which it ends."""
        breadth, extent = self._measure_text(lines)
        x, y = self._transpose(center, depth + extent / 2)
        width, height = self._transpose(breadth, extent)
        self.labels.append(Label(lines, x, y, width, height, color or "#ffffff", color is not None))
        return depth + extent

    def _add_subtree(self, index: int, start: float, depth: float) -> None:
        center, outcome = start + self._breadths[index] / 2, self._nodes[index].outcome
        color = "#ffffff" if outcome is None else _LEAF_COLORS[outcome % len(_LEAF_COLORS)]
        end = self._add_label(self._node_lines[index], center, depth, color)
        children, junction = self._shown_children[index], end + _SPACING
        child_start = center - sum(self._breadths[child] for child in children) / 2
        for child in children:
            child_center = child_start + self._breadths[child] / 2
            condition = _wrap_text(self._nodes[child].edge)
            child_depth = (
                self._add_label(condition, child_center, junction + _SPACING, None) + _SPACING
            )
            path = [
                (center, end),
                (center, junction),
                (child_center, junction),
                (child_center, child_depth),
            ]
            self.connectors.append([self._transpose(*point) for point in path])
            self._add_subtree(child, child_start, child_depth)
            child_start += self._breadths[child]
