"""The models of REPTree and RandomTree."""

import math
from dataclasses import replace
from typing import Self

import numpy as np

from pyweka_meta.core.model import TreeDiagramNode
from pyweka_meta.data.arrays import Floats, sum_sequentially
from pyweka_meta.data.instances import Instances
from pyweka_meta.formatting.numbers import format_fixed
from pyweka_meta.formatting.quoting import escape_text
from pyweka_meta.learners.trees.tree import TreeModel
from pyweka_meta.serialization.stored import require_valid, stored


@stored("GainTreeModel")
class GainTreeModel(TreeModel):
    """A REPTree or RandomTree for a nominal class."""

    heading: str
    footnote: str
    decimals: int
    #: REPTree's statistics of the held-out rows at each node.
    held_out: Floats | None = None
    #: RandomTree's sum of gains and number of splits for each attribute, of shape (2, features).
    gains: Floats | None = None
    #: In prediction, a smaller fraction of a row is not divided at further missing values.
    min_fraction: float = 0.0

    def compute_predictions(self, data: Instances) -> Floats:
        return self.tree.sum_leaf_scores(
            data, self.scores, scale_at_leaves=False, min_fraction=self.min_fraction
        )[0]

    def format_numeric_condition(self, threshold: float, branch: int) -> str:
        # Adding 0.0 turns -0.0, the float after the greatest negative one, into 0.0.
        midpoint = math.nextafter(threshold, math.inf) + 0.0
        return f"{'>=' if branch else '<'} {format_fixed(midpoint, self.decimals)}"

    def _format_pair(self, weight: float, error: float) -> str:
        return f"{format_fixed(weight, self.decimals)}/{format_fixed(error, self.decimals)}"

    def _format_counts(self, counts: Floats, outcome: int) -> str:
        total = float(sum_sequentially(counts))
        return self._format_pair(total, total - counts[outcome])

    def describe_leaf(self, node: int) -> tuple[int, str]:
        counts = self.tree.counts[node]
        outcome = int((counts if self.held_out is None else self.scores[node]).argmax())
        text = f"{self.header.classes[outcome]} ({self._format_counts(counts, outcome)})"
        if self.held_out is not None:
            text += f" [{self._format_counts(self.held_out[node], outcome)}]"
        return outcome, text

    def _restore_empty_branches(self) -> Self:
        """Return a copy for display. Only RandomTree omits branches, and it displays no scores."""
        return replace(self, tree=self.tree.restore_empty_branches(self.header.arity))

    def format_text(self) -> str:
        model = self._restore_empty_branches()
        size = f"Size of the tree : {len(model.tree)}"
        return f"\n{self.heading}\n{model.format_outline(' : ')}\n\n{size}{self.footnote}"

    def build_diagram(self) -> list[TreeDiagramNode]:
        return TreeModel.build_diagram(self._restore_empty_branches())

    def format_graph(self) -> str:
        """Return Weka's Graphviz layout, with node numbers in place of its hash codes."""
        name, shape = (
            ("RandomTree", " shape=box") if self.held_out is None else ("Tree", "shape=box")
        )
        lines = [f"digraph {name} {{", "edge [style=bold]"]
        for index, node in enumerate(self.build_diagram()):
            if node.parent >= 0:
                lines.append(f'N{node.parent}->N{index} [label=" {escape_text(node.edge)}"]')
            if node.outcome is None:
                lines.append(f'N{index} [label="{index + 1}: {escape_text(node.label)}"]')
            else:
                lines.append(f'N{index} [label="{index + 1} : {escape_text(node.label)}"{shape}]')
        return "\n".join(lines) + "\n\n}\n"


@stored("RegressionTreeModel")
class RegressionTreeModel(GainTreeModel):
    """A REPTree or RandomTree for a numeric class.

    The tree's ``counts`` are the mean, weight and variance that each leaf displays. ``held_out``
    has the held-out rows' weight and mean squared error.
    """

    def describe_leaf(self, node: int) -> tuple[int, str]:
        mean, weight, variance = self.tree.counts[node]
        text = f"{format_fixed(mean, self.decimals)} ({self._format_pair(weight, variance)})"
        if self.held_out is not None:
            text += f" [{self._format_pair(*self.held_out[node])}]"
        return 0, text

    def validate_fields(self) -> None:
        super().validate_fields()
        shapes = self.tree.counts.shape[1], self.scores.shape[1]
        require_valid(
            shapes == (3, 1), f"a regression tree needs 3 counts and 1 score a node, got {shapes}"
        )


def compute_mean_losses(losses: Floats, weights: Floats) -> Floats:
    """Return ``losses / weights``, and 0 where the weight is 0."""
    return np.divide(losses, weights, out=np.zeros(len(losses)), where=weights > 0)
