"""A tree as Graphviz source."""

from pyweka_meta.core.model import TreeDiagramNode
from pyweka_meta.formatting.quoting import escape_text


def format_dot(name: str, nodes: list[TreeDiagramNode]) -> str:
    """Return the layout of J48's graph, for a digraph called ``name`` + ``Tree``."""
    lines = [f"digraph {name}Tree {{"]
    for index, node in enumerate(nodes):
        if node.parent >= 0:
            lines.append(f'N{node.parent}->N{index} [label="{escape_text(node.edge.strip())}"]')
        shape = "" if node.outcome is None else "shape=box style=filled "
        lines.append(f'N{index} [label="{escape_text(node.label)}" {shape}{node.extra}]')
    return "\n".join(lines) + "\n}\n"
