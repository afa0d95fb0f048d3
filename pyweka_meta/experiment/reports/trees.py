"""The meta decision trees of a study's report."""

from typing import NamedTuple

from pyweka_meta.core.model import TreeDiagramNode
from pyweka_meta.data.instances import Instances
from pyweka_meta.experiment.reports.tables import Cell, Row, Table
from pyweka_meta.experiment.schemes import LabeledScheme
from pyweka_meta.meta.combiners.meta_tree import format_score
from pyweka_meta.meta.stacking.routing import summarize_meta_tree


class TreeReport(NamedTuple):
    nodes: list[TreeDiagramNode]
    leaves: Table


def grow_tree_report(dataset: str, scheme: LabeledScheme, data: Instances) -> TreeReport | None:
    """Train ``scheme`` on all of ``data``, and return its tree, or None if it grew none."""
    model = scheme.learner.train_model(data)
    summary, nodes = summarize_meta_tree(model), model.build_diagram()
    if summary is None or nodes is None:
        return None
    rows = []
    for leaf in summary.leaves:
        scores = [
            Cell(
                format_score(leaf.scores.get(learner, float("nan")), summary.score_title),
                is_best=learner == leaf.learner,
            )
            for learner in summary.learners
        ]
        cells = [Cell(f"{leaf.share:.1%}"), Cell(leaf.learner), *scores]
        rows.append(Row(" and ".join(leaf.path) or "all rows", cells))
    note = (
        f"{summary.score_title} of each learner on the leaf's out-of-fold predictions, "
        "with the chosen learner in bold."
    )
    heading = ["Leaf", "Rows", "Learner", *summary.learners]
    return TreeReport(nodes, Table(f"{dataset}: {scheme.label}", heading, rows, [], [note]))
