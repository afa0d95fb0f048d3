"""Draws a tree, with matplotlib or as SVG text."""

from html import escape
from typing import Any

from pyweka_meta.core.model import TreeDiagramNode
from pyweka_meta.plotting.figure import PLAIN, create_figure
from pyweka_meta.plotting.tree_layout import FONT_SIZE, LINE_HEIGHT, Label, TreeLayout

POINTS_PER_INCH = 72


def draw_tree(figure: Any, layout: TreeLayout) -> None:
    """Draw at the layout's own scale, at the top of a figure that is at least as large."""
    from matplotlib.patches import Rectangle

    figure_width, figure_height = figure.get_size_inches() * POINTS_PER_INCH
    width, height = layout.width / figure_width, layout.height / figure_height
    axes = figure.add_axes(((1 - width) / 2, 1 - height, width, height))
    for points in layout.connectors:
        axes.plot(*zip(*points, strict=True), color="0.6", linewidth=1, zorder=0)
    for label in layout.labels:
        corner = label.x - label.width / 2, label.y - label.height / 2
        border = "0.4" if label.has_border else "none"
        axes.add_patch(
            Rectangle(corner, label.width, label.height, facecolor=label.color, edgecolor=border)
        )
        style = {"size": FONT_SIZE, "family": "monospace", "ha": "center", "va": "center"}
        axes.text(label.x, label.y, "\n".join(label.lines), **style, **PLAIN)
    axes.set(xlim=(0, layout.width), ylim=(layout.height, 0))
    axes.axis("off")


def draw_tree_figure(nodes: list[TreeDiagramNode]) -> Any:
    layout = TreeLayout(nodes)
    figure = create_figure(layout.width / POINTS_PER_INCH, layout.height / POINTS_PER_INCH)
    figure.set_layout_engine("none")
    draw_tree(figure, layout)
    return figure


def _render_label(label: Label) -> str:
    border = ' stroke="#666" rx="3"' if label.has_border else ""
    first_y = label.y - (len(label.lines) - 1) * LINE_HEIGHT / 2 + FONT_SIZE / 3
    lines = "".join(
        f'<text x="{label.x:.1f}" y="{first_y + index * LINE_HEIGHT:.1f}" style="fill:#000">'
        f"{escape(line)}</text>"
        for index, line in enumerate(label.lines)
    )
    return (
        f'<rect x="{label.x - label.width / 2:.1f}" y="{label.y - label.height / 2:.1f}" '
        f'width="{label.width:.1f}" height="{label.height:.1f}" fill="{label.color}"{border}/>{lines}'
    )


def render_tree_svg(nodes: list[TreeDiagramNode]) -> str:
    """Return the tree as an SVG element, for notebooks and HTML reports."""
    layout = TreeLayout(nodes)
    connectors = "".join(
        f'<polyline points="{" ".join(f"{x:.1f},{y:.1f}" for x, y in points)}" '
        'fill="none" stroke="#999"/>'
        for points in layout.connectors
    )
    style = (
        f"width:{layout.width:.0f}pt;max-width:none;background:#fff;"
        f"font:{FONT_SIZE}px monospace;text-anchor:middle"
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" aria-label="Tree" style="{style}" '
        f'viewBox="0 0 {layout.width:.0f} {layout.height:.0f}">'
        f"{connectors}{''.join(map(_render_label, layout.labels))}</svg>"
    )
